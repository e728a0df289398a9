// The page's words and markup.

const CODE_ATTRIBUTE = /^(on|@|v-on:|x-on:|hx-on|ng-(click|init)$|x-(data|init)$|nonce$)/i;

// A copy in a document that runs no script and loads nothing.
function inertCopy(roots) {
  const copy = document.implementation.createHTMLDocument();
  copy.replaceChild(copy.importNode(document.documentElement, true), copy.documentElement);
  const twins = new Map([[document, copy]]);
  for (const root of roots.slice(1)) {
    const outer = root.host.getRootNode();
    const host = twins.get(outer).querySelectorAll("*")[[...outer.querySelectorAll("*")].indexOf(root.host)];
    const twin = host.shadowRoot ?? host.attachShadow({ mode: "open" });
    twin.replaceChildren(...[...root.childNodes].map((node) => copy.importNode(node, true)));
    twins.set(root, twin);
  }
  return [...twins.values()];
}

// Unless the page has more to do, its own fields and scripts are emptied, which is quicker.
function readDocument(maxText, maxHtml, isLast) {
  const [live, undo] = [openRoots(), []];
  const template = templateOf();
  const editable = "[contenteditable]:not([contenteditable=false i])";
  for (const element of queryAll(`select, ${editable}`, live)) force(element, "visibility", "hidden", undo);
  const text = visibleText(live);
  undoAll(undo);
  const roots = isLast ? live : inertCopy(live);
  const scrubbed = [...roots];
  for (const root of scrubbed) {
    for (const template of root.querySelectorAll("template")) scrubbed.push(template.content);
  }
  const typed = `textarea, ${editable}, noscript`;
  for (const element of queryAll(`${typed}, script:not([type='application/ld+json'])`, scrubbed)) {
    element.replaceChildren();
  }
  for (const field of queryAll("input, option, textarea, iframe", scrubbed)) {
    if (BUTTON_INPUTS.has(field.type)) continue;
    for (const name of ["value", "checked", "selected", "srcdoc"]) field.removeAttribute(name);
  }
  // Code in attributes is script too, and a comment may hold anything.
  for (const root of scrubbed) {
    const nodes = document.createNodeIterator(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_COMMENT);
    for (let node; (node = nodes.nextNode()); ) {
      if (node.nodeType === Node.COMMENT_NODE) node.remove();
      else for (const name of Element.prototype.getAttributeNames.call(node)) {
        if (CODE_ATTRIBUTE.test(name) || /^\s*javascript:/i.test(Element.prototype.getAttribute.call(node, name))) {
          Element.prototype.removeAttribute.call(node, name);
        }
      }
    }
  }
  const html = roots[0].documentElement.getHTML({ shadowRoots: roots.slice(1) });
  const [open] = roots[0].documentElement.cloneNode(false).outerHTML.split(/(?=<\/[^>]+>$)/);
  return {
    html: `<!DOCTYPE html>\n${open}${html}</html>`.slice(0, maxHtml).toWellFormed(),
    text: text.trim().slice(0, maxText).toWellFormed(),
    template,
    language: tidy(document.documentElement.lang, 35),
  };
}
