// Signs that a page is not what it should be: still loading, empty, unstyled, or a login form.

const INDICATORS = `[aria-busy=true], progress:not([value]), [role=progressbar]:not([aria-valuenow]),
  [class*=skeleton i], [id*=skeleton i], [class*=shimmer i], [class*=spinner i], [id*=spinner i], [class*=loading i],
  [id*=loading i], [class*=loader i], [id*=loader i], .placeholder-glow, .animate-pulse, .animate-spin`;
const LOADING = new RegExp(
  "^\\W*((loading|fetching)( [\\w ]{1,24}(?=\\.\\.|…))?|loading \\w+|please wait|one moment|wird geladen|l[äa]dt|laden|" +
    "chargement( en cours)?|cargando|caricamento|carregando|a carregar|laddar|ładowanie|загрузка|" +
    "読み込み中|加载中|로딩 ?중)[\\s.…!%\\d]*$",
  "i",
);
const APOLOGY = new RegExp(
  "went wrong|(failed|unable|could ?n.t|could not|can.?t|cannot) (to |be )?(load|fetch|connect|reach)|" +
    "^error\\b|error (loading|occurred|fetching)|(application|network|server) error|try again|" +
    "^no \\w* ?(found|available|results)|unavailable|fehler|erreur|エラー",
  "i",
);
const MOUNT_POINT = /^_*(root|app|next|nuxt|main|content|view|page|products?|results|list|grid|feed|items|articles|posts)([-_]|$)/i;
const LIST = /^(products?|results|items|articles|posts|cards)([-_]?(list|grid))?$/i;
const LOG_IN = /(log|sign) ?(in|on)\b|anmeld|connexion|connecter|iniciar ses|accedi|inloggen|ログイン/i;
const MAY_BE_EMPTY = /toast|modal|portal|overlay|dialog|popup|\bads?\b|advert|chat|cookie|banner|notif|announce|status|alert|error|message/i;
const SPARSE_BELOW = 600; // characters

// `lostSheets` are the addresses of its own style sheets that failed.
function survey(lostSheets) {
  const root = document.body ?? document.documentElement;
  const [view, roots] = [viewport(), openRoots()];
  const nodes = document.getElementsByTagName("*").length;
  // Laying out the text of a large page is slow, and none of those is a wall or empty.
  const text = nodes < 1500 && root ? tidy(visibleText(roots), 3000) : null;
  const isSparse = text !== null && text.length < SPARSE_BELOW;
  const shareOf = (element) => areaOf(intersect(element.getBoundingClientRect(), view)) / areaOf(view);
  const shows = (element) => isVisible(element) && shareOf(element) > 0;
  const says = (pattern) =>
    text !== null && textNodes(roots).some((node) => node.length < 200 && pattern.test(node.data.trim()) && shows(parentOf(node)));
  const indicators = queryAll(INDICATORS, roots).filter(
    (element) => !/lazy|uploader|downloader/i.test(element.getAttribute("class")) && element.localName !== "img" &&
      tidy(element.textContent, 99).length < 40 && shows(element),
  );
  const isMount = (element) => element.matches("main, app-root") || MOUNT_POINT.test(element.id) || [...element.classList].some((name) => LIST.test(name));
  // Grey boxes in a mount point are a skeleton, whatever they are called.
  const isEmpty = (element) => !element.textContent.trim() && !element.shadowRoot && (!element.firstElementChild ||
    (isMount(element) && [...element.querySelectorAll("*")].every((own) => own.matches("div, span, li") && getComputedStyle(own).backgroundImage === "none")));
  const holes = [...document.querySelectorAll("main, app-root, :is(div, section, ul, tbody):is([id], [class])")].filter(
    (element) => (element.id || isMount(element)) && isEmpty(element) && !MAY_BE_EMPTY.test(element.id) && element.checkVisibility() &&
      element.getBoundingClientRect().top < view.bottom,
  );
  const mounts = holes.filter(isMount);
  const showsThings = () => queryAll("img, svg, canvas, video, iframe, input", roots).some(shows);
  const fields = queryAll("input:not([type=hidden], [type=checkbox], [type=submit], [type=search])", roots).filter(isVisible);
  return {
    url: location.href,
    title: tidy(document.title, 500),
    nodes,
    text: nodes < 500 ? text : null,
    is_sparse: isSparse,
    is_empty: text === "" && !showsThings(),
    only_loads: LOADING.test(text?.slice(0, 200) ?? "") && !showsThings(),
    is_loading: indicators.length > 0 || says(LOADING),
    is_veiled: indicators.some((element) => shareOf(element) > 0.5),
    has_empty_mount: mounts.length > 0 && text !== null && text.length < 2000,
    has_hole: holes.length > 0,
    apologises: says(APOLOGY),
    lost_sheets: lostSheets.filter((url) => !isIdleStyleSheet(url)),
    is_styled: !lostSheets.length || isStyled(roots, lostSheets),
    asks_password: fields.some((field) => field.type === "password"),
    is_headed_login: LOG_IN.test(document.title) || queryAll("h1, h2", roots).some((own) => LOG_IN.test(own.textContent) && shows(own)),
    asks_name: fields.length > 0 && fields.length < 4,
  };
}

// Whether the style sheets that did arrive account for the page's look.
function isStyled(roots, lostSheets) {
  let selectors = "";
  let count = 0;
  const read = (rules) => {
    for (const rule of rules) {
      if (rule.selectorText) [selectors, count] = [`${selectors} ${rule.selectorText}`, count + 1];
      else if (rule.cssRules ?? rule.styleSheet) read(rule.cssRules ?? rule.styleSheet.cssRules);
    }
  };
  for (const sheet of roots.flatMap((root) => [...root.styleSheets, ...root.adoptedStyleSheets])) {
    try {
      read(sheet.cssRules);
    } catch {
      // Another origin's rules cannot be read, nor a file's. Those that arrived count as enough.
      if (!lostSheets.includes(sheet.href) && !/font|icon/i.test(sheet.href)) return true;
    }
  }
  const known = new Set(selectors.replaceAll("\\", "").match(/(?<=\.)[\w-]+/g));
  const used = new Set(queryAll("body [class]", roots).slice(0, 3000).flatMap((element) => [...element.classList]));
  const styled = [...used].filter((name) => known.has(name.match(/[\w-]*/)[0]));
  return used.size ? styled.length >= used.size / 2 && count >= 3 : count >= 3;
}

// Whether this address is that of a style sheet for another medium, such as print.
function isIdleStyleSheet(url) {
  const links = queryAll("link").filter((link) => link.href === url);
  const applies = (link) => link.relList.contains("stylesheet") && !link.relList.contains("alternate") && matchMedia(link.media || "all").matches;
  return links.length > 0 && !links.some(applies);
}

// The links that a crawler may follow.
function readLinks(most) {
  if (/nofollow|none/i.test(document.querySelector("meta[name=robots i]")?.content ?? "")) return [];
  const links = queryAll(":is(a, area)[href]:not([download], [rel~=nofollow i])");
  return [...new Set(links.map((link) => URL.parse(link.getAttribute("href"), document.baseURI)?.href ?? ""))].slice(0, most);
}
