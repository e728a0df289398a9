"""What a gaze run has excluded, left out or assumed, in words."""

from collections.abc import Iterable

import polars as pl
from polars import col

from gazeline.pipelines.gaze.tables import RECORDINGS, STIMULI, TRIALS
from gazeline.store.reading import read_chunks, read_rows
from gazeline.store.run import Run
from gazeline.terminal import counted

REASONS = {
    "loss": "too many samples are lost",
    "precision": "the gaze is too noisy",
    "no_message": "a message that bounds the time window is missing",
}
MOST_NAMED = 5


def recordings_of(run: Run) -> pl.DataFrame:
    """Rows of `recordings`, with how many trials are excluded and the `reason` in words."""
    columns = ["recording_id", "excluded"]
    chunks = (chunk.drop_nulls() for chunk in read_chunks(run, TRIALS, columns))
    reason = col("excluded").replace(REASONS).unique(maintain_order=True).str.join(", or ")
    excluded = pl.concat([TRIALS.empty()[columns], *chunks]).group_by("recording_id")
    return (
        read_rows(run, RECORDINGS)
        .join(
            excluded.agg(trials_excluded=pl.len(), reason=reason),
            "recording_id",
            "left",
            maintain_order="left",
        )
        .with_columns(col("trials_excluded").fill_null(0))
    )


def warnings(run: Run) -> list[str]:
    recordings, stimuli, lines = recordings_of(run), read_rows(run, STIMULI), []
    for own in recordings.drop_nulls("reason").partition_by("reason"):
        whole = own.filter(col("trials_excluded") == col("trials"))
        line = f"Excluded because {own['reason'][0]}: {own['trials_excluded'].sum():,} of "
        line += counted(int(recordings["trials"].sum()), "trial")
        if len(whole):
            names = _some(f"{name} in {file}" for name, file in whole["recording", "file"].rows())
            line += f", and with them {counted(len(whole), 'whole recording')}: {names}"
        lines.append(f"{line}.")
    if "ok" in stimuli["status"] and len(missing := stimuli.filter(status="no_picture")):
        count = counted(len(missing), "stimulus", "stimuli")
        lines.append(f"No picture was found for {count}: {_some(missing['stimulus'])}.")
    if off := int(stimuli["fixations_off_image"].sum()):
        lines.append(f"Left out because they lie off the picture: {counted(off, 'fixation')}.")
    return lines + notes_in_words(recordings["file", "notes"], "recordings")


def notes_in_words(rows: pl.DataFrame, table: str) -> list[str]:
    """From a column of names and one of `notes`. Each note is told once."""
    notes = rows.explode("notes", empty_as_null=False).unique(maintain_order=True)
    told = notes.group_by("notes", maintain_order=True).agg(rows.columns[0])
    lines = [
        f"{first}{f' and {counted(len(others), "other")}' if others else ''}: {note}"
        for note, (first, *others) in told.head(MOST_NAMED).rows()
    ]
    more = f"And {counted(len(told) - MOST_NAMED, 'further note')} in the table `{table}`."
    return lines + [more] * (len(told) > MOST_NAMED)


def alerts(run: Run) -> list[str]:
    count = int(recordings_of(run)["trials_excluded"].sum())
    return [counted(count, "excluded trial")] * bool(count)


def _some(names: Iterable[str]) -> str:
    all_names = list(names)
    return ", ".join(all_names[:MOST_NAMED]) + " and more" * (len(all_names) > MOST_NAMED)
