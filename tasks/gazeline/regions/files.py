"""Read a file of named boxes."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.images import IMAGE_SUFFIXES
from gazeline.inputs.sheets import Row, read_rows
from gazeline.redaction import redact_text

MAX_REGIONS_PER_STIMULUS = 20_000
COLUMNS = {
    "stimulus": ("image", "screenshot", "file", "filename", "page", "url"),
    "name": ("region", "aoi", "label", "selector", "id"),
    "tag": (),
    "x": ("left", "x0", "x1", "xmin"),
    "y": ("top", "y0", "y1", "ymin"),
    "width": ("w",),
    "height": ("h",),
    "right": ("x2", "xmax", "x1"),
    "bottom": ("y2", "ymax", "y1"),
}


@dataclass(frozen=True)
class Region:
    name: str
    tag: str
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class RegionFile:
    by_stimulus: dict[str, list[Region]]
    """Keyed by `stimulus_key`; the empty key holds the boxes that are on every stimulus."""

    def on(self, stimulus: str) -> list[Region]:
        """The stimulus's boxes. A repeated name gets a number, so that names are keys."""
        regions = self.by_stimulus.get("", []) + self.by_stimulus.get(stimulus_key(stimulus), [])
        if len(regions) > MAX_REGIONS_PER_STIMULUS:
            raise InputError(f"{stimulus} has more than {MAX_REGIONS_PER_STIMULUS:,} regions.")
        repeats: Counter[str] = Counter()
        named: dict[str, Region] = {}
        for region in regions:
            name = region.name
            while name in named:
                repeats[region.name] += 1
                name = f"{region.name} ({repeats[region.name] + 1})"
            named[name] = Region(**{**vars(region), "name": name})
        return list(named.values())


def stimulus_key(stimulus: str) -> str:
    """A stimulus is matched by its file name, in any case, with or without the ending.

    A web page is matched by its whole address. Tobii Studio adds a note to that.
    """
    if address := re.match(r"(?i)https?://(\S+?)/?(#(?![/!])\S*)?( \(.*\))?$", stimulus):
        return redact_text(f"://{address[1]}")[3:].lower()
    path = PurePosixPath(stimulus.replace("\\", "/").lower())
    return path.stem if path.suffix in (*IMAGE_SUFFIXES, ".pdf", ".svg") else path.name


def read_regions(files: Files, location: str) -> RegionFile:
    by_stimulus: dict[str, list[Region]] = {}
    for number, row in enumerate(read_rows(files, location, COLUMNS, ("x", "y")), start=1):
        name, tag = row.cells.get("name", f"region {number}"), row.cells.get("tag", "region")
        region = Region(name, tag.lower(), *box_in(row))
        by_stimulus.setdefault(stimulus_key(row.cells.get("stimulus", "")), []).append(region)
    regions = [region for regions in by_stimulus.values() for region in regions]
    if not regions:
        raise InputError(f"{location} holds no boxes.")
    if all(max(region.width, region.height) <= 1 for region in regions):
        raise InputError(f"The boxes in {location} look like fractions. Give them in pixels.")
    return RegionFile(by_stimulus)


def box_in(row: Row) -> tuple[float, float, float, float]:
    x, y = row.number("x"), row.number("y")
    return x, y, _extent(row, x, "width", "right"), _extent(row, y, "height", "bottom")


def _extent(row: Row, start: float, size: str, end: str) -> float:
    by_end = end in row.cells and size not in row.cells
    extent = row.number(end) - start if by_end else row.number(size)
    if extent <= 0:
        raise row.error(f"the box's {size} is {extent:g}; it must be above 0.")
    return extent
