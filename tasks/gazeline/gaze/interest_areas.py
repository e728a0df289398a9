"""EyeLink's interest areas: `!V IAREA` messages, and the `.ias` files that they may name."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from gazeline.errors import InputError
from gazeline.gaze.source import Source
from gazeline.regions.files import Region

MESSAGE = "!V IAREA "
_NUMBER = r"-?\d+(?:\.\d+)?"
_AREA = re.compile(
    rf"(?:({_NUMBER})\s+)?(?:({_NUMBER})\s+)?(?:(RECTANGLE|ELLIPSE)\s+(\S+)((?:\s+{_NUMBER}){{4}})"
    rf"|(FREEHAND)\s+(\S+)((?:\s+{_NUMBER}\s*,\s*{_NUMBER}){{3,1000}}))(?:\s+(.*))?"
)


def interest_areas(messages: list[tuple[float, str]], source: Source) -> Iterator[Region]:
    """In the screen's pixels. Any times are on the tracker's clock."""
    for time_ms, text in messages:
        if text.startswith(f"{MESSAGE}FILE"):
            yield from read_ias(_beside(source, text.split(None, 3)[-1]), time_ms)
        elif text.startswith(MESSAGE):
            yield _area(text.removeprefix(MESSAGE).strip(), time_ms, source)


def read_ias(source: Source, time_ms: float = 0) -> Iterator[Region]:
    for line in map(str.strip, source.files.read_text(source.location).splitlines()):
        if line and not line.startswith(("#", ";")):
            yield _area(line, time_ms, source)


def _beside(source: Source, path: str) -> Source:
    """Where the message says, or else in a folder `aoi`, as Experiment Builder hands it over."""
    folder, path = posixpath.dirname(source.location), path.replace("\\", "/")
    scheme, _, rest = folder.rpartition("://")
    for relative in (path, f"aoi/{posixpath.basename(path)}", posixpath.basename(path)):
        location = f"{scheme}://" * bool(scheme) + posixpath.normpath(f"{rest}/{relative}")
        if location.lower().endswith(".ias") and source.files.exists(location):
            return Source(source.files, location)
    raise InputError(f"{source.location} names the interest areas {path}, which are not there.")


def _area(line: str, time_ms: float, source: Source) -> Region:
    """Two numbers in front are its start and end, as offsets back from the message's time."""
    found = _AREA.fullmatch(line)
    if not found or (found[1] and not found[2]):
        raise InputError(f"{source.location} has an interest area that cannot be read: {line[:80]}")
    number, values = found[4] or found[7], [*map(float, re.findall(_NUMBER, found[5] or found[8]))]
    name = f"{number} {found[9]}" if found[9] else number
    if found[6]:
        area = Region.polygon(name, "region", values)
    else:
        (left, right), (top, bottom) = sorted(values[::2]), sorted(values[1::2])
        shape = "ellipse" if found[3] == "ELLIPSE" else "box"
        area = Region(name, "region", left, top, right - left, bottom - top, shape)
    if found[2]:
        return replace(area, from_ms=time_ms - float(found[1]), to_ms=time_ms - float(found[2]))
    return area
