// Move down a page a screenful at a time.

const LARGE = 0.4; // of the window
let pass = null;

const shareOfView = (element, view) => areaOf(intersect(element.getBoundingClientRect(), view)) / areaOf(view);
const overflowOf = (element) => element.scrollHeight - element.clientHeight;
const hasContent = (element) =>
  Boolean(element.textContent.trim() || element.querySelector("img, svg, canvas, video") || element.shadowRoot);

// The document, or the largest element that scrolls in its place.
function scroller(view) {
  const page = document.scrollingElement ?? document.documentElement;
  if (overflowOf(page) > view.height / 3) return page;
  const scrolls = (element) => {
    if (element === page || overflowOf(element) <= Math.max(1, overflowOf(page))) return false;
    const { overflowY } = getComputedStyle(element);
    // A script that scrolls by the wheel keeps the whole page in a wrapper that clips it.
    const isWrapper = overflowY === "hidden" && shareOfView(element, view) > 0.9 &&
      [...element.children].some((child) => child.offsetHeight > 1.5 * view.height && child.innerText?.trim());
    return (/auto|scroll/.test(overflowY) || isWrapper) && isVisible(element) && shareOfView(element, view) > LARGE;
  };
  const bodyIsThePage = getComputedStyle(document.documentElement).overflowY === "visible";
  const found = queryAll("*").filter((element) => !(bodyIsThePage && element === document.body) && scrolls(element));
  const middle = found.filter((element) => {
    const root = element.getRootNode();
    return root.host || isWithin(root.elementFromPoint(view.width / 2, view.height / 2), element);
  });
  return (middle.length ? middle : found).sort((a, b) => overflowOf(b) - overflowOf(a))[0] ?? page;
}

function startScrolling() {
  const view = viewport();
  const element = scroller(view);
  const isPage = element === (document.scrollingElement ?? document.documentElement);
  pass = { element, isPage, start: isPage ? scrollY : element.scrollTop, offset: 0, undo: [], unpinned: [] };
  const clips = (own) => getComputedStyle(own).overflowY === "hidden";
  pass.wheel = (isPage ? [document.documentElement, document.body] : [element]).some(clips) ? { turned: 0, start: shiftOfPage() } : null;
  force(element, "scroll-snap-type", "none", pass.undo);
  force(element, "overflow-anchor", "none", pass.undo);
  if (pass.start) scrollDown(0);
  pass.fixedAtFirst = new Set(pinned().filter(([, position]) => position === "fixed").map(([own]) => own));
}

function endScrolling() {
  undoAll(pass.unpinned);
  undoAll(pass.undo);
  if (pass.wheel?.gain) turnWheel(0);
  (pass.isPage ? window : pass.element).scrollTo({ top: pass.start, behavior: "instant" });
}

// Scroll to `topPx` of the screenshot, or as far as the page goes. Returns the place reached.
function scrollDown(topPx) {
  const { element, isPage } = pass;
  const { zoom } = viewport();
  if (pass.wheel?.gain) return Math.round((shiftOfPage() - pass.wheel.start) * zoom);
  if (topPx && !isPage && !pass.isWidened) fillWindow(element);
  (isPage ? window : element).scrollTo({ top: topPx / zoom - pass.offset, left: 0, behavior: "instant" });
  return Math.round((isPage ? visualViewport.pageTop : element.scrollTop + pass.offset) * zoom);
}

// Some pages cannot be scrolled, and a script moves them as the wheel turns. A first small turn
// shows whether that is so, and by how much. Returns whether the page needs time to follow.
function turnWheel(topPx) {
  const [{ wheel }, view] = [pass, viewport()];
  if (!wheel) return false;
  const shift = shiftOfPage() - wheel.start;
  if (wheel.turned) wheel.gain ??= shift > 1 ? shift / wheel.turned : 0;
  const missing = topPx / view.zoom - shift;
  if (wheel.gain === 0 || Math.abs(missing) < 1) return false;
  wheel.turned = wheel.gain ? missing / wheel.gain : 100;
  const event = new WheelEvent("wheel", { deltaY: wheel.turned, wheelDeltaY: -wheel.turned, bubbles: true, cancelable: true, composed: true });
  document.elementFromPoint(view.width / 2, view.height / 2)?.dispatchEvent(event);
  return true;
}

