"""Any table of samples or fixations, by the usual column names or by the user's mapping."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from gazeline.gaze.checks import check_durations
from gazeline.gaze.export import Export, Viewing, in_ms, is_placeholder, mark_lost, merge_eyes
from gazeline.gaze.formats import units
from gazeline.gaze.formats.fixation_list import all_rows, keep_fixations
from gazeline.gaze.formats.sheet import Layout, Sheet
from gazeline.gaze.formats.units import PLACE_SUFFIX, TIME_SUFFIX
from gazeline.gaze.formats.validity import VALIDITY, invalid_rows
from gazeline.gaze.options import TimeUnit

FIXATIONS_FROM_MS = 150  # between rows
_OF = "(gaze|eye|por|fix|fixation)?(point|pos|position)?"
_COLUMNS = {
    "recording": "recording(id|name)? session(id|name)?",
    "participant": "participant(id|name|nr)? (subject|subj|sub)(id|name|nr)? "
    "p(p|t)?(id|nr) viewer observer user(id)?",
    "trial": "trial(id|index|nr|no|number|name)?",
    "stimulus": "(stimulus|stim)(id|name|file)? image(id|name|file)? picture media(name)? url page",
    "time": f"(time|timestamp|t){TIME_SUFFIX} "
    f"(sample|gaze|tracker|device)time(stamp)?{TIME_SUFFIX}",
    "start": f"startt (fix|fixation)?(start|onset|begin)(time|timestamp)?{TIME_SUFFIX}",
    "end": f"endt (fix|fixation)?(end|offset|stop)(time|timestamp)?{TIME_SUFFIX}",
    "duration": f"(fix|fixation)?(duration|dur){TIME_SUFFIX}",
    "order": "order (fix|fixation)(index|id|nr|no|number|order)?",
    **{
        axis: f"{axis}{PLACE_SUFFIX} {_OF}{axis}(pos|position|coord|coordinate|gaze)?{PLACE_SUFFIX}"
        for axis in "xy"
    },
    **{
        f"{eye}_{axis}": f"({side}{_OF}{axis}|{_OF}{side}{axis}|{_OF}{axis}{side}){PLACE_SUFFIX}"
        for eye, side in (("left", "(left|l)"), ("right", "(right|r)"))
        for axis in "xy"
    },
    "kind": "kind (event|eyemovement)?(type|label) event",
    "valid": "valid isvalid validity(code)?",
    **{f"{eye}_valid": f"({eye}valid(ity)?|valid(ity)?{eye})" for eye in ("left", "right")},
    "pupil": "pupil(size|diameter|area)?(mm)?",
    **{
        f"{eye}_pupil": f"({eye}pupil(size|diameter)?|pupil(size|diameter)?{eye})(mm)?"
        for eye in ("left", "right")
    },
    **{f"scroll_{axis}": f"scroll(offset)?{axis}(px)?" for axis in "xy"},
}
ROLES = tuple(_COLUMNS)


def read_plain(export: Export, sheet: Sheet, like: Viewing | None = None) -> Iterator[pl.DataFrame]:
    first = next(sheet.blocks(), None)
    if first is None:
        raise export.error("it has a header, but no rows.")
    title = sheet.title(next(role for role in ("x", "left_x", "right_x") if role in first))
    holds_samples = _holds_samples(export, sheet, first)
    invalid = invalid_rows(export, first)
    unit = units.place_unit(export, title, _gaze(export, first, invalid, holds_samples))
    like = replace(like or Viewing(export.source.stem), unit=unit)

    def placed(rows: pl.DataFrame) -> pl.DataFrame:
        rows = units.from_the_top_left(export, _gaze(export, rows, invalid, holds_samples), unit)
        if "scroll_x" in rows or "scroll_y" in rows:
            left, top = (-pl.coalesce(pl.col(f"^scroll_{axis}$"), 0.0) for axis in "xy")
            return rows.with_columns(left=left, top=top, scroll=-top)
        return rows

    if not holds_samples:
        keep_fixations(export, placed(_with_fixation_times(export, sheet)), like)
        return
    clock, time_unit = _clock(first["time"])
    steps = clock.diff().abs()
    time_unit = time_unit or units.time_unit(
        export, sheet.title("time"), steps, units.SAMPLE_INTERVAL_MS
    )
    for rows in sheet.blocks():
        time_ms = export.to_ms(_clock(rows["time"])[0], time_unit)
        yield export.label(placed(rows.with_columns(time_ms=time_ms)), like)


def _gaze(
    export: Export, rows: pl.DataFrame, invalid: dict[str, pl.Expr], are_samples: bool
) -> pl.DataFrame:
    """Single eyes come first: a file's own mean of the two may have a lost eye's 0 in it."""
    never = pl.lit(False)
    for prefix in ("left_", "right_", ""):
        if {f"{prefix}x", f"{prefix}y"} <= set(rows.columns):
            stated = pl.any_horizontal(
                pl.col(f"{prefix}x", f"{prefix}y").is_in(export.options.lost)
            )
            rows = mark_lost(rows, stated | invalid.get(f"{prefix}valid", never), prefix)
    if {"left_x", "left_y", "right_x", "right_y"} <= set(rows.columns) or "x" not in rows:
        rows = merge_eyes(rows)
    elif {"left_valid", "right_valid"} <= invalid.keys():
        rows = mark_lost(rows, invalid["left_valid"] & invalid["right_valid"])
    return mark_lost(rows, is_placeholder(zero_too=are_samples) | invalid.get("valid", never))


def _holds_samples(export: Export, sheet: Sheet, rows: pl.DataFrame) -> bool:
    if export.options.rows == "samples" and "time" not in rows:
        raise export.error("samples need a column of times. Name it in `columns`.")
    if export.options.rows or "time" not in rows:
        return export.options.rows == "samples"
    # Samples may carry their fixation's number or duration, but then it seldom changes.
    for role in {"order", "duration", "end"} & set(rows.columns):
        if rows[role].ne_missing(rows[role].shift()).sum() > 0.5 * len(rows):
            return False
    clock, unit = _clock(rows["time"])
    unit = unit or units.time_unit_in(sheet.title("time")) or export.options.time_unit
    step_ms: Any = in_ms(clock, unit).diff().median() if unit else None
    if step_ms and step_ms >= FIXATIONS_FROM_MS:
        export.note(
            f"Its rows are over {FIXATIONS_FROM_MS} ms apart, so they are read as fixations."
        )
        return False
    return True


def _clock(times: pl.Series) -> tuple[pl.Series, TimeUnit | None]:
    """A column of dates, durations or times of day knows its own unit."""
    if isinstance(times.dtype, pl.Datetime | pl.Duration):
        times = times.dt.cast_time_unit("ns")
    return (times.to_physical(), "ns") if times.dtype.is_temporal() else (times, None)


def _with_fixation_times(export: Export, sheet: Sheet) -> pl.DataFrame:
    rows = all_rows(export, sheet)
    if "kind" in rows:  # A list of events may have saccades and blinks too.
        kinds = rows["kind"].str.to_lowercase()
        is_other = kinds.str.contains("^(sacc|blink|pursuit|smooth|pso|unclassified|undefined)")
        if kinds.str.starts_with("fix").any():
            rows = rows.filter(~is_other.fill_null(False))
    roles = {"start": "start" if "start" in rows else "time", "end": "end", "duration": "duration"}
    for name, role in roles.items():
        if role not in rows or rows[role].null_count() == len(rows):
            continue
        values, unit = _clock(rows[role])
        lengths = values if name == "duration" else values.diff()
        if name != "duration" and roles["start"] in rows and "end" in rows:
            lengths = _clock(rows["end"])[0] - _clock(rows[roles["start"]])[0]
        unit = unit or units.time_unit(export, sheet.title(role), lengths, units.FIXATION_LENGTH_MS)
        in_millis = in_ms(values, unit) if name == "duration" else export.to_ms(values, unit)
        rows = rows.with_columns(in_millis.alias(f"{name}_ms"))
    check_durations(export, rows)
    return rows


_GAZE = ["x y", "left_x left_y", "right_x right_y"]
PLAIN = Layout(
    "table", _COLUMNS, _GAZE, read_plain, texts=("kind", *VALIDITY), strict=True, has_variables=True
)
