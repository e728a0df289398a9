// A request for consent is hidden, with its backdrop, its blur and its lock on scrolling. No button
// of its is ever pressed. It is known by three things together: it floats above the page or is named
// as a banner, it speaks of cookies or personal data, and it offers an answer.

const CONSENT_TOOLS = `#onetrust-consent-sdk, #CybotCookiebotDialog, #CybotCookiebotDialogBodyUnderlay,
  #usercentrics-root, #usercentrics-cmp-ui, #didomi-host, #qc-cmp2-container, #truste-consent-track,
  #iubenda-cs-banner, #cmplz-cookiebanner-container, #cookie-law-info-bar, .cky-consent-container,
  .cc-window, .osano-cm-window, .fc-consent-root, #cmpwrapper, #cmpbox, #axeptio_overlay,
  #tarteaucitronAlertBig, .klaro .cookie-notice, .klaro .cookie-modal, .orejime-Banner,
  #shopify-pc__banner, [id^=sp_message_container]`;
const anyOf = (...lines) => new RegExp(lines.join("|"), "iu");
const CONSENT_NAMES = /(cookies?|consent|gdpr).{0,4}(banner|bar|notice|consent|popup|modal|dialog|law|message)/i;
const COOKIES = anyOf("cookie|クッキー|쿠키|çerez|куки|бисквитк|eväste|ciastecz|kakor|informasjonskaps|süti|kolačić|slapuk|küpsis|sīkdat");
// Where "cookie" is no biscuit.
const OF_A_SITE = anyOf(
  "\\bus(e|es|ing|ed)\\b|site|policy|consent|privacy|experience|analy|brows|verwend|nutz|setz|utili|\\busa|gebruik|använd|bruger|bruker",
  "käyt|używa|korzyst|použív|haszn|folos|χρησιμ|использ|kullan|使用|利用|サイト|사용",
);
const PERSONAL_DATA = anyOf(
  "personal (data|information)|your (data|consent)|your privacy|privacy (settings|preferences|choices)|tracking|trackers|our (\\d+ )?partners|(additional|third.party) services",
  "personenbezogen|persönlichen? (daten|informationen)|privatsphäre|einwilligung|zusätzliche dienste|datenschutz.?einstellung",
  "données (personnelles|à caractère)|informations personnelles|traceurs|vie privée|nos partenaires|services supplémentaires",
  "datos personales|información personal|[st]u privacidad|servicios adicionales|dati personali|informazioni personali|tua privacy|servizi aggiuntivi",
  "dados pessoais|informações pessoais|sua privacidade|persoonsgegevens|persoonlijke (gegevens|informatie)|[uj][we] privacy|aanvullende diensten",
  "toestemming|extra diensten|dodatkowe usługi|swoją zgodę|personliga? data|samtyck|samtykke|suostumu|consentement|consentimi?ento|tuo consenso",
  "dan(e|ych) osobow|prywatność|personuppgifter|personlig information|personoplysninger|personopplysninger|henkilötie|osobní(ch)? údaj|個人(情報|データ)|トラッキング|アクセス解析",
);
const ANSWER = anyOf(
  "accept|agree|allow|consent|reject|declin|deny|refus|necessary|essential|that.s ok|let me choose",
  "akzept|zustimm|stimme zu|einverstanden|annehmen|erlauben|zulassen|ablehnen|lehne ab|notwendig|einwillig",
  "accord|autoris|acept|rechaz|de acuerdo|permitir|aceit|rejeit|recus|concord|accett|rifiut|consenti",
  "akkoord|toestaan|weiger|afwijz|godk|godta|tillåt|tillad|avvis|afvis|neka|avböj|odmaw|hyväks|salli|hylkää|akcept|zgadzam|zgod|odrzu|zezw",
  "přijm|souhlas|odmít|elfogad|αποδ|kabul|прин|соглас|同意|承諾|承認|許可|拒否|受け入れ|接受|동의|허용",
);
const NOD = /^\W*(ok(ay)?|got it|i understand|understood|dismiss|close|continue|yes|no,? thanks|fine|verstanden|alles klar|schließen|fermer|j.ai compris|compris|entendido|entendi|cerrar|ho capito|chiudi|begrepen|rozumiem|rozumím|jag förstår|了解|閉じる|[×✕✖x])(?![\p{L}\d])/iu;
const PURCHASE = anyOf("add to (cart|basket|bag)|buy now|check ?out|place order|\\bpay\\b|sign (up|in)|log ?in|warenkorb|au panier|al carrito|al carrello|winkelwagen|koszyka|カートに");
const CONTROLS = "button, a, input, [role=button], [onclick], [tabindex], [class*=btn i], [class*=button i]";
const TYPED = "textarea, input:not([type=checkbox], [type=radio], [type=hidden], [type=button], [type=submit], [type=search])";
const MAX_BANNER_TEXT = 6000;
const frameTexts = new WeakMap(); // Filled from outside, for frames of other origins.