// How far up a script has moved the outermost wide block that is in view.
function shiftOfPage() {
  const view = viewport();
  const moved = [...document.querySelectorAll("[style*=transform]")].filter(
    (own) => own.offsetWidth > 0.7 * view.width && isVisible(own) && shareOfView(own, view) > 0.05,
  );
  return moved.length ? -new DOMMatrix(getComputedStyle(moved[0]).transform).m42 : 0;
}

// Below the first screenful, an inner scroller has the window's height, and its frame is left out.
function fillWindow(element) {
  const [view, box, { undo }] = [viewport(), element.getBoundingClientRect(), pass];
  pass.isWidened = true;
  pass.offset = view.height - (Math.min(box.bottom, view.bottom) - box.top);
  const boxesIn = (parent) => [...childrenOf(parent)].flatMap((child) => (child.localName === "slot" ? boxesIn(child) : [child]));
  const heights = boxesIn(element).filter((child) => child.offsetHeight).map((child) => [child, child.offsetHeight]);
  for (let own = element; own !== document.documentElement; own = parentOf(own)) {
    for (const other of boxesIn(parentOf(own))) {
      if (!isWithin(element, other) && other.style && hasContent(other)) force(other, "opacity", "0", undo);
    }
    const open = { overflow: "visible", contain: "none", transform: "none", "will-change": "auto" };
    if (own === document.body) break; // With an open root, the body's scrolling would pass to the window.
    for (const [name, value] of Object.entries(open)) force(parentOf(own), name, value, undo);
  }
  const place = { position: "fixed", top: "0", left: `${box.left}px`, width: `${box.width}px`, height: `${view.height}px` };
  const loose = { margin: "0", "max-height": "none", "box-sizing": "border-box", transform: "none", transition: "none" };
  for (const [name, value] of Object.entries({ ...place, ...loose })) force(element, name, value, undo);
  for (const [child, height] of heights) {
    if (child.offsetHeight !== height) force(child, "height", `${height}px`, undo), force(child, "min-height", "0", undo);
  }
}

function pinned() {
  return queryAll("*").flatMap((element) => {
    const { position } = getComputedStyle(element);
    return position === "fixed" || position === "sticky" ? [[element, position]] : [];
  });
}

// For each bar that stays in view: its box, the scrolling at which it starts to follow, and how far.
function pinnedBoxes() {
  const [view, pageHeight] = [viewport(), document.documentElement.scrollHeight];
  const boxes = pinned().flatMap(([element, position]) => {
    const [box, share] = [element.getBoundingClientRect(), shareOfView(element, view)];
    const sticksAt = position === "fixed" ? box.top : parseFloat(getComputedStyle(element).top);
    const isBehind = parseInt(getComputedStyle(element).zIndex) < 0;
    if (!share || share > LARGE || isBehind || Number.isNaN(sticksAt) || !isVisible(element)) return [];
    const room = position === "fixed" ? pageHeight : element.parentElement.getBoundingClientRect().bottom - box.bottom;
    return [[box.left, box.top, box.width, box.height, box.top - sticksAt, Math.max(0, room)]];
  });
  return boxes.slice(0, 20).map((own) => own.map((value) => Math.round(value * view.zoom)));
}

// What follows the reader down the page belongs to the first screenful only. A large element stays
// if it is the page itself: a backdrop, a wrapper that a script moves, or a section that is pinned.
function unpin() {
  const [view, undo] = [viewport(), pass.unpinned];
  undoAll(undo);
  const all = pinned().filter(([element]) => !isWithin(pass.element, element));
  const fixed = all.filter(([, position]) => position === "fixed").map(([element]) => element);
  const flowing = memoised(() =>
    textNodes(openRoots()).map(parentOf).some(
      (parent) => shareOfView(parent, view) > 0 && isVisible(parent) && !fixed.some((own) => isWithin(parent, own)),
    ),
  );
  for (const [element, position] of all) {
    const share = shareOfView(element, view);
    if (position === "sticky") {
      if (share > LARGE) continue;
      force(element, "position", "relative", undo);
      force(element, "inset", "auto", undo);
      continue;
    }
    const isBehind = share > 0.9 && !isWithin(document.elementFromPoint(view.width / 2, view.height / 2), element);
    const isPinned = share > LARGE && !pass.fixedAtFirst.has(element) && element.parentElement?.offsetHeight > view.height &&
      element.parentElement !== document.body;
    if (isBehind || isPinned || (share > LARGE && !flowing())) continue;
    force(element, "transition", "none", undo);
    force(element, "opacity", "0", undo);
  }
}
