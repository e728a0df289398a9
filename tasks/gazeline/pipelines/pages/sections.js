// The dashboard sorts and filters all pages, on the server. A report does so with the rows it has.
const pageRows = all(".listing tbody tr");
for (const button of all("[data-sorts]")) {
  button.onclick = () => {
    const name = button.dataset.sorts, heading = button.parentElement, falls = heading.ariaSort === "ascending";
    if (isLive) return go({ sort: falls ? `-${name}` : name }, "_from");
    for (const other of all("[aria-sort]")) other.ariaSort = "none";
    heading.ariaSort = falls ? "descending" : "ascending";
    const known = pageRows.filter((row) => !isNaN(row.dataset[name]));
    known.sort((a, b) => (a.dataset[name] - b.dataset[name]) * (falls ? -1 : 1));
    pageRows[0]?.parentElement.prepend(...known);
  };
}
document.querySelector("[name=q]:not([data-field])")?.addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/);
  const lacks = (text) => !words.every((word) => text.toLowerCase().includes(word));
  for (const row of pageRows) row.hidden = lacks(row.cells[0].textContent + " " + row.cells[1].textContent);
  for (const page of all(".page")) page.hidden = lacks(page.children[0].textContent + " " + page.children[1].textContent);
  document.querySelector("#no-match").hidden = [...pageRows, ...all(".page")].some((own) => !own.hidden);
});
