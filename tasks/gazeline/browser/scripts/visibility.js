// What a person can see of an element: not hidden, transparent, clipped or covered.

const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
const MEDIA = new Set(["img", "video", "canvas", "iframe", "embed", "object"]);
const INVISIBLE_BELOW = 0.05;
const COVERED_FROM = 0.85; // A dialog's usual half-dark backdrop leaves the page in sight.

function alphaOf(colour) {
  const match = /^rgba\(.*, ([\d.]+)\)$|\/ ([\d.]+)\)$/.exec(colour);
  return match ? Number(match[1] ?? match[2]) : 1;
}

function visibilityTests() {
  const styleOf = memoised((element) => getComputedStyle(element));
  const rectOf = memoised((element) => element.getBoundingClientRect());
  const opacityOf = memoised((element) =>
    element ? styleOf(element).opacity * opacityOf(parentOf(element)) : 1,
  );
  const groundOf = memoised((element) => {
    if (!element) return "rgb(255, 255, 255)";
    const { backgroundColor, backgroundImage } = styleOf(element);
    if (backgroundImage !== "none") return backgroundImage;
    return alphaOf(backgroundColor) ? backgroundColor : groundOf(parentOf(element));
  });

  // A positioned element escapes the overflow of ancestors that are not its containing block.
  const containerOf = (element) => {
    const position = styleOf(element).position;
    if (position !== "absolute" && position !== "fixed") return parentOf(element);
    if (element.matches(":modal, :popover-open")) return null;
    for (let up = parentOf(element); up; up = parentOf(up)) {
      const style = styleOf(up);
      if (position === "absolute" && style.position !== "static") return up;
      if (style.transform !== "none" || style.filter !== "none") return up;
      if (/paint|layout|strict|content/.test(style.contain)) return up;
    }
    return null;
  };
  const clipAround = (element) => clipInside(containerOf(element));
  const clipInside = memoised((element) => {
    if (!element || element === document.documentElement) return EVERYWHERE;
    const style = styleOf(element);
    const bodyScrollsThePage =
      element === document.body && styleOf(document.documentElement).overflow === "visible";
    if (bodyScrollsThePage || style.display === "inline" || style.display === "contents") {
      return clipAround(element);
    }
    const across = style.overflowX === "visible" ? EVERYWHERE : rectOf(element);
    const down = style.overflowY === "visible" ? EVERYWHERE : rectOf(element);
    const own = { left: across.left, right: across.right, top: down.top, bottom: down.bottom };
    return intersect(own, clipAround(element));
  });

  const coverOf = memoised((element) => {
    const style = styleOf(element);
    // A picture may be cut out, and the page cannot tell us. Only an upright sheet hides for sure.
    const photo = element.localName === "img" && !/\.(png|svg|gif)\b/i.test(element.currentSrc);
    const image = style.backgroundImage;
    const solid = photo || element.localName === "video" || /url\(.*\.(jpe?g|webp|avif)/i.test(image);
    const gradient = image.includes("gradient(") && !/rgba|\//.test(image);
    return (solid || gradient ? 1 : alphaOf(style.backgroundColor)) * opacityOf(element);
  });
  const showsAt = (element, x, y) => {
    const root = element.getRootNode();
    if (isWithin(root.elementFromPoint(x, y), element)) return true;
    let clear = 1;
    for (const above of root.elementsFromPoint(x, y)) {
      if (isWithin(above, element)) return true;
      clear *= 1 - coverOf(above);
      if (1 - clear >= COVERED_FROM) return false;
    }
    return false;
  };
  // Hit tests see through every kind of clip and stacking. The centre, or two of eight points
  // around it, must show.
  const isUncovered = (element, box) => {
    const at = (across, down) =>
      showsAt(
        element,
        box.left + (box.right - box.left) * across,
        box.top + (box.bottom - box.top) * down,
      );
    if (at(0.5, 0.5)) return true;
    let showing = 0;
    for (const across of [0.1, 0.5, 0.9]) {
      for (const down of [0.1, 0.5, 0.9]) if (at(across, down) && ++showing === 2) return true;
    }
    return false;
  };
  const isDrawn = (element) =>
    element.checkVisibility({ visibilityProperty: true, contentVisibilityAuto: true }) &&
    opacityOf(element) >= INVISIBLE_BELOW;

  return { styleOf, rectOf, groundOf, clipAround, clipInside, isDrawn, isUncovered, coverOf };
}

// Hit tests pass through `pointer-events: none` and `inert`, though the eye does not.
// Returns a function that undoes the change.
function makeHittable(elements, styleOf) {
  const ghosts = elements.filter((element) => styleOf(element).pointerEvents === "none");
  const inert = elements.filter((element) => element.inert === true);
  const styles = ghosts.map((element) => element.style.cssText);
  const modals = elements.filter((element) => element.localName === "dialog" && element.matches(":modal"));
  const focused = document.activeElement;
  for (const element of ghosts) force(element, "pointer-events", "auto");
  for (const element of inert) element.inert = false;
  for (const dialog of modals) {
    closeUnheard(dialog);
    dialog.popover = "manual"; // Still on top, without making the rest of the page inert.
    dialog.showPopover();
    dialog.setAttribute("open", "");
  }
  return () => {
    ghosts.forEach((element, index) => (element.style.cssText = styles[index]));
    for (const element of inert) element.inert = true;
    for (const dialog of modals) {
      dialog.removeAttribute("open");
      dialog.popover = null;
      dialog.showModal();
    }
    if (modals.length) focused?.focus({ preventScroll: true });
  };
}

// The page must not take it for the visitor's doing.
function closeUnheard(dialog) {
  const root = dialog.getRootNode();
  const names = ["close", "beforetoggle", "toggle"];
  const mute = (event) => event.target === dialog && event.stopImmediatePropagation();
  for (const name of names) root.addEventListener(name, mute, true);
  nextFrame().then(() => names.forEach((name) => root.removeEventListener(name, mute, true)));
  dialog.close();
}
