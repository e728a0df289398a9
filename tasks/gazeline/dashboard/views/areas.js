// Shows a chart, and reports each box that is dragged on it, in the chart's own units.
export default ({ data, parentElement, setTriggerValue }) => {
  const box = parentElement.querySelector("div");
  box.innerHTML = data.svg;
  const svg = box.firstChild, { width, height } = svg.viewBox.baseVal;
  svg.style.cssText = `display: block; max-height: ${data.height}px; max-width: 100%; touch-action: none`;
  svg.firstChild.style.cursor = "crosshair";
  const place = ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    return [Math.min(Math.max(x, 0), width), Math.min(Math.max(y, 0), height)].map(Math.round);
  };
  svg.onpointerdown = (down) => {
    down.preventDefault();
    svg.setPointerCapture(down.pointerId);
    const [left, top] = place(down), outline = svg.appendChild(document.createElementNS(svg.namespaceURI, "rect"));
    outline.style.cssText = "fill: #3146aa33; stroke: #3146aa; stroke-width: 3";
    const drawn = (event) => {
      const [x, y] = place(event);
      return { x: Math.min(x, left), y: Math.min(y, top), width: Math.abs(x - left), height: Math.abs(y - top) };
    };
    svg.onpointermove = (move) => Object.entries(drawn(move)).forEach((side) => outline.setAttribute(...side));
    svg.onpointerup = (up) => {
      svg.onpointermove = svg.onpointerup = null;
      const area = drawn(up);
      if (Math.min(area.width, area.height) >= 4) setTriggerValue("area", area);
      else outline.remove();
    };
  };
};
