"""Tobii Pro Lab and Tobii Studio: the data export, and Studio's older list of fixations."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from gazeline.gaze.export import Export, Shown, Viewing, in_ms, mark_lost, merge_eyes
from gazeline.gaze.formats.fixation_list import add_fixations
from gazeline.gaze.formats.marked import MarkedEvents
from gazeline.gaze.formats.sheet import Layout, Sheet, numbers_in, plain_name
from gazeline.gaze.options import TimeUnit
from gazeline.gaze.screen import Screen

_PX = "(dacspx|adcspx|px)?"
_INVALID = ("invalid", "2", "3", "4")  # Studio's codes from 2 say that the eye is in doubt.
_COLUMNS = {
    "time": "recordingtimestamp(ms|us)? timestamp",
    "fine_time": "eyetrackertimestamp(us)? microsecondtimestamp",
    "sensor": "sensor",
    "participant": "participantname",
    "recording": "recordingname",
    "stimulus": "presentedmedianame medianame stimuliname",
    "element": "presentedstimulusname",
    # Glasses have no screen, and give gaze in the scene video's pixels only.
    **{axis: f"gazepoint{axis}{_PX} gazepoint{axis}mcspx" for axis in "xy"},
    **{f"{eye}_pupil": f"pupil(diameter)?{eye}(mm)?" for eye in ("left", "right")},
    **{
        f"{eye}_{axis}": f"gazepoint({eye}{axis}|{axis}{eye}){_PX}"
        for eye in ("left", "right")
        for axis in "xy"
    },
    **{f"{eye}_validity": f"validity{eye}" for eye in ("left", "right")},
    **{f"media_{axis}": f"presentedmediaposition{axis}{_PX} mediapos{axis}{_PX}" for axis in "xy"},
    **{f"media_{side}": f"presentedmedia{side}{_PX} media{side}" for side in ("width", "height")},
    **{f"client_{axis}": f"clientareaposition{axis}{_PX}" for axis in "xy"},
    **{f"scroll_{axis}": f"viewportposition{axis}{_PX}" for axis in "xy"},
    **{f"on_media_{axis}": f"gazepoint{axis}mcspx mappedgazedatapoint{axis}" for axis in "xy"},
    **{f"fixation_{axis}": f"fixationpoint{axis}{_PX}" for axis in "xy"},
    **{f"fixation_on_media_{a}": f"fixationpoint{a}mcspx mappedfixationpoint{a}" for a in "xy"},
    **{f"screen_{side}": f"recordingresolution{side}(px)?" for side in ("width", "height")},
    "window": f"viewportwidth{_PX}",
    "resolution": "recordingresolution",
    "left_x_mm": "gazepointleftx(dacs|adcs)mm",
    "distance_mm": "eyepos(ition)?leftz(dacs|adcs)mm",
    "kind": "eyemovementtype gazeeventtype",
    "number": "eyemovementtypeindex fixationindex",
    "saccade_number": "saccadeindex",
}


def read_export(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    events = MarkedEvents(export)
    like = _viewing_from_preamble(export, sheet)
    unit: TimeUnit | None = None
    offsets: dict[str, float] = {}
    for block in sheet.blocks():
        rows = _gaze(_only_samples(block))
        if rows.is_empty():
            continue
        unit = unit or _time_unit(sheet, rows["time"])
        if "element" in rows:
            rows = rows.with_columns(stimulus=pl.coalesce(pl.col("^stimulus$"), "element"))
        if "stimulus" in rows:
            rows = rows.with_columns(pl.col("stimulus").replace("No media", None))
        known = len(export.viewings)
        rows = _with_corner(export.label(rows, like))
        for (number,), own in rows.filter(pl.col("viewing") >= known).group_by("viewing"):
            _describe(export.viewings[number], own)
        rows = _with_time(export, rows, unit, offsets)
        if "number" in rows:
            events.add(_marks(rows))
        yield rows
    events.finish()


def read_fixation_list(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    """Its points are already on the stimulus."""
    like = replace(_viewing_from_preamble(export, sheet), shown=Shown())
    add_fixations(export, sheet, like, "ms")
    yield from ()


def _viewing_from_preamble(export: Export, sheet: Sheet) -> Viewing:
    size = numbers_in(sheet.fact("Screen resolution"))
    return Viewing(
        sheet.fact("Recording") or sheet.fact("Recording name") or export.source.stem,
        sheet.fact("Subject") or sheet.fact("Participant"),
        screen=Screen(*size) if len(size) == 2 else None,
    )


def _only_samples(rows: pl.DataFrame) -> pl.DataFrame:
    """Mouse moves and other events have rows among the samples."""
    if "sensor" in rows:
        return rows.filter(pl.col("sensor").str.to_lowercase() == "eye tracker")
    signs = [name for name in ("left_validity", "right_validity", "fine_time") if name in rows]
    return rows.filter(pl.any_horizontal(pl.col(signs[:2]).is_not_null())) if signs else rows


def _gaze(rows: pl.DataFrame) -> pl.DataFrame:
    invalid = {
        eye: pl.col(f"{eye}_validity").str.to_lowercase().is_in(_INVALID)
        for eye in ("left", "right")
        if f"{eye}_validity" in rows
    }
    if "x" in rows and "y" in rows:
        return mark_lost(
            rows, pl.all_horizontal(invalid.values()) if len(invalid) == 2 else pl.lit(False)
        )
    for eye, lost in invalid.items():
        rows = mark_lost(rows, lost, f"{eye}_") if f"{eye}_x" in rows else rows
    return merge_eyes(rows)


def _time_unit(sheet: Sheet, times: pl.Series) -> TimeUnit:
    """Without a unit in the header, Pro Lab may have written either. Only one gives a real rate."""
    name = plain_name(sheet.title("time"))
    step: Any = times.diff().median() or 0
    return "us" if name.endswith("us") or (not name.endswith("ms") and step > 200) else "ms"


def _with_time(
    export: Export, rows: pl.DataFrame, unit: TimeUnit, offsets: dict[str, float]
) -> pl.DataFrame:
    """The recording's clock, with the fractions of a millisecond that the tracker's clock has."""
    rows = rows.with_columns(time_ms=in_ms(rows["time"], unit))
    if unit == "us" or "fine_time" not in rows or rows["fine_time"].has_nulls():
        return rows
    names = pl.Series([viewing.recording for viewing in export.viewings]).gather(rows["viewing"])
    fine = in_ms(rows["fine_time"], "us")
    ahead = pl.DataFrame({"name": names, "by": fine - rows["time_ms"]})
    offsets |= dict(ahead.group_by("name").first().rows()) | offsets
    exact = fine - names.replace_strict(offsets, return_dtype=pl.Float64)
    agrees = ((exact - rows["time_ms"]).abs() < 1000).all()
    return rows.with_columns(time_ms=exact.round(3)) if agrees else rows


def _with_corner(rows: pl.DataFrame) -> pl.DataFrame:
    """Studio gives each point on the page too, and Pro Lab gives the scroll position."""
    corner = {}
    for axis, name in (("x", "left"), ("y", "top")):
        ways = []
        if f"on_media_{axis}" in rows:
            gap = pl.col(axis) - pl.col(f"on_media_{axis}")
            ways.append(gap.forward_fill().over("viewing"))
        if f"scroll_{axis}" in rows and f"client_{axis}" in rows:
            ways.append(pl.col(f"client_{axis}") - pl.col(f"scroll_{axis}"))
        if f"media_{axis}" in rows:
            ways.append(pl.col(f"media_{axis}"))
        if ways:
            corner[name] = pl.coalesce(ways).forward_fill().backward_fill().over("viewing")
    if "scroll_y" in rows and "top" in corner:
        corner["scroll"] = pl.col("scroll_y").forward_fill().backward_fill().over("viewing")
    return rows.with_columns(**corner)


def _describe(viewing: Viewing, rows: pl.DataFrame) -> None:
    first = rows.row(0, named=True)
    size = numbers_in(first.get("resolution")) or [
        first.get(f"screen_{side}") or 0 for side in ("width", "height")
    ]
    if len(size) == 2 and all(size):
        viewing.screen = Screen(*size)
    if first.get("left") is not None:
        # A web page is shown at its own size, in a window that is smaller.
        is_page = "://" in (viewing.stimulus or "") or first.get("scroll_y") is not None
        width, height = (
            None if is_page else first.get(f"media_{side}") for side in ("width", "height")
        )
        viewing.window_px = first.get("window") or (first.get("media_width") if is_page else None)
        viewing.shown = Shown(0, 0, width or None, height or None)
    if {"left_x", "left_x_mm", "distance_mm"} <= first.keys():
        seen = rows.filter(pl.col("left_x_mm") > 20, pl.col("distance_mm") > 0)
        ratio = pl.col("left_x") / pl.col("left_x_mm") * pl.col("distance_mm")
        scale = seen.select(ratio.median()).item()
        viewing.px_per_deg = scale * math.tan(math.radians(1)) if scale else None


def _marks(rows: pl.DataFrame) -> pl.DataFrame:
    kind = pl.col("kind").str.to_lowercase() if "kind" in rows else pl.lit("fixation")
    points = {}
    for axis, edge in (("x", "left"), ("y", "top")):
        ways = [pl.col(f"^fixation_{axis}$")]
        if f"fixation_on_media_{axis}" in rows and edge in rows:
            ways.append(pl.col(f"fixation_on_media_{axis}") + pl.col(edge))
        points[axis] = pl.coalesce(*ways, axis)
    number = pl.coalesce("number", pl.col("^saccade_number$"))
    return rows.with_columns(
        kind=pl.when(kind.is_in(["fixation", "saccade"])).then(kind),
        number=number,
        start_ms="time_ms",
        end_ms=pl.col("time_ms") + pl.col("time_ms").diff().median().fill_null(0),
        **points,
    )


_TEXTS = ("sensor", "element", "kind", "resolution", "left_validity", "right_validity")
_SIGNS = ("sensor", "participant", "left_validity", "right_validity", "kind")
_REQUIRED = [
    f"time {gaze} {sign}" for gaze in ("x y", "left_x left_y", "right_x right_y") for sign in _SIGNS
]
DATA_EXPORT = Layout("tobii", _COLUMNS, _REQUIRED, read_export, _TEXTS)
FIXATION_LIST = Layout(
    "tobii_fixations",
    {
        "order": "fixationindex",
        "start": "timestamp",
        "duration": "fixationduration",
        "stimulus": "stimuliname",
        **{axis: f"mappedfixationpoint{axis}" for axis in "xy"},
    },
    ["start duration x y"],
    read_fixation_list,
)
