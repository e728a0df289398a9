// A CSS selector for each element. " >> " steps into a shadow root, as in Playwright.

function selectorMaker() {
  const idCounts = memoised((root) => {
    const counts = new Map();
    for (const element of root.querySelectorAll("[id]")) {
      const id = element.getAttribute("id").toLowerCase(); // Ids ignore case in quirks mode.
      counts.set(id, (counts.get(id) ?? 0) + 1);
    }
    return counts;
  });
  const stepsUnder = memoised((parent) => {
    const steps = new Map();
    for (const [tag, group] of Map.groupBy(parent.childNodes, (child) => child.localName)) {
      group.forEach((child, index) =>
        steps.set(child, CSS.escape(tag) + (group.length > 1 ? `:nth-of-type(${index + 1})` : "")),
      );
    }
    return steps;
  });
  const pathTo = memoised((element) => {
    const id = element.getAttribute("id");
    if (id && idCounts(element.getRootNode()).get(id.toLowerCase()) === 1) return `#${CSS.escape(id)}`;
    if (element === document.body) return "body";
    const step = stepsUnder(element.parentNode).get(element);
    return element.parentElement ? `${pathTo(element.parentElement)} > ${step}` : step;
  });
  return function selectorOf(element) {
    const root = element.getRootNode();
    const path = pathTo(element).toWellFormed();
    if (!root.host) return path;
    const anchor = root.querySelectorAll(path).length > 1 ? ":host > " : "";
    return `${selectorOf(root.host)} >> ${anchor}${path}`;
  };
}
