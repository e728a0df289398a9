// Faults and harmless edits, each made in a page as it stands. Targets are chosen from the markup
// and the layout, and never from Gazeline's ranks. An edit whose target is missing throws.

const boxOf = (element) => element.getBoundingClientRect();
const isInView = (element) => {
  const { left, top, right, bottom, width, height } = boxOf(element);
  const hit = document.elementFromPoint(left + width / 2, top + height / 2);
  return width > 8 && height > 8 && top >= 0 && bottom <= innerHeight && left >= 0 && right <= innerWidth &&
    element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && element.contains(hit);
};
const inView = (selector) => [...document.querySelectorAll(selector)].filter(isInView);
const largest = (elements, sizeOf = (own) => boxOf(own).width * boxOf(own).height) => elements.sort((a, b) => sizeOf(b) - sizeOf(a))[0];
const worded = (selector) => inView(selector).filter((own) => own.innerText.trim().length > 2);
const headline = () => largest(worded("h1, h2"), (own) => parseFloat(getComputedStyle(own).fontSize));
const button = () => largest(worded("a.btn, button, .button").filter((own) => !own.matches(":disabled, .disabled")));
const photo = () => largest(inView("img").filter((own) => own.naturalWidth && Math.min(boxOf(own).width, boxOf(own).height) >= 200));
const paragraph = () => largest(worded("p").filter((own) => own.innerText.length > 40));
const lastWords = (element) => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) if (walker.currentNode.data.trim().length > 1) nodes.push(walker.currentNode);
  return nodes.at(-1);
};
const style = (element, rules) => {
  for (const [name, value] of Object.entries(rules)) element.style.setProperty(name, value, "important");
};
const list = () => largest(
  [...document.querySelectorAll("ul, tbody, div")].filter((parent) => {
    const [first, ...rest] = parent.children;
    const isAlike = (own) => own.tagName === first.tagName && own.className === first.className && Math.abs(boxOf(own).height - boxOf(first).height) < 30;
    return rest.length >= 3 && rest.every(isAlike) && first.innerText?.trim() && [first, rest[0]].every(isInView) && !first.matches("p");
  }),
  (own) => boxOf(own.children[0]).width * boxOf(own.children[0]).height,
);
const groundOf = (element) => {
  for (let own = element.parentElement; own; own = own.parentElement) {
    const { backgroundColor, backgroundImage } = getComputedStyle(own);
    if (backgroundImage !== "none") throw Error("No plain ground");
    if (!backgroundColor.startsWith("rgba")) return backgroundColor;
  }
  return "white";
};
const sheetOver = (element, html) => {
  const { left, top, width, height } = boxOf(element);
  const place = `left:${left + width * 0.15}px;top:${top - 60}px;width:${width + 200}px;height:${height + 160}px`;
  document.body.insertAdjacentHTML("beforeend", html.replace("PLACE", `position:fixed;z-index:99999;${place}`));
};
const paint = (colour) => `data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9' preserveAspectRatio='none'><rect width='9' height='9' fill='${colour}'/><circle cx='4' cy='4' r='2' fill='gold'/></svg>`;

const FAULTS = {
  "headline removed": () => headline().remove(),
  "headline undefined": () => (headline().textContent = "undefined"),
  "headline in its ground's colour": (own = headline()) => [own, ...own.querySelectorAll("*")].forEach((part) => style(part, { color: groundOf(own), background: "none", border: "none", "text-shadow": "none" })),
  "headline under a picture": () => sheetOver(headline(), `<img src="${paint("teal")}" style="PLACE">`),
  "button hidden": () => style(button(), { display: "none" }),
  "button transparent": () => style(button(), { opacity: 0 }),
  "button off the screen": () => style(button(), { position: "relative", left: "-9999px" }),
  "button under a pop-up": () => sheetOver(button(), `<div style="PLACE;background:white;box-shadow:0 0 9px grey"><h2>Join our list</h2></div>`),
  "button disabled": (own = button()) => ((own.disabled = true), own.setAttribute("aria-disabled", "true")),
  "NaN in a text": () => (lastWords(paragraph()).data += " $NaN"),
  "template left unfilled": () => (lastWords(button() ?? headline()).data = "{{ item.title }}"),
  "photo does not load": () => ((own) => (own.removeAttribute("srcset"), (own.src = "/gone.jpg")))(photo()),
  "content pushed off the screen": () => headline().insertAdjacentHTML("beforebegin", `<div style="height:2000px;width:100%;flex:none"></div>`),
};

const HARMLESS = {
  "list reversed": (own = list()) => own.append(...[...own.children].reverse()),
  "list rotated": (own = list()) => own.append(own.children[0]),
  "list item removed": () => list().children[1].remove(),
  "numbers counted up": () => {
    const nodes = inView("body *").flatMap((own) => [...own.childNodes]).filter((node) => node.nodeType === Node.TEXT_NODE && /\d/.test(node.data));
    nodes[0].data.length;
    for (const node of nodes) node.data = node.data.replace(/\d+/g, (digits) => +digits + 7);
  },
  "headline reworded": () => (lastWords(headline()).data = "A fresh start for spring"),
  "button reworded": () => (lastWords(button()).data = "Try it today"),
  "sentence added": () => paragraph().append(" The result is undefined if the list is empty, so check it first."),
  "bar added": () => document.body.insertAdjacentHTML("afterbegin", `<div style="height:40px;background:#124;color:white;text-align:center;font:16px/40px sans-serif">Free delivery this week</div>`),
  "chat bubble added": () => document.body.insertAdjacentHTML("beforeend", `<button style="position:fixed;z-index:99999;right:20px;bottom:20px;width:56px;height:56px;border-radius:50%;background:#06c;color:white">Chat</button>`),
  "button recoloured": () => style(button(), { background: "#0a7d38", color: "white" }),
  "photo swapped": (own = photo()) => (style(own, { width: `${boxOf(own).width}px`, height: `${boxOf(own).height}px` }), own.removeAttribute("srcset"), (own.src = paint("crimson"))),
  "classes and markup changed": () => {
    for (const own of document.querySelectorAll("body *")) own.setAttribute("class", `v-${own.localName}x ${own.getAttribute("class") ?? ""}`);
    const wrapper = Object.assign(document.createElement("div"), { style: "display:contents" });
    const own = headline();
    own.replaceWith(wrapper);
    wrapper.append(own);
  },
  "page moved by 6 px": () => style(document.documentElement, { "padding-top": "6px" }),
  "font changed": () => document.head.insertAdjacentHTML("beforeend", "<style>h1, h2, p, a { font-family: 'Liberation Serif' !important }</style>"),
};
