// One pass over the page for the elements on the screen, with their boxes, roles and text.

const MAX_TEXT = 500;
const FEW_PARTS = 6;
const FIELDS = new Set(["input", "select", "textarea"]);
const BUTTON_INPUTS = new Set(["button", "submit", "reset", "image"]);
const CLOSED = new Set([...FIELDS, ...MEDIA, "svg", "audio", "math", "progress", "meter"]);
const UNDRAWN = new Set(["head", "script", "style", "noscript", "template"]);
// Listed even where they only hold other elements.
const LISTED = new Set(
  "div span a p li ul ol nav header footer main section article aside form table figure".split(" "),
);

// `fromPx` leaves out the top of the viewport where the last screenful repeats the one before.
function collectElements(fromPx, limit, watched) {
  const view = viewport();
  const screen = { ...view, top: view.top + fromPx / view.zoom };
  const tests = visibilityTests();
  const order = [];
  const onScreen = [];
  const visit = (element) => {
    const entry = { element, start: order.length, end: 0 };
    order.push(entry);
    const rect = element.getBoundingClientRect();
    if (areaOf(intersect(rect, screen)) > 0) onScreen.push(entry);
    if (!isClosed(element)) {
      for (const child of childrenOf(element)) {
        if (child.nodeType === Node.ELEMENT_NODE && !UNDRAWN.has(child.localName)) visit(child);
      }
    }
    entry.end = order.length;
  };
  visit(document.body ?? document.documentElement);

  const restore = makeHittable(onScreen.map((entry) => entry.element), tests.styleOf);
  const selectorOf = selectorMaker();
  const seen = new Map();
  const coversOf = coverFinder(onScreen.slice(0, limit), tests, screen);
  const [rows, unseen, starts] = [[], [], new Set()];
  let nextListed = Infinity;
  // Backwards, so that an element's descendants are known before it.
  for (const entry of onScreen.slice(0, limit).reverse()) {
    const { element, start, end } = entry;
    const look = lookAt(element, tests, screen, seen, nextListed < end);
    if (look?.unseen && end - start <= FEW_PARTS) {
      const words = isClosed(element) ? "" : tidy(element.textContent, MAX_TEXT);
      unseen.push([words || slotOf(element), look.unseen]);
    }
    if (!look || look.unseen) continue;
    seen.set(element, look);
    if (look.role === "container" && !look.painted && !LISTED.has(element.localName)) continue;
    starts.add((nextListed = start));
    const scaled = (box) =>
      [box.left - view.left, box.top - view.top, box.right - box.left, box.bottom - box.top].map(
        (value) => Math.round(value * view.zoom * 100) / 100,
      );
    const [x, y] = scaled(look.content);
    const inContent = (box) => scaled(box).map((value, at) => Math.round(value - ([x, y][at] ?? 0)));
    const text = tidy(look.text, MAX_TEXT) || tidy(labelOf(element), MAX_TEXT);
    const isBackdrop = look.role === "container" && hasBackdrop(tests.styleOf(element), look.content);
    const covers = coversOf(entry, look).map(({ part, opacity }) => [...inContent(part), 100 * opacity]);
    rows.push([
      selectorOf(element),
      element.localName.toWellFormed(),
      look.role,
      text,
      ...scaled(look.box),
      ...scaled(look.content),
      Boolean(element.getAttribute("id") || element.getAttribute("class")),
      look.inline,
      start,
      end,
      isBackdrop ? tidy(labelOf(element), MAX_TEXT) : text || look.role === "container" ? "" : describe(element, look.role),
      slotOf(element),
      conditionOf(element, look.role),
      isBackdrop,
      look.ink ? leastContrast(tests.styleOf(element)) : null,
      look.ink && look.painted ? inContent(look.ink) : null,
      covers.length ? covers : null,
    ]);
  }
  restore();
  const matches = watched.map((selector) => spansOf(selector, order, starts));
  return { rows: rows.reverse(), cut: onScreen.length > limit, watched: matches, unseen };
}

// WCAG 2 asks for less of large text, which is 18 pt, or 14 pt in bold.
function leastContrast(style) {
  return parseFloat(style.fontSize) * 0.75 >= (style.fontWeight >= 700 ? 14 : 18) ? 3 : 4.5;
}

// Nothing inside these is an element of its own, and what was typed into them is never read.
function isClosed(element) {
  return CLOSED.has(element.localName) || element.isContentEditable === true;
}

