"""Read a file of named boxes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.images import IMAGE_SUFFIXES
from gazeline.inputs.sheets import NoHeaderError, Row, read_rows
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
    "shape": (),
    "points": ("vertices", "polygon"),
    "from_ms": ("start_ms", "onset_ms"),
    "to_ms": ("end_ms", "offset_ms"),
}
SHAPES = {
    "box": "box",
    "rect": "box",
    "rectangle": "box",
    "ellipse": "ellipse",
    "circle": "ellipse",
}
SHAPES |= {"polygon": "polygon", "freehand": "polygon"}
MOST_CORNERS = 1000


@dataclass(frozen=True)
class Region:
    name: str
    tag: str
    x: float
    y: float
    width: float
    height: float
    shape: str = "box"
    """Or `ellipse` or `polygon`, which the box then lies around."""
    points: tuple[float, ...] = ()
    """A polygon's corners: x, y, x, y and so on."""
    from_ms: float | None = None
    to_ms: float | None = None
    """When it holds, counted from a trial's onset."""

    @property
    def is_timed(self) -> bool:
        return self.from_ms is not None or self.to_ms is not None

    @classmethod
    def polygon(cls, name: str, tag: str, points: Sequence[float]) -> Region:
        across, down = points[::2], points[1::2]
        x, y = min(across), min(down)
        return cls(name, tag, x, y, max(across) - x, max(down) - y, "polygon", tuple(points))


@dataclass(frozen=True)
class RegionFile:
    by_stimulus: dict[str, list[Region]]
    """Keyed by `stimulus_key`; the empty key holds the boxes that are on every stimulus."""

    def on(self, stimulus: str) -> list[Region]:
        """The stimulus's boxes. A repeated name gets a number, so that names are keys.

        Boxes that hold for a time keep theirs: together they are one region that moves.
        """
        regions = self.by_stimulus.get("", []) + self.by_stimulus.get(stimulus_key(stimulus), [])
        if len(regions) > MAX_REGIONS_PER_STIMULUS:
            raise InputError(f"{stimulus} has more than {MAX_REGIONS_PER_STIMULUS:,} regions.")
        repeats: Counter[str] = Counter()
        timed = [region for region in regions if region.is_timed]
        named: dict[str, Region] = {}
        for region in (region for region in regions if not region.is_timed):
            name = region.name
            while name in named:
                repeats[region.name] += 1
                name = f"{region.name} ({repeats[region.name] + 1})"
            named[name] = Region(**{**vars(region), "name": name})
        return [*named.values(), *timed]


def stimulus_key(stimulus: str) -> str:
    """A stimulus is matched by its file name, in any case, with or without the ending.

    A web page is matched by its whole address. Tobii Studio adds a note to that.
    """
    if address := re.match(r"(?i)https?://(\S+?)/?(#(?![/!])\S*)?( \(.*\))?$", stimulus):
        return redact_text(f"://{address[1]}")[3:].lower()
    path = PurePosixPath(stimulus.replace("\\", "/").lower())
    return path.stem if path.suffix in (*IMAGE_SUFFIXES, ".pdf", ".svg") else path.name


def read_regions(files: Files, location: str, only_boxes: bool = True) -> RegionFile:
    """Other shapes, and times, are for measured gaze."""
    by_stimulus: dict[str, list[Region]] = {}
    for number, row in enumerate(_rows(files, location), start=1):
        region = _region_in(row, row.cells.get("name", f"region {number}"))
        if only_boxes and (region.shape != "box" or region.is_timed):
            raise row.error("only `gaze` takes polygons, ellipses and times.")
        by_stimulus.setdefault(stimulus_key(row.cells.get("stimulus", "")), []).append(region)
    regions = [region for regions in by_stimulus.values() for region in regions]
    if not regions:
        raise InputError(f"{location} holds no boxes.")
    if all(max(region.width, region.height) <= 1 for region in regions):
        raise InputError(f"The boxes in {location} look like fractions. Give them in pixels.")
    return RegionFile(by_stimulus)


def _rows(files: Files, location: str) -> Iterator[Row]:
    try:
        yield from read_rows(files, location, COLUMNS, ("x", "y"))
    except NoHeaderError as error:
        try:
            yield from read_rows(files, location, COLUMNS, ("points",))
        except NoHeaderError:
            raise error from None


def _region_in(row: Row, name: str) -> Region:
    tag, given = row.cells.get("tag", "region").lower(), row.cells.get("shape", "box")
    shape = "polygon" if "points" in row.cells else SHAPES.get(given.lower())
    if shape is None:
        raise row.error(f"the shape {given!r} is none of box, ellipse and polygon.")
    if shape == "polygon":
        points = [float(own) for own in re.findall(r"-?\d+(?:\.\d+)?", row.cells.get("points", ""))]
        if len(points) % 2 or not 3 <= len(points) / 2 <= MOST_CORNERS:
            raise row.error(f"`points` needs 3 to {MOST_CORNERS:,} corners, as in 0,0 90,0 45,60.")
        region = Region.polygon(name, tag, points)
    else:
        region = Region(name, tag, *box_in(row), shape)
    start, end = (row.number(own) if own in row.cells else None for own in ("from_ms", "to_ms"))
    if end is not None and end <= (start or 0):
        raise row.error("to_ms must come after from_ms.")
    return replace(region, from_ms=start, to_ms=end)


def box_in(row: Row) -> tuple[float, float, float, float]:
    x, y = row.number("x"), row.number("y")
    return x, y, _extent(row, x, "width", "right"), _extent(row, y, "height", "bottom")


def _extent(row: Row, start: float, size: str, end: str) -> float:
    """Beside both corners, a width and a height may be the picture's, as Roboflow has it."""
    by_end = end in row.cells
    extent = row.number(end) - start if by_end else row.number(size)
    if extent <= 0:
        raise row.error(f"the box's {size} is {extent:g}; it must be above 0.")
    return extent
