// Bring the page to rest.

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

function hideAll(selectors) {
  for (const selector of selectors) {
    for (const element of queryAll(selector)) force(element, "display", "none");
  }
}

function isShowing(selector) {
  return matchesOf(selector).some((element) => element.checkVisibility({ visibilityProperty: true }));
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
