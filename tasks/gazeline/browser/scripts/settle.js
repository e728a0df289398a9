// Bring the page to rest, and move down it a screenful at a time.

const FOLLOW_REFRESH_WITHIN_S = 3;
let changed = false;
new MutationObserver(() => (changed = true)).observe(document, {
  subtree: true,
  childList: true,
  characterData: true,
  attributes: true,
});

const nextFrame = () => new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));

// Returns whether anything moved, in which case the page may not be at rest yet.
async function comeToRest() {
  changed = false;
  const refresh = document.querySelector("meta[http-equiv=refresh i]:not(noscript *)")?.content;
  const [, delay, target] = /^\s*([\d.]+)\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)/i.exec(refresh) ?? [];
  if (delay > 0 && delay <= FOLLOW_REFRESH_WITHIN_S) location.replace(target);

  await nextFrame(); // Observers and lazy images wake only after a frame.
  const roots = openRoots();
  for (const frame of queryAll("iframe", roots)) if (frame.contentDocument) roots.push(frame.contentDocument);
  let moved = false;
  for (const animation of roots.flatMap((root) => root.getAnimations())) {
    if (animation.playState !== "running" || typeof animation.currentTime !== "number") continue;
    const ends = Number.isFinite(animation.effect.getComputedTiming().endTime);
    if (ends && animation.playbackRate) animation.finish();
    else animation.cancel();
    moved = true;
  }
  for (const element of queryAll("video, svg:has(animate, animateTransform, animateMotion)", roots)) {
    if (element.localName === "svg") {
      element.pauseAnimations();
      element.setCurrentTime(60);
    } else if (element.autoplay || !element.paused) {
      await rewind(element);
    }
  }
  for (const root of roots) if (root.activeElement) force(root.activeElement, "caret-color", "transparent");
  await nextFrame();
  return moved || changed;
}

function rewind(video) {
  return new Promise((resume) => {
    video.autoplay = false;
    video.pause();
    video.addEventListener("seeked", resume, { once: true });
    video.currentTime = video.currentTime ? 0 : 0.001;
    setTimeout(resume, video.error || video.networkState === video.NETWORK_NO_SOURCE ? 0 : 1000);
  });
}

// The document, or on some pages an element that fills the window and scrolls in its place.
function scroller() {
  const page = document.scrollingElement ?? document.documentElement;
  if (page.scrollHeight > page.clientHeight + 1) return page;
  const view = viewport();
  const scrolls = (element) =>
    element.scrollHeight > element.clientHeight + 1 &&
    Math.abs(element.clientHeight - view.height) < 1 &&
    element.clientWidth > view.width * 0.9 &&
    /auto|scroll/.test(getComputedStyle(element).overflowY);
  return document.elementsFromPoint(view.width / 2, view.height / 2).find(scrolls) ?? page;
}

// Scroll to `topPx` of the screenshot, or as far as the page goes. Returns the place reached.
function scrollDown(topPx) {
  const element = scroller();
  const { zoom } = viewport();
  force(element, "scroll-snap-type", "none");
  force(element, "overflow-anchor", "none");
  const isPage = element === document.scrollingElement;
  (isPage ? window : element).scrollTo({ top: topPx / zoom, left: 0, behavior: "instant" });
  return Math.round((isPage ? visualViewport.pageTop : element.scrollTop) * zoom);
}

// What follows the reader down the page belongs to the first screenful only.
function unpin() {
  const view = viewport();
  const main = scroller();
  const pinned = queryAll("*").flatMap((element) => {
    const { position } = getComputedStyle(element);
    return position === "fixed" || position === "sticky" ? [[element, position]] : [];
  });
  for (const [element, position] of pinned) {
    const isBackdrop = areaOf(intersect(element.getBoundingClientRect(), view)) > 0.9 * areaOf(view) &&
      !isWithin(document.elementFromPoint(view.width / 2, view.height / 2), element);
    if (position === "sticky") {
      force(element, "position", "relative");
      force(element, "inset", "auto");
    } else if (!isBackdrop && !isWithin(main, element)) {
      force(element, "transition", "none");
      force(element, "opacity", "0");
    }
  }
}
