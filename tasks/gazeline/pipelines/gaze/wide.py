"""`gazeline.trial_table`."""

import polars as pl
from polars import col

from gazeline.inputs.locations import StrPath
from gazeline.pipelines.gaze.file_rows import TRIAL_KEY
from gazeline.pipelines.gaze.tables import REGION_TRIALS, TRIAL_VARIABLES, TRIALS
from gazeline.store.reading import existing_store, finished_run, latest_run, read_rows


def trial_table(store: StrPath, run_id: str | None = None) -> pl.DataFrame:
    """The table that a mixed model needs: a row for each participant, trial and region.

    Args:
        store: A folder or an `s3://` URL.
        run_id: A run of `gaze`. Without it, the latest.

    Returns:
        A Polars frame of `region_trials`, with `trial` and a column for each trial variable. One
        whose name is taken ends in `_variable`. One that holds only numbers is numeric.

    Raises:
        InputError: There is no such store or run.

    Example:
        >>> gazeline.trial_table("study")["participant", "condition", "dwell_ms"]  # doctest: +SKIP
    """
    opened = existing_store(store)
    run = finished_run(opened, run_id, "gaze") if run_id else latest_run(opened, "gaze")
    names = read_rows(run, TRIALS)[*TRIAL_KEY, "trial"]
    rows = read_rows(run, REGION_TRIALS).join(names, TRIAL_KEY, "left", maintain_order="left")
    rows = rows.with_columns(participant=pl.coalesce("participant", "recording_id"))
    name = (
        pl.when(col("name").is_in(rows.columns)).then(col("name") + "_variable").otherwise("name")
    )
    variables = read_rows(run, TRIAL_VARIABLES).with_columns(name=name)
    if variables.is_empty():
        return rows
    wide = variables.pivot("name", index=TRIAL_KEY, values="value")
    numbers = (own.cast(pl.Float64, strict=False) for own in wide.drop(TRIAL_KEY))
    wide = wide.with_columns(own for own in numbers if own.count() == wide[own.name].count())
    return rows.join(wide, TRIAL_KEY, "left", maintain_order="left")
