"""EyeLink Data Viewer's fixation and sample reports. Their columns are the user's choice."""

from collections.abc import Iterator

import polars as pl

from gazeline.gaze.export import Export, Viewing, in_ms, merge_eyes
from gazeline.gaze.formats.fixation_list import add_fixations
from gazeline.gaze.formats.sheet import Layout, Sheet

_LABELS = {
    "participant": "recordingsessionlabel",
    "trial": "trialindex triallabel",
    "stimulus": "stimulus image(file|name)? picture pagename",
}


def read_fixations(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    add_fixations(export, sheet, Viewing(export.source.stem, onset_ms=0), "ms")
    yield from ()


def read_samples(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    for rows in sheet.blocks():
        timed = merge_eyes(rows).with_columns(time_ms=in_ms(rows["time"], "ms"))
        yield export.label(timed, Viewing(export.source.stem))


_FIXATION = {role: f"currentfix{role}" for role in ("x", "y", "start", "end", "duration")}
_FIXATION |= {"order": "currentfixindex"}
FIXATION_REPORT = Layout(
    "eyelink_fixation_report", _LABELS | _FIXATION, ["x y"], read_fixations, has_variables=True
)
_GAZE = {f"{eye}_{axis}": f"{eye}gaze{axis}" for eye in ("left", "right") for axis in "xy"}
SAMPLE_REPORT = Layout(
    "eyelink_sample_report",
    {**_LABELS, "time": "timestamp", **_GAZE}
    | {f"{eye}_pupil": f"{eye}pupilsize" for eye in ("left", "right")},
    ["participant time left_x left_y", "participant time right_x right_y"],
    read_samples,
    has_variables=True,
)