const showsIn = (element, view) => isVisible(element) && shareOfView(element, view) > 0;
const labelOfControl = (control) => tidy(control.innerText || control.value || control.getAttribute("aria-label"), 80);

// Returns whether the page shows a banner, and whether a floating frame may hold one.
function dealWithBanners(hide) {
  const [view, roots] = [viewport(), openRoots()];
  const banners = new Set(queryAll(CONSENT_TOOLS, roots).filter((tool) => partsOf(tool).some((part) => showsIn(part, view))));
  const words = roots.map((root) => (root.body ?? root).textContent).join(" ");
  if (COOKIES.test(words) || PERSONAL_DATA.test(words)) {
    for (const control of queryAll(CONTROLS, roots)) {
      const label = control.textContent.trim() || control.value || control.getAttribute("aria-label") || "";
      const answers = label.length < 80 && (ANSWER.test(label) || NOD.test(label)) && showsIn(control, view);
      if (answers) banners.add(bannerAround(control, ANSWER.test(label)));
    }
  }
  let hasUnreadFrames = false;
  for (const frame of queryAll("iframe", roots).filter((own) => showsIn(own, view))) {
    const holder = ancestorsOf(frame).find((own) => getComputedStyle(own).position === "fixed");
    if (!holder || textOf(holder).length > 100) continue;
    const inside = frame.contentDocument ? describeFrame(frame.contentDocument) : frameTexts.get(frame);
    hasUnreadFrames ||= !inside;
    const answer = inside?.labels.some((label) => ANSWER.test(label));
    const offers = answer || inside?.labels.some((label) => NOD.test(label));
    if (offers && !inside.types && asksConsent(inside.text, inside.labels, answer)) banners.add(holder);
  }
  banners.delete(null);
  if (hide && banners.size) {
    for (const banner of banners) removeBanner(banner);
    clearBackdrop(view);
  }
  return { found: banners.size > 0, has_unread_frames: hasUnreadFrames };
}

// It is also sent into frames as text, so it uses nothing from outside.
function describeFrame(page) {
  const roots = [page];
  for (const root of roots) for (const own of root.querySelectorAll("*")) if (own.shadowRoot) roots.push(own.shadowRoot);
  const all = (selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]).filter((own) => own.checkVisibility());
  return {
    text: [page.body, ...roots.slice(1).flatMap((root) => [...root.children])].map((own) => (own?.checkVisibility() ? own.innerText : "")).join(" ").slice(0, 9000),
    labels: all("button, a, input, [role=button]").map((own) => (own.innerText || own.value || "").trim()).filter((label) => label.length < 80),
    types: all("textarea, input[type=text], input[type=email], input[type=password], input:not([type])").length > 0,
  };
}

function asksConsent(text, labels, hasAnswer) {
  if (text.length > MAX_BANNER_TEXT || labels.some((label) => PURCHASE.test(label))) return false;
  const prose = labels.reduce((rest, label) => rest.replace(label, ""), text);
  if (COOKIES.test(prose)) return OF_A_SITE.test(prose) || (hasAnswer && !/[$£€¥]\s?\d|\d\s?[€円]/.test(prose));
  return hasAnswer && PERSONAL_DATA.test(prose);
}

function bannerAround(control, isAnswer) {
  for (const element of ancestorsOf(control).slice(1)) {
    const text = textOf(element);
    if (text.length > MAX_BANNER_TEXT) return null;
    const parts = partsOf(element).filter(isVisible);
    if (parts.some((part) => part.matches(`main, h1 ~ section, ${TYPED}`))) return null;
    const { position, zIndex } = getComputedStyle(element);
    const floats = /fixed|sticky/.test(position) || (position === "absolute" && zIndex >= 100) ||
      element.matches("dialog, [popover], [role=dialog], [role=alertdialog]");
    const name = ["id", "class", "aria-label"].map((attribute) => element.getAttribute(attribute)).join(" ");
    const labels = parts.filter((part) => part.matches("button, input, a")).map(labelOfControl);
    // In the flow of the page, it must be the page's first or last thing, and say that cookies are used.
    const isAtAnEnd = isAnswer && parentOf(element) === document.body && text.length < 600 && COOKIES.test(text) &&
      OF_A_SITE.test(text) && !element.querySelector("h1, nav") && control.matches("button, input") && textOf(document.body) !== text;
    if (!(floats || CONSENT_NAMES.test(name) || isAtAnEnd) || !asksConsent(text, labels, isAnswer)) continue;
    // A sticky header may hold a banner beside its menu. Then only the part that asks goes.
    if (!element.querySelector("nav, header") || element.matches("dialog, [role*=dialog]") || !/fixed|sticky/.test(position)) return element;
    const part = ancestorsOf(control).find((own) => asksConsent(textOf(own), [labelOfControl(control)], isAnswer));
    return part === element && element.querySelector("nav") ? null : element.querySelector("nav") ? part : element;
  }
  return null;
}

