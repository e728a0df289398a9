// Cookie banners are hidden. No button of theirs is ever pressed.

const CONSENT_TOOLS = `#onetrust-consent-sdk, #CybotCookiebotDialog, #CybotCookiebotDialogBodyUnderlay,
  #usercentrics-root, #didomi-host, #qc-cmp2-container, #truste-consent-track, #iubenda-cs-banner,
  #cmplz-cookiebanner-container, #cookie-law-info-bar, .cky-consent-container, .cc-window,
  .osano-cm-window, .fc-consent-root, [id^=sp_message_container]`;
const CONSENT_NAMES = /(cookie|consent|gdpr).?(banner|bar|notice|consent|popup|modal|dialog|law)/i;
const COOKIE_WORDS = /cookie|クッキー|쿠키|çerez|куки|eväste|ciasteczk/i;
const CONSENT_WORDS = new RegExp(
  "accept|agree|allow|consent|reject|decline|got it|we use|uses cookies|\\bok\\b|" +
    "akzept|zustimm|einverstanden|acept|aceit|accett|akkoord|kabul|godk|hyväks|akcept|" +
    "прин|соглас|同意|承諾|許可|接受|동의|허용",
  "i",
);
const MAX_BANNER_TEXT = 3000;

// Returns whether the page shows a banner.
function dealWithBanners(hide) {
  const view = viewport();
  const roots = openRoots();
  const shows = (element) =>
    element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
    areaOf(intersect(element.getBoundingClientRect(), view)) > 0;
  const banners = new Set(
    queryAll(CONSENT_TOOLS, roots).filter((tool) =>
      [tool, ...(tool.shadowRoot ?? tool).querySelectorAll("*")].some(shows),
    ),
  );
  for (const root of roots.filter((root) => COOKIE_WORDS.test((root.body ?? root).textContent))) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      const banner = COOKIE_WORDS.test(node.data) && bannerAround(parentOf(node));
      if (banner && shows(banner)) banners.add(banner);
    }
  }
  if (hide && banners.size) {
    for (const banner of banners) {
      if (banner.localName === "dialog") banner.close();
      force(banner, "display", "none");
    }
    clearBackdrop(view);
  }
  return banners.size > 0;
}

function bannerAround(start) {
  for (let element = start; element && element !== document.body; element = parentOf(element)) {
    const text = element.textContent.replace(/\s+/g, " ");
    if (text.length > MAX_BANNER_TEXT || element.querySelector("main, nav, h1 ~ section")) return null;
    const floats =
      /fixed|sticky/.test(getComputedStyle(element).position) ||
      element.matches("dialog, [role=dialog], [role=alertdialog]") ||
      CONSENT_NAMES.test(`${element.getAttribute("id")} ${element.getAttribute("class")}`);
    const asks = element.querySelector("button, a, input, [role=button]");
    if (floats && asks && CONSENT_WORDS.test(element.innerText)) return element;
  }
  return null;
}

// A banner often comes with a sheet over the page, and a lock on scrolling.
function clearBackdrop(view) {
  for (const element of document.elementsFromPoint(view.width / 2, view.height / 2)) {
    const fills = areaOf(intersect(element.getBoundingClientRect(), view)) > 0.9 * areaOf(view);
    if (!fills || getComputedStyle(element).position !== "fixed" || element.innerText?.trim()) break;
    force(element, "display", "none");
  }
  for (const element of [document.documentElement, document.body]) {
    if (getComputedStyle(element).overflowY === "hidden") force(element, "overflow", "visible");
  }
}

function hideAll(selectors) {
  for (const selector of selectors) {
    for (const element of queryAll(selector)) force(element, "display", "none");
  }
}

function isShowing(selector) {
  return queryAll(selector).some((element) => element.checkVisibility({ visibilityProperty: true }));
}
