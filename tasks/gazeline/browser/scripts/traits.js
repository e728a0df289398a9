// What an element is called, what state it is in, and what place it has in the page's template.

const ICON_CLASS = /(?:^|\s)(?:fa|bi|mdi|ti|ri|icon|ico|glyphicon|feather|lucide)-(?!(?:solid|regular|brands|fw|lg|sm|xs|\dx|inline|wrapper|box)\b)([a-z][a-z-]+)/;
const DEPTH_OF_TEMPLATE = 4;

// For an element with no words and no label of its own.
function describe(element, role) {
  const root = element.getRootNode();
  const link = element.closest("a, button");
  const named = [
    ...(element.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => id && root.getElementById(id)?.textContent),
    element.querySelector(":scope > title")?.textContent,
    link?.getAttribute("aria-label") || link?.getAttribute("title"),
    /image|media/.test(role) && element.closest("figure")?.querySelector("figcaption")?.textContent,
  ].find((own) => own && own.trim());
  if (named) return tidy(named, 120);
  const around = [element, element.parentElement, element.parentElement?.parentElement].filter(Boolean);
  const file = (element.getAttribute("src") ?? "").split(/[?#]/)[0].slice(-80).replace(/.*\//, "");
  const hints = [file, ...around.flatMap((own) => [own.getAttribute("id"), own.getAttribute("class")])].join(" ");
  if (/logo(?!ut)|navbar-brand/i.test(hints)) return "Logo";
  if (/chart|graph\b|plot|sparkline/i.test(hints) && /svg|canvas/.test(element.localName)) return "Chart";
  if (/avatar/i.test(hints)) return "Avatar";
  const icon = [element, element.firstElementChild].map((own) => ICON_CLASS.exec(own?.getAttribute("class") ?? "")?.[1]).find(Boolean);
  return icon ? `${icon[0].toUpperCase()}${icon.slice(1).replaceAll("-", " ")} icon` : "";
}

function conditionOf(element, role) {
  if (element.localName === "img") return element.complete && element.currentSrc && !element.naturalWidth && !/svg/.test(element.currentSrc) ? "broken" : "";
  const control = /button|field|link/.test(role) ? element : element.closest("button");
  return control?.matches(":disabled, [aria-disabled=true], .disabled") ? "disabled" : "";
}

// Tiles and small marks make a ground, not a picture.
function hasBackdrop(style, box) {
  const isWhole = /cover|contain|100%/.test(style.backgroundSize) || style.backgroundRepeat.includes("no-repeat");
  return style.backgroundImage.includes("url(") && isWhole && Math.min(box.right - box.left, box.bottom - box.top) >= 120;
}

// Classes that differ between two cards, or two pages of a template, are left out.
function shapeOf(element) {
  const [first = ""] = [...element.classList].filter((name) => !/\d{2}|active|current|selected|odd|even|first|last|^(is|has|js)-/.test(name));
  return `${element.localName}.${first}`;
}

function slotOf(element) {
  const parent = parentOf(element);
  return hashOf([parent && parentOf(parent), parent, element].filter(Boolean).map(shapeOf).join(">"));
}

// The page's frame: the nesting of its upper blocks, however many there are of each.
function templateOf() {
  const frame = (element, depth) => {
    const blocks = [...element.children].filter((child) => child.matches("div, main, header, footer, nav, aside, section, article, form") && child.checkVisibility());
    const inner = depth < DEPTH_OF_TEMPLATE ? blocks.slice(0, 200).map((child) => frame(child, depth + (blocks.length > 1 ? 2 : 1))) : [];
    return `${depth ? shapeOf(element) : ""}(${[...new Set(inner)].sort()})`;
  };
  return hashOf(frame(document.body ?? document.documentElement, 0));
}

// FNV-1a.
function hashOf(text) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at += 1) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, "0");
}
