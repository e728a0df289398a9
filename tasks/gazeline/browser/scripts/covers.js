// What lies on top of each element. A lid is an element that may hide what is under it.

const MOST_COVERS = 20;
const UNSURE = -1; // As an opacity: only a screenshot can tell.
const UNSURE_FROM = 0.25; // of an element that has words or is a control
let unsureLids = new Set();
const lidPaint = [];

// Returns a function from an entry of `onScreen` to the parts of its box that lids lie on.
function coverFinder(onScreen, tests, screen) {
  unsureLids = new Set();
  const isLifted = memoised((element) => {
    if (!element) return false;
    const { position, transform, marginTop } = tests.styleOf(element);
    return position !== "static" || transform !== "none" || parseFloat(marginTop) < 0 || isLifted(parentOf(element));
  });
  const opacityOf = (element) => {
    const source = element.currentSrc ?? tests.styleOf(element).backgroundImage.match(/url\(.*/)?.[0];
    const isPlain = alphaOf(tests.styleOf(element).backgroundColor) >= COVERED_FROM || /\.jpe?g\b|image\/jpeg/i.test(source?.slice(0, 999) ?? "");
    if (!isPlain && (source || MEDIA.has(element.localName) || element.localName === "svg")) return UNSURE;
    return tests.coverOf(element) >= COVERED_FROM ? 1 : 0;
  };
  const lids = onScreen.filter(({ element }) => isLifted(element)).flatMap((entry) => {
    const opacity = opacityOf(entry.element);
    const box = opacity && intersect(intersect(tests.rectOf(entry.element), tests.clipAround(entry.element)), screen);
    return opacity && areaOf(box) > 0 && tests.isDrawn(entry.element) ? [{ ...entry, box, opacity }] : [];
  });
  const isAbove = (lid, element, { left, top, right, bottom }) => {
    const [root, x, y] = [element.getRootNode(), (left + right) / 2, (top + bottom) / 2];
    if (isWithin(root.elementFromPoint(x, y), element)) return false;
    const stack = root.elementsFromPoint(x, y);
    const at = stack.findIndex((own) => own === lid || (own.shadowRoot && isWithin(lid, own) && !isWithin(element, own)));
    return at >= 0 && stack.findIndex((own) => isWithin(own, element)) > at;
  };
  return ({ element, start, end }, look) => {
    const [covers, { content }] = [[], look];
    const matters = look.role !== "container" && (look.text.trim() || /button|field/.test(look.role));
    for (const lid of lids) {
      if (lid.box.top >= content.bottom || lid.box.bottom <= content.top || (lid.start < end && start < lid.end)) continue;
      const part = intersect(lid.box, content);
      const least = lid.opacity === UNSURE ? (matters ? UNSURE_FROM * areaOf(content) : Infinity) : 4;
      const isKnown = covers.some((own) => own.opacity === 1 && areaOf(intersect(own.part, part)) >= areaOf(part));
      if (areaOf(part) < least || isKnown || !isAbove(lid.element, element, part)) continue;
      if (lid.opacity === UNSURE) unsureLids.add(lid.element);
      if (covers.push({ part, opacity: lid.opacity }) === MOST_COVERS) break;
    }
    return covers;
  };
}

// Painted black and then white, a lid shows how opaque each of its pixels is.
function paintUnsureLids(filter) {
  undoAll(lidPaint);
  for (const lid of filter ? unsureLids : []) {
    force(lid, "transition", "none", lidPaint);
    force(lid, "filter", filter, lidPaint);
  }
}
