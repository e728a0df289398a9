// What a journey's steps need to know of the page. The input itself comes from outside.

let target = null;

// Brings the first visible match into view. Returns its middle, or why it cannot be used yet.
function aimAt(selector, mustBeFree) {
  const matches = matchesOf(selector);
  // A styled checkbox or radio button is hidden, and its label stands for it.
  const stand = (element) => [element, ...(element.labels ?? [])].find((own) => own.checkVisibility({ visibilityProperty: true }) && areaOf(own.getBoundingClientRect()) > 4);
  target = matches.find(stand);
  if (!target) return { problem: matches.length ? "it cannot be seen" : "nothing matches the selector" };
  if (mustBeFree && target.matches(":disabled, [aria-disabled=true]")) return { problem: "it is disabled" };
  const shown = stand(target);
  const look = () => {
    const view = viewport();
    const box = [...shown.getClientRects()].map((own) => intersect(own, view)).find(areaOf);
    if (!box) return { problem: "it lies outside the window" };
    const [x, y] = [(box.left + box.right) / 2, (box.top + box.bottom) / 2];
    const top = shown.getRootNode().elementFromPoint(x, y);
    const isHit = [shown, ...(target.labels ?? [])].some((own) => isWithin(top, own));
    if (!isHit && mustBeFree) return { problem: `it is covered by ${top ? selectorMaker()(top) : "something"}` };
    return { x: x - view.left, y: y - view.top };
  };
  if (!look().problem && mustBeFree) return prepared(look());
  shown.scrollIntoView({ block: mustBeFree ? "center" : "start", inline: "nearest", behavior: "instant" });
  return prepared(look());
}

// No second window can open, so a link or a form that asks for one stays in this one.
function prepared(place) {
  for (const own of [target.closest("a[target]"), target.form]) if (own?.target === "_blank") own.target = "_self";
  return place;
}

// Returns `keys` if the field is ready for typing, `set` if it has its value, or else a problem.
function startFilling(value) {
  const field = document.activeElement && isWithin(deepFocus(), target) ? deepFocus() : target;
  if (!(field.matches("input, textarea") || field.isContentEditable)) return "it is no field";
  if (field.readOnly) return "it is read-only";
  field.focus();
  if (!/^(date|time|datetime-local|month|week|color|range)$/.test(field.type)) {
    if (field.select) field.select();
    else getSelection().selectAllChildren(field);
    return "keys";
  }
  field.value = value; // Keys would depend on the locale.
  announce(field);
  return field.value === value ? "set" : `it takes no such ${field.type}`;
}

// Stops beside the option, so that one real arrow key chooses it. Returns that key, or a problem.
function startSelecting(wanted) {
  if (target.localName !== "select") return "it is no select element";
  const options = [...target.options].filter((option) => !option.disabled && !option.hidden);
  const at = options.findIndex((option) => [option.value, option.label.trim()].includes(wanted));
  if (at < 0) return "it has no such option";
  target.focus();
  if (options[at].selected) return "none";
  target.selectedIndex = (options[at - 1] ?? options[at + 1] ?? options[at]).index;
  return at ? "ArrowDown" : "ArrowUp";
}

// Where the arrow keys open a menu in place of choosing.
function finishSelecting(wanted) {
  const option = [...target.options].find((own) => [own.value, own.label.trim()].includes(wanted));
  if (!target.isConnected || !option || option.selected) return;
  option.selected = true;
  announce(target);
}

function announce(field) {
  for (const name of ["input", "change"]) field.dispatchEvent(new Event(name, { bubbles: true, composed: true }));
}

function deepFocus() {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  return focused;
}

// Keeps the filled values out of the screenshot: in fields, and wherever the page repeats them.
const filledFields = new WeakSet();
const concealment = new CSSStyleSheet();
concealment.replaceSync("::highlight(gazeline) { color: transparent; background: #999; text-shadow: none }");

function markFilled() {
  filledFields.add(deepFocus() ?? target);
}

function conceal(source) {
  const [pattern, roots, ranges] = [new RegExp(source || "(?!)", "gi"), openRoots(), []];
  for (const field of queryAll("input, textarea, [contenteditable]", roots)) {
    if (!filledFields.has(field) && !(field.value ?? "").match(pattern)) continue;
    force(field, "-webkit-text-security", "disc");
    if (/date|time|month|week/.test(field.type)) force(field, "color", "transparent");
  }
  for (const node of textNodes(roots)) {
    for (const { index, 0: found } of node.data.matchAll(pattern)) {
      ranges.push(new StaticRange({ startContainer: node, startOffset: index, endContainer: node, endOffset: index + found.length }));
    }
  }
  for (const root of roots) if (!root.adoptedStyleSheets.includes(concealment)) root.adoptedStyleSheets.push(concealment);
  CSS.highlights.set("gazeline", new Highlight(...ranges));
}
