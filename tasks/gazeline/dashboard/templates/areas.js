// Each area is [page, name, x, y, width, height], in the page's pixels.
const areas = JSON.parse(new URL(location).searchParams.get("areas") || "[]");
const keep = (changed) => go({ areas: changed.length && JSON.stringify(changed) });
const canvas = document.querySelector(".screenful svg"), { page } = document.querySelector("[data-page]").dataset;

function placeOf({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(canvas.getScreenCTM().inverse());
  const { y: top, width, height } = canvas.viewBox.baseVal;
  return [Math.min(Math.max(x, 0), width), Math.min(Math.max(y, top), top + height)].map(Math.round);
}

canvas.onpointerdown = (down) => {
  down.preventDefault();
  canvas.setPointerCapture(down.pointerId);
  const [left, top] = placeOf(down), outline = canvas.appendChild(document.createElementNS(canvas.namespaceURI, "rect"));
  const drawn = (event) => {
    const [x, y] = placeOf(event);
    return { x: Math.min(x, left), y: Math.min(y, top), width: Math.abs(x - left), height: Math.abs(y - top) };
  };
  canvas.onpointermove = (move) => Object.entries(drawn(move)).forEach((side) => outline.setAttribute(...side));
  canvas.onpointerup = (up) => {
    canvas.onpointermove = canvas.onpointerup = null;
    const box = drawn(up);
    let number = 1;
    while (areas.some(([own, name]) => own === page && name === `Area ${number}`)) number += 1;
    if (Math.min(box.width, box.height) < 4) outline.remove();
    else keep([...areas, [page, `Area ${number}`, ...Object.values(box)]]);
  };
};
for (const row of all(".area")) {
  const at = +row.dataset.number;
  row.querySelector("input").onchange = ({ target }) => keep(areas.with(at, areas[at].with(1, target.value.trim() || areas[at][1])));
  row.querySelector("button").onclick = () => keep(areas.toSpliced(at, 1));
}
