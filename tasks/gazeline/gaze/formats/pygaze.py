"""PyGaze's log of an EyeTribe. A message's line has `MSG`, a date, the time and its text."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl
from polars import col

from gazeline.gaze.export import Export, Viewing, is_placeholder, mark_lost
from gazeline.gaze.formats.sheet import Layout, Sheet

TRACKING_GAZE = 1  # a bit of `state`


def read_eyetribe(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    """`start_trial` and `stop_trial` divide it. Trials that have no name are counted."""
    trial, started = None, 0
    for block in replace(sheet, places={**sheet.places, "message_time": 2, "message": 3}).blocks():
        is_message = col("date") == "MSG"
        starts = is_message & col("message").str.starts_with("start_trial")
        name = col("message").str.strip_prefix("start_trial").str.strip_chars().replace("", None)
        number = (starts.cum_sum() + started).cast(pl.String)
        stops = is_message & col("message").str.starts_with("stop_trial")
        marks = pl.when(starts).then(pl.coalesce(name, number)).when(stops).then(pl.lit(""))
        rows = block.with_columns(trial=marks.forward_fill().fill_null(pl.lit(trial, pl.String)))
        trial, started = rows["trial"][-1], started + rows.select(starts.sum()).item()
        rows = rows.filter(~is_message).with_columns(col("trial").replace("", None))
        lost = is_placeholder() | (col("state").cast(pl.Int64) & TRACKING_GAZE == 0)
        timed = mark_lost(rows, lost).with_columns(
            time_ms=col("time").cast(pl.Float64, strict=False)
        )
        yield export.label(timed, Viewing(export.source.stem))


EYETRIBE = Layout(
    "pygaze_eyetribe",
    {"date": "timestamp", "time": "time", "state": "state", "pupil": "psize"}
    | {axis: f"avg{axis} raw{axis}" for axis in "xy"},
    ["date time state x y"],
    read_eyetribe,
    texts=("date", "time", "message"),
)