// The banner goes with each wrapper that holds nothing else, since those often draw its backdrop.
function removeBanner(banner) {
  const others = (wrapper) => partsOf(wrapper).filter((part) => !isWithin(part, banner) && !isWithin(banner, part) && isVisible(part) && isLaidOut(part));
  const isLaidOut = (part) => ((box) => box.width > 2 && box.height > 2 && box.right > 0)(part.getBoundingClientRect());
  const showsMore = (part) => part.matches("img, video, canvas, iframe, input") || [...part.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  let outermost = banner;
  for (const wrapper of ancestorsOf(banner).slice(1)) {
    if (textOf(wrapper).length > MAX_BANNER_TEXT || showsMore(wrapper) || others(wrapper).some(showsMore)) break;
    outermost = wrapper;
  }
  for (const dialog of partsOf(outermost).filter((part) => part.matches("dialog:modal"))) closeUnheard(dialog);
  const { height } = banner.getBoundingClientRect();
  force(outermost, "display", "none");
  // A shadow root's own rule for its host outranks ours.
  if (outermost.checkVisibility()) {
    force(outermost, "opacity", "0");
    force(outermost, "pointer-events", "none");
    for (const child of childrenOf(outermost)) force(child, "display", "none");
  }
  // A bar often makes room for itself.
  for (const side of ["margin-top", "margin-bottom", "padding-top", "padding-bottom"]) {
    if (Math.abs(parseFloat(document.body.style.getPropertyValue(side)) - height) <= 2) document.body.style.removeProperty(side);
  }
}

function clearBackdrop(view) {
  const page = [document.documentElement, document.body];
  const all = queryAll("*");
  // Another dialog, such as one for a newsletter, keeps its own.
  if (all.some((own) => own.matches("dialog, [aria-modal=true]") && showsIn(own, view) && textOf(own))) return;
  const dims = (style) =>
    style.backgroundImage === "none" && (style.backdropFilter !== "none" || (alphaOf(style.backgroundColor) * style.opacity) % 1 > 0);
  const explains = (element) => !element.querySelector(`main, ${TYPED}`) && asksConsent(textOf(element), [], false);
  const sheet = new CSSStyleSheet();
  for (const element of all.filter((own) => page.includes(own) || own.parentElement === document.body || shareOfView(own, view) > 0.15)) {
    const style = getComputedStyle(element);
    const covers = shareOfView(element, view) > 0.9 && !page.includes(element) && (!hasContent(element) || (dims(style) && explains(element)));
    const isAbove = style.position === "fixed" || (style.position === "absolute" && style.zIndex >= 100);
    if (covers && isAbove && !(style.zIndex < 0) && (dims(style) || !alphaOf(style.backgroundColor)) && !element.matches("canvas, video, img, iframe") && style.backgroundImage === "none") {
      force(element, "display", "none");
    } else if (/blur|brightness|grayscale/.test(style.filter) && shareOfView(element, view) > 0.15 && element.innerText?.trim()) {
      force(element, "transition", "none");
      force(element, "filter", "none");
    }
    for (const pseudo of ["before", "after"]) {
      const own = getComputedStyle(element, `::${pseudo}`);
      if (own.content === "none" || own.position !== "fixed" || own.zIndex < 0 || !dims(own)) continue;
      element.setAttribute(`data-gazeline-no-${pseudo}`, "");
      sheet.insertRule(`[data-gazeline-no-${pseudo}]::${pseudo} { display: none !important }`);
      element.getRootNode().adoptedStyleSheets.push(sheet);
    }
  }
  // The children of a blurred page may be blurred one by one, however small each is.
  for (const child of document.body.children) {
    if (/blur/.test(getComputedStyle(child).filter) && child.innerText?.trim()) force(child, "filter", "none");
  }
  for (const element of page) {
    const style = getComputedStyle(element);
    if (style.position === "fixed") force(element, "position", "static");
    if (/hidden|clip/.test(style.overflowY)) force(element, "overflow-y", element === document.body ? "visible" : "auto");
    if (style.overflowX === "hidden" && element === document.body) force(element, "overflow-x", "clip");
    if (style.pointerEvents === "none") force(element, "pointer-events", "auto");
  }
  for (const child of document.body.children) if (child.inert && shareOfView(child, view)) child.inert = false;
}

// From the element itself up to the body's child.
function ancestorsOf(element) {
  const found = [];
  for (let own = element; own && own !== document.body && own !== document.documentElement; own = parentOf(own)) found.push(own);
  return found;
}

// The element and all within it, through shadow roots and slots.
function partsOf(element) {
  const parts = [element];
  for (const part of parts) {
    for (const child of childrenOf(part)) if (child.nodeType === Node.ELEMENT_NODE && parts.length < 3000) parts.push(child);
  }
  return parts;
}

function textOf(element) {
  const isShown = (part) => part.checkVisibility({ visibilityProperty: true }) || getComputedStyle(part).display === "contents";
  const words = partsOf(element).filter(isShown).flatMap((part) => [...childrenOf(part)].map((node) => (node.nodeType === Node.TEXT_NODE ? node.data : "")));
  return tidy(words.join(" "), MAX_BANNER_TEXT + 1);
}
