"""A Tobii tracker's samples as other programs save them: its SDKs, Titta, E-Prime and iMotions."""

from collections.abc import Iterator

import polars as pl
from polars import col

from gazeline.gaze.export import Export, Unit, Viewing, mark_lost, merge_eyes
from gazeline.gaze.formats.sheet import Layout, Sheet
from gazeline.gaze.options import TimeUnit

EYES = ("left", "right")
GOOD_CODES = (0.0, 1.0, 2.0)
"""With 2 the tracker has found one eye, and cannot tell which. With 3 and 4 it has not."""
_GAZE = ["time left_x left_y", "time right_x right_y"]


def _samples(
    export: Export, rows: pl.DataFrame, unit: Unit, clock: TimeUnit, good: tuple[float, ...]
) -> pl.DataFrame:
    for eye in EYES:
        if {f"{eye}_x", f"{eye}_validity"} <= set(rows.columns):
            rows = mark_lost(rows, ~col(f"{eye}_validity").is_in(good), f"{eye}_")
    timed = merge_eyes(rows).with_columns(time_ms=export.to_ms(rows["time"], clock))
    return export.label(timed, Viewing(export.source.stem, unit=unit))


def read_pro_sdk(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    """A point has a column for each axis, or one with both, as Python prints a tuple."""
    for rows in sheet.blocks():
        both = (
            col(f"{eye}_point")
            .str.extract(pattern)
            .cast(pl.Float64, strict=False)
            .alias(f"{eye}_{axis}")
            for eye in EYES
            for axis, pattern in (("x", r"([^\s(\[,]+),"), ("y", r",\s*([^\s)\]]+)"))
            if f"{eye}_point" in rows
        )
        yield _samples(export, rows.with_columns(both), "fraction", "us", (1.0,))


def read_analytics_sdk(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    for rows in sheet.blocks():
        yield _samples(export, rows, "fraction", "us", GOOD_CODES)


def read_eprime(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    for rows in sheet.blocks():
        yield _samples(export, rows, "fraction", "ms", GOOD_CODES)


def read_imotions(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    """The rows of other sensors are empty, or repeat the last gaze."""
    for block in sheet.blocks():
        rows = block.filter(pl.any_horizontal(col("^(left|right)_x$").is_not_null()))
        if "source" in rows and rows["source"].str.contains("[A-Za-z]").any():
            rows = rows.filter(col("source").str.contains(r"(^|\|)ET(\||$)"))
        yield _samples(export, rows, "px", "ms", GOOD_CODES)


def _for_each_eye(**patterns: str) -> dict[str, str]:
    """`{eye}` is the word for it, and `{e}` its letter."""
    return {
        f"{eye}_{role}": pattern.format(eye=eye, e=eye[0])
        for eye in EYES
        for role, pattern in patterns.items()
    }


_ON_DISPLAY = "{eye}gazepointondisplayarea"
PRO_SDK = Layout(
    "tobii_sdk",
    {"time": "devicetimestamp systemtimestamp"}
    | _for_each_eye(
        point=_ON_DISPLAY,
        x=f"{_ON_DISPLAY}x",
        y=f"{_ON_DISPLAY}y",
        validity="{eye}gazepointvalidity",
        pupil="{eye}pupildiameter",
    ),
    [*_GAZE, "time left_point", "time right_point"],
    read_pro_sdk,
    texts=("left_point", "right_point"),
)
ANALYTICS_SDK = Layout(
    "tobii_analytics_sdk",
    {"time": "time"}
    | _for_each_eye(
        x="{e}gazepos2dx", y="{e}gazepos2dy", validity="{e}validity", pupil="{e}pupildm"
    ),
    _GAZE,
    read_analytics_sdk,
)
EPRIME = Layout(
    "eprime",
    {"time": "tettime", "participant": "subject", "trial": "trialid", "stimulus": "stimulus image"}
    | _for_each_eye(
        x="xgazepos{eye}eye",
        y="ygazepos{eye}eye",
        validity="validity{eye}eye",
        pupil="diameterpupil{eye}eye",
    ),
    _GAZE,
    read_eprime,
    has_variables=True,
)
IMOTIONS = Layout(
    "imotions",
    {"time": "(et)?timesignal", "participant": "name", "source": "eventsource"}
    | {"stimulus": "stimulusname sourcestimuliname"}
    | _for_each_eye(
        x="(et)?gaze{eye}x",
        y="(et)?gaze{eye}y",
        validity="(et)?validity{eye}",
        pupil="(et)?pupil{eye}",
    ),
    _GAZE,
    read_imotions,
    texts=("source",),
)