function lookAt(element, tests, screen, seen, holdsListed) {
  if (!tests.isDrawn(element)) return { unseen: "invisible" };
  const style = tests.styleOf(element);
  const box = intersect(tests.rectOf(element), tests.clipAround(element));
  const shown = intersect(box, screen);
  if (shown.right - shown.left < 2 || shown.bottom - shown.top < 2) return null;

  const inline = style.display.startsWith("inline");
  const within = intersect(tests.clipInside(element), screen);
  const inside = isClosed(element) ? { text: "" } : readInside(element, style, within, tests, seen);
  const painted = isPainted(element, style, tests);
  const role = roleOf(element, style, inside, painted, holdsListed);
  if (!role && !element.firstElementChild && element.textContent.trim()) return { unseen: "invisible" };
  if (!role || (element === document.body && role !== "text" && !hasBackdrop(style, shown))) return null;
  const hugsText = inside.box && !painted && ["text", "link", "heading"].includes(role);
  const content = hugsText ? intersect(inside.box, screen) : shown;
  // The middle of a link that wraps may lie on other text, so each of its lines is tried.
  const probes = style.display === "inline" ? [...element.getClientRects()] : [content, shown];
  const uncovered = (probe) => {
    const part = intersect(probe, shown);
    return areaOf(part) > 0 && tests.isUncovered(element, part);
  };
  if (!(role === "container" && holdsListed) && !probes.slice(0, 40).some(uncovered)) return { unseen: "covered" };
  return { role, box, content, text: inside.text, inline, painted, ink: inside.text.trim() && inside.box };
}

// The visible text of an element, and the box around that text and what flows with it.
function readInside(element, style, within, tests, seen) {
  const inside = { text: "", box: null, ownText: false };
  const range = new Range();
  const legible = alphaOf(style.webkitTextFillColor) >= INVISIBLE_BELOW || style.backgroundClip === "text";
  const grow = (box) => {
    const { left, top, right, bottom } = inside.box ?? box;
    inside.box = {
      left: Math.min(left, box.left),
      top: Math.min(top, box.top),
      right: Math.max(right, box.right),
      bottom: Math.max(bottom, box.bottom),
    };
  };
  const read = (parent) => {
    for (const child of childrenOf(parent)) {
      const look = seen.get(child);
      if (look) {
        inside.text += look.inline ? look.text : ` ${look.text} `;
        if (look.inline || !inside.ownText) grow(look.content);
      } else if (child.nodeType === Node.TEXT_NODE && !child.data.trim()) {
        inside.text += " ";
      } else if (child.nodeType === Node.TEXT_NODE && legible) {
        range.selectNodeContents(child);
        const box = intersect(range.getBoundingClientRect(), within);
        if (box.right - box.left < 2 || box.bottom - box.top < 2) continue;
        inside.text += child.data;
        inside.ownText = true;
        grow(box);
      } else if (child.localName === "br") {
        inside.text += " ";
      } else if (child.nodeType === Node.ELEMENT_NODE && parent.childNodes.length < 200) {
        if (!isClosed(child) && tests.styleOf(child).display === "contents") read(child);
      }
    }
  };
  read(element);
  inside.text = inside.text.replace(/\s+/g, " ").slice(0, MAX_TEXT + 1);
  return inside;
}

// Whether the box itself shows: by a frame, or by a ground that differs from what is behind it.
function isPainted(element, style, tests) {
  const framed = ["Top", "Right", "Bottom", "Left"].every(
    (side) => parseFloat(style[`border${side}Width`]) && alphaOf(style[`border${side}Color`]),
  );
  if (framed || style.backgroundImage !== "none") return true;
  const colour = style.backgroundColor;
  if (alphaOf(colour) < INVISIBLE_BELOW) return false;
  const lifted = style.boxShadow !== "none" || /absolute|fixed/.test(style.position);
  return lifted || colour !== tests.groundOf(parentOf(element));
}

// An icon font draws through a pseudo-element. So does a clearfix, but unseen.
function hasGlyph(element) {
  return ["::before", "::after"].some((pseudo) => {
    const { content, visibility } = getComputedStyle(element, pseudo);
    return visibility === "visible" && /^(url\(|"[^\s".])/.test(content);
  });
}

// Null for an element that draws nothing.
function roleOf(element, style, inside, painted, holdsListed) {
  const tag = element.localName;
  const aria = element.getAttribute("role");
  if (tag === "input" && BUTTON_INPUTS.has(element.type)) return "button";
  if (FIELDS.has(tag) || element.isContentEditable === true) return "field";
  if (tag === "img" || tag === "svg") return "image";
  if (CLOSED.has(tag)) return "media";
  const holdsSomething = inside.box !== null || holdsListed;
  const pictured = style.backgroundImage.includes("url(") || style.maskImage.includes("url(");
  if (!holdsSomething && !painted && !pictured && !hasGlyph(element)) return null;
  if (tag === "button" || aria === "button") return "button";
  if (/^h[1-6]$/.test(tag) || aria === "heading") return "heading";
  if (tag === "a" && element.hasAttribute("href")) {
    const padded = style.display !== "inline" || parseFloat(style.paddingTop) >= 4;
    return painted && padded && inside.text.trim() ? "button" : "link";
  }
  if (inside.ownText) return "text";
  if (pictured && !inside.text.trim()) return "image";
  if (holdsSomething || element.textContent.trim()) return "container";
  return painted ? "shape" : "icon";
}

// What names an element that shows no text of its own. A field's value is never read.
function labelOf(element) {
  if (element.localName === "input" && BUTTON_INPUTS.has(element.type)) {
    return element.value || element.alt;
  }
  const label = [...(element.labels?.[0]?.childNodes ?? [])]
    .filter((node) => !node.contains(element))
    .map((node) => node.textContent)
    .join("");
  const named = ["alt", "aria-label", "placeholder", "title"].map((name) => element.getAttribute(name));
  return [label.trim(), ...named].find(Boolean);
}
