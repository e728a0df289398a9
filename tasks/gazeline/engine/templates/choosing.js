// A report makes each choice in place. The dashboard puts it into the address, and loads that.
const isLive = !!document.querySelector("#views");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const scrollers = () => [document.scrollingElement, ...all(".scrolls")];

function go(changes, clears = "") {
  const url = new URL(location);
  url.hash = "";
  for (const name of [...url.searchParams.keys()]) {
    if (clears.split(" ").some((ending) => ending && name.endsWith(ending))) url.searchParams.delete(name);
  }
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  sessionStorage.scrolled = JSON.stringify(scrollers().map((box) => box.scrollTop));
  location.assign(url);
}

function choose(control) {
  const { sets: name, value, clears } = control.dataset, section = control.closest("section");
  if (isLive) return go({ [name]: value }, clears);
  for (const other of all(`[data-sets=${name}]`, section)) other.ariaCurrent = other.dataset.value === value;
  for (const panel of all(`[data-shown-by=${name}]`, section)) panel.hidden = panel.dataset.value !== value;
  revealChosen(section);
}

function revealChosen(within) {
  for (const row of all(".scrolls tr[aria-current=true]", within)) {
    const list = row.closest(".scrolls"), top = row.getBoundingClientRect().top - list.getBoundingClientRect().top;
    if (top < 0 || top + row.offsetHeight > list.clientHeight) list.scrollTop += top - list.clientHeight / 2;
  }
}

function openNamed() {
  const named = document.getElementById(location.hash.slice(1));
  if (named?.matches("details")) named.open = true;
}

for (const control of all("[data-sets]")) {
  control.onclick = ({ target }) => target.closest("a") || choose(control);
  if (control.matches("tr")) control.onkeydown = ({ key }) => key === "Enter" && choose(control);
}
for (const field of all("[data-field]")) {
  field.onchange = () => go({ [field.name]: field.value.trim() }, field.dataset.clears);
}
for (const details of all("details[id]")) {
  details.ontoggle = () => {
    if (details.open) history.replaceState(null, "", `#${details.id}`);
    else if (location.hash === `#${details.id}`) history.replaceState(null, "", location.href.split("#")[0]);
  };
}
if (isLive) {
  const tops = JSON.parse(sessionStorage.scrolled ?? "[]"), boxes = scrollers();
  tops.slice(0, boxes.length).forEach((top, at) => (boxes[at].scrollTop = top));
  delete sessionStorage.scrolled;
  // A page that Back restores whole would have the fields as they were left, not as its address has them.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
}
addEventListener("hashchange", openNamed);
openNamed();
revealChosen(document);
