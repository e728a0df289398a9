"""jsPsych's data as JSON or CSV, with the samples of its WebGazer extension in each trial."""

import io
import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from gazeline.gaze.export import Export, Viewing, mark_lost
from gazeline.gaze.source import Source
from gazeline.inputs.images import IMAGE_SUFFIXES

MAX_BYTES = 2**28
_SAMPLE = dict.fromkeys(("t", "x", "y"), pl.Float64)
_PARTICIPANT = ("participant", "participant_id", "subject", "subject_id", "PROLIFIC_PID")


def is_webgazer(source: Source) -> bool:
    return b"webgazer_data" in source.head


def read_webgazer(export: Export) -> Iterator[pl.DataFrame]:
    """`t` counts from the start of each trial, and gaze from the top left of the window."""
    with export.source.open() as file:
        data = b"".join(file.read(2**24) for _ in range((MAX_BYTES >> 24) + 1))
    if len(data) > MAX_BYTES:
        raise export.error(f"it is over {MAX_BYTES >> 20} MB. Save a file for each participant.")
    try:
        for number, trial in enumerate(_trials(data)):
            points = trial.get("webgazer_data") or []
            rows = pl.DataFrame(json.loads(points) if isinstance(points, str) else points, _SAMPLE)
            if len(rows):
                viewing = export.add_viewing(_viewing(export, trial, number))
                timed = rows.with_columns(time_ms="t", viewing=pl.lit(viewing, pl.UInt32))
                yield mark_lost(timed, pl.lit(False))
    except (
        ValueError,
        TypeError,
        AttributeError,
        RecursionError,
        pl.exceptions.PolarsError,
    ) as error:
        raise export.error(f"it is not data as jsPsych saves it: {str(error)[:200]}") from None


def _trials(data: bytes) -> Any:
    if data.lstrip().startswith((b"[", b"{")):
        found = json.loads(data)
        return found.get("trials", [found]) if isinstance(found, dict) else found
    return pl.read_csv(io.BytesIO(data), infer_schema=False).iter_rows(named=True)


def _viewing(export: Export, trial: dict[str, Any], number: int) -> Viewing:
    """A stimulus may also be markup, which names nothing."""
    participant = next((str(trial[name]) for name in _PARTICIPANT if trial.get(name)), None)
    stimulus = str(trial.get("stimulus"))
    return Viewing(
        participant or export.source.stem,
        participant,
        str(trial.get("trial_index", number)),
        stimulus if stimulus.lower().endswith(IMAGE_SUFFIXES) else None,
        onset_ms=0,
        variables={
            name: str(value)
            for name, value in trial.items()
            if isinstance(value, str | int | float) and not name.startswith("webgazer_")
        },
    )
