// As a picture, an SVG file runs no script and loads nothing.
const picture = new Image();

// Gives its `size`, or its `fault`. One without a width takes that of its viewBox.
async function loadSvg(base64) {
  picture.src = `data:image/svg+xml;base64,${base64}`;
  try {
    await picture.decode();
  } catch {
    return { fault: "is not valid SVG" };
  }
  const text = new TextDecoder().decode(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
  const root = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  const addresses = [...root.querySelectorAll("image")].map((own) => own.href.baseVal.trim());
  if (addresses.some((address) => address && !address.startsWith("data:"))) {
    return { fault: "links to other pictures. Export it with its pictures embedded" };
  }
  const box = root.viewBox?.baseVal;
  const hasWidth = /^[^%]+$/.test(root.getAttribute("width") ?? "");
  const size = !hasWidth && box?.width ? [box.width, box.height] : [picture.naturalWidth, picture.naturalHeight];
  return size.every(Boolean) ? { size: size.map(Math.ceil) } : { fault: "has no size" };
}

function drawSvg([width, height]) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").drawImage(picture, 0, 0, width, height);
  return canvas.toDataURL().split(",")[1];
}
