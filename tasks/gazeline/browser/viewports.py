"""The screens that pages are captured on."""

import re
from dataclasses import dataclass

from gazeline.errors import InputError

SIDE_RANGE_PX = range(200, 4097)


@dataclass(frozen=True)
class Viewport:
    name: str
    width_px: int
    height_px: int
    mobile: bool = False


VIEWPORTS = (
    Viewport("desktop", 1280, 900),
    Viewport("laptop", 1366, 768),
    Viewport("wide", 1920, 1080),
    Viewport("tablet", 820, 1180, mobile=True),
    Viewport("phone", 390, 844, mobile=True),
)


def parse_viewport(text: str) -> Viewport:
    """A name, or a size such as `1440x900`."""
    name = re.sub(r"\s", "", text.lower().replace("\u00d7", "x"))
    for viewport in VIEWPORTS:
        if name in (viewport.name, f"{viewport.width_px}x{viewport.height_px}"):
            return viewport
    if size := re.fullmatch(r"([1-9]\d+)x([1-9]\d+)", name):
        width, height = map(int, size.groups())
        if width in SIDE_RANGE_PX and height in SIDE_RANGE_PX:
            return Viewport(name, width, height)
    raise InputError(
        f"{text!r} is not a viewport. Use {', '.join(viewport.name for viewport in VIEWPORTS)}, "
        f"or WIDTHxHEIGHT with sides from {SIDE_RANGE_PX[0]} to {SIDE_RANGE_PX[-1]}."
    )


def viewport_names(texts: list[str]) -> list[str]:
    parts = (part for text in texts for part in re.split(r"[,;]", text) if part.strip())
    return list(dict.fromkeys(parse_viewport(part).name for part in parts)) or ["desktop"]
