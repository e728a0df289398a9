"""What all exports with one row per fixation share."""

from dataclasses import replace
from typing import Any

import polars as pl

from gazeline.gaze.export import LABELS, MAX_EVENTS, Export, Viewing, in_ms, mark_lost
from gazeline.gaze.formats.sheet import Sheet
from gazeline.gaze.options import TimeUnit

FIRST_FIXATION_WITHIN_MS = 2000
"""Where most trials have one this early, the times count from each stimulus's onset."""


def all_rows(export: Export, sheet: Sheet) -> pl.DataFrame:
    blocks, count = [], 0
    for block in sheet.blocks():
        blocks.append(block)
        if (count := count + len(block)) > MAX_EVENTS:
            raise export.error(f"it has more than {MAX_EVENTS:,} fixations. Split it.")
    if not blocks:
        raise export.error("it has a header, but no rows.")
    return pl.concat(blocks, how="vertical_relaxed")


def add_fixations(export: Export, sheet: Sheet, like: Viewing, unit: TimeUnit) -> None:
    rows = all_rows(export, sheet)
    roles = [role for role in ("start", "end", "duration") if role in rows]
    times = [in_ms(rows[role], unit).alias(f"{role}_ms") for role in roles]
    keep_fixations(export, rows.with_columns(times), like)


def keep_fixations(export: Export, rows: pl.DataFrame, like: Viewing) -> None:
    """Rows have `x`, `y` and any of `LABELS`, `order`, `start_ms`, `end_ms` and `duration_ms`."""
    known, orders = len(export.viewings), {"order", "start_ms", "duration_ms"} & set(rows.columns)
    like = replace(like, ordered=any(rows[order].null_count() < len(rows) for order in orders))
    rows = export.label(_in_order(mark_lost(rows, pl.lit(False))), like)
    start, end, duration = pl.col("start_ms"), pl.col("end_ms"), pl.col("duration_ms")
    if "duration_ms" in rows and "start_ms" not in rows:
        if "end_ms" not in rows:
            export.note("It has no start times, so fixations are taken to follow without a gap.")
            rows = rows.with_columns(end_ms=duration.cum_sum().over("viewing"))
        rows = rows.with_columns(start_ms=end - duration)
    elif "duration_ms" in rows and "end_ms" not in rows:
        rows = rows.with_columns(end_ms=start + duration)
    if "start_ms" in rows:
        earliest: Any = rows.group_by("viewing").agg(start.min())["start_ms"].median()
        if earliest is not None and earliest < FIRST_FIXATION_WITHIN_MS:
            for viewing in export.viewings[known:]:
                viewing.onset_ms = 0
    export.add_events(rows.with_columns(kind=pl.lit("fixation")))


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `repeat`, which tells apart trials that have the same labels, and sort within each."""
    labels = [name for name in LABELS if name in rows]
    rows = rows.with_columns(group=pl.int_range(pl.len()).min().over(labels) if labels else 0)
    by = next(
        (role for role in ("order", "start_ms") if role in rows and not rows[role].has_nulls()),
        None,
    )
    if by is None:
        return rows.with_columns(repeat=0).sort("group", maintain_order=True)
    steps = ["group", *(["eye"] if "eye" in rows else [])]
    goes_back = (pl.col(by).diff() < 0).fill_null(False)
    shuffled = rows.select(goes_back.over(steps).mean()).item() > 0.4
    repeat = pl.lit(0) if shuffled else goes_back.cum_sum().over(steps)
    return rows.with_columns(repeat=repeat).sort("group", "repeat", by, maintain_order=True)
