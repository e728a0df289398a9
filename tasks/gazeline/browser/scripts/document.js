// The page's words and markup.

const CODE_ATTRIBUTE = /^(on|@|v-on:|x-on:|hx-on|ng-(click|init)$|x-(data|init)$|nonce$)/i;

function glance() {
  const root = document.body ?? document.documentElement;
  const nodes = document.getElementsByTagName("*").length;
  // A wall is a small page, and laying out the text of a large one is slow.
  return { title: tidy(document.title, 500), nodes, text: nodes < 500 ? tidy(root?.innerText, 2000) : null };
}

// This empties the page's fields and scripts, so it comes last.
function readDocument(maxText, maxHtml) {
  const roots = openRoots();
  const scrubbed = [...roots];
  for (const root of scrubbed) {
    for (const template of root.querySelectorAll("template")) scrubbed.push(template.content);
  }
  const typed = "textarea, [contenteditable]:not([contenteditable=false i]), noscript";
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
  const html = document.documentElement.getHTML({ shadowRoots: roots.slice(1) });
  const [open] = document.documentElement.cloneNode(false).outerHTML.split(/(?=<\/[^>]+>$)/);
  for (const select of queryAll("select", roots)) select.replaceChildren();
  const text = roots
    .flatMap((root) => (root.host ? [...root.children] : [document.body]))
    .map((element) => (element?.checkVisibility() ? element.innerText : ""))
    .join("\n");
  return {
    html: `<!DOCTYPE html>\n${open}${html}</html>`.slice(0, maxHtml).toWellFormed(),
    text: text.trim().slice(0, maxText).toWellFormed(),
    language: tidy(document.documentElement.lang, 35),
  };
}
