"""The looks at each region, bin by bin through each trial."""

import polars as pl
from polars import col

from gazeline.errors import InputError
from gazeline.pipelines.gaze.file_rows import TRIAL_KEY

MOST_ROWS = 10_000_000  # for one stimulus


def looks_by_bin(
    hits: pl.DataFrame, looks: pl.DataFrame, by_trial: pl.DataFrame, bin_ms: int, from_ms: float
) -> pl.DataFrame:
    """`by_trial` has each trial's regions. A trial lasts until its last fixation ends."""
    if looks["dwell_ms"].count() < looks["fixation"].count():
        raise InputError("Time bins need fixations with times, and some here have none.")
    end, start = col("dwell_from_ms") + col("dwell_ms"), from_ms + col("bin") * bin_ms

    def bins(first: pl.Expr, last: pl.Expr) -> pl.Expr:
        ends = ((first - from_ms) // bin_ms, ((last - from_ms) / bin_ms).ceil())
        return pl.int_ranges(*(own.cast(pl.Int64) for own in ends)).alias("bin")

    lengths = looks.group_by(TRIAL_KEY).agg(end_ms=end.max()).drop_nulls()
    rows = by_trial[*TRIAL_KEY, "participant", "region"].join(
        lengths, TRIAL_KEY, maintain_order="left"
    )
    if (rows["end_ms"] - from_ms).sum() / bin_ms > MOST_ROWS:
        raise InputError(
            f"It would have over {MOST_ROWS:,} time bins. Raise `bin_ms`, or set `to_s`."
        )
    overlap = pl.min_horizontal(end, start + bin_ms) - pl.max_horizontal("dwell_from_ms", start)
    looked = (
        hits.select(
            *TRIAL_KEY, "region", "dwell_from_ms", "dwell_ms", bins(col("dwell_from_ms"), end)
        )
        .explode("bin", empty_as_null=False)
        .group_by(*TRIAL_KEY, "region", "bin")
        .agg(dwell_ms=overlap.sum())
    )
    return (
        rows.with_columns(bins(pl.lit(from_ms), col("end_ms")))
        .explode("bin", empty_as_null=False)
        .join(looked, [*TRIAL_KEY, "region", "bin"], "left", maintain_order="left")
        .with_columns(col("dwell_ms").fill_null(0), bin_start_ms=start)
        .with_columns(
            share=(col("dwell_ms") / (col("end_ms") - start).clip(upper_bound=bin_ms)).clip(0, 1)
        )
    )
