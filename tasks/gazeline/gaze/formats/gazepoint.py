"""Gazepoint Analysis. `all_gaze` has every sample, and `fixations` the last of each fixation."""

from collections.abc import Iterator

import polars as pl

from gazeline.gaze.export import Export, Viewing, in_ms, mark_lost
from gazeline.gaze.formats.sheet import Layout, Sheet


def read_gazepoint(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    like = Viewing(export.source.stem, unit="fraction", onset_ms=0)
    last_rows, has_samples = [], None
    for block in sheet.blocks():
        rows = export.label(block, like).with_columns(time_ms=in_ms(block["time"], "s"))
        if has_samples is None:
            each_a_fixation = rows.select(pl.struct("viewing", "number").is_unique().all()).item()
            has_samples = {"x", "y"} <= set(rows.columns) and not (
                each_a_fixation and (rows["fixating"] == 1).all()
            )
        last_rows.append(_last_rows(rows.filter(pl.col("fixating") == 1)))
        if has_samples:
            yield mark_lost(rows, pl.col("valid") == 0 if "valid" in rows else pl.lit(False))
    if last_rows:
        ends = _last_rows(pl.concat(last_rows, how="vertical_relaxed"))
        start_ms = in_ms(ends["start"], "s")
        times = {"start_ms": start_ms, "end_ms": start_ms + in_ms(ends["duration"], "s")}
        fixations = ends.with_columns(**times, x="fixation_x", y="fixation_y")
        export.add_events(fixations.with_columns(kind=pl.lit("fixation")))


def read_filtered_gaze(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    """An export of few columns, which lacks those that tell its fixations apart."""
    if "x" not in sheet.places:
        export.note("It lacks BPOGX and BPOGY, so its samples are those of the fixation filter.")
    for block in sheet.blocks():
        rows = block.with_columns(time_ms=in_ms(block["time"], "s"))
        if "x" not in rows:
            rows = rows.with_columns(
                x="fixation_x", y="fixation_y", valid=pl.coalesce(pl.col("^fixating$"), 1)
            )
        lost = pl.any_horizontal(pl.col("^valid$") == 0, pl.lit(False))
        yield export.label(
            mark_lost(rows, lost), Viewing(export.source.stem, unit="fraction", onset_ms=0)
        )


def _last_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """A fixation's place and duration grow with each sample."""
    return rows.unique(["viewing", "number"], keep="last", maintain_order=True)


GAZEPOINT = Layout(
    "gazepoint",
    {
        "time": r"time\d*",
        **{f"{eye}_pupil": f"{eye[0]}pmm {eye[0]}pd" for eye in ("left", "right")},
        "stimulus": "medianame",
        "trial": "mediaid",
        **{axis: f"bpog{axis}" for axis in "xy"},
        "valid": "bpogv",
        **{f"fixation_{axis}": f"fpog{axis}" for axis in "xy"},
        "start": "fpogs",
        "duration": "fpogd",
        "number": "fpogid",
        "fixating": "fpogv",
    },
    ["time fixation_x fixation_y start duration number fixating"],
    read_gazepoint,
)
FEW_COLUMNS = Layout(
    "gazepoint", GAZEPOINT.columns, ["time x y", "time fixation_x fixation_y"], read_filtered_gaze
)
