// The page as it is drawn: through open shadow roots and slots. This file and those after it
// run in an isolated world, where the page's scripts cannot reach or alter them.

function parentOf(node) {
  return node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;
}

function childrenOf(element) {
  const assigned = element.localName === "slot" ? element.assignedNodes() : [];
  return assigned.length ? assigned : (element.shadowRoot ?? element).childNodes;
}

function isWithin(node, ancestor) {
  while (node && node !== ancestor) node = parentOf(node);
  return node === ancestor;
}

function openRoots() {
  const roots = [document];
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    for (let node; (node = walker.nextNode()); ) if (node.shadowRoot) roots.push(node.shadowRoot);
  }
  return roots;
}

function queryAll(selector, roots = openRoots()) {
  return roots.flatMap((root) => [...root.querySelectorAll(selector)]);
}

function textNodes(roots) {
  const found = [];
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      if (node.data.trim() && !/^(script|style|noscript|title)$/.test(node.parentNode.localName)) found.push(node);
    }
  }
  return found;
}

function visibleText(roots) {
  return roots
    .flatMap((root) => (root.host ? [...root.children] : [document.body ?? document.documentElement]))
    .map((element) => (element?.checkVisibility() ? element.innerText ?? element.textContent : ""))
    .join("\n");
}

function isVisible(element) {
  return element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
}

// With `undo`, a function that takes the change back is added to that list.
function force(element, property, value, undo) {
  const { style } = element;
  if (!style) return;
  const before = [style.getPropertyValue(property), style.getPropertyPriority(property)];
  // If the page has set the property since, its value stays.
  undo?.push(() => style.getPropertyPriority(property) && style.setProperty(property, ...before));
  style.setProperty(property, value, "important");
}

function undoAll(undo) {
  while (undo.length) undo.pop()();
}

// The layout viewport. On a phone it is wider than the screen when the page is zoomed out.
function viewport() {
  const { width, height, scale, offsetLeft, offsetTop } = visualViewport;
  const [left, top] = [offsetLeft, offsetTop];
  return { left, top, right: left + width, bottom: top + height, width, height, zoom: scale };
}

function intersect(a, b) {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

function areaOf(box) {
  return Math.max(0, box.right - box.left) * Math.max(0, box.bottom - box.top);
}

function tidy(text, limit) {
  return (text ?? "").replace(/\s+/g, " ").trim().slice(0, limit).toWellFormed();
}

function memoised(compute) {
  const known = new Map();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key);
  };
}
