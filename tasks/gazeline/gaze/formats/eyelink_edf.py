"""EyeLink's binary files, through eyelinkio. It leaves out the time between recordings."""

import shutil
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gazeline.gaze.export import Export, merge_eyes
from gazeline.gaze.formats.eyelink_asc import Trials
from gazeline.gaze.source import Source

_FIELDS = {"xpos": "x", "ypos": "y", "ps": "pupil"}
_PLACES = {"fixations": ("axp", "ayp"), "saccades": ("sxp", "syp", "exp", "eyp"), "blinks": ()}


def is_edf(source: Source) -> bool:
    return source.head.startswith(b"SR_RESEARCH")


def read_edf(export: Export) -> Iterator[pl.DataFrame]:
    edf, trials = _loaded(export), Trials(export)
    columns = {
        f"{field.partition('_')[2] or 'left'}_{_FIELDS[field.partition('_')[0]]}": values
        for field, values in zip(edf["info"]["sample_fields"], edf["samples"], strict=True)
        if field.partition("_")[0] in _FIELDS
    }
    time_ms = (edf["times"] * 1000).round(6)
    viewing, done = np.zeros(len(time_ms), np.uint32), 0
    for seconds, text in (*edf["discrete"]["messages"].tolist(), (np.inf, b"")):
        if (upto := int(time_ms.searchsorted(seconds * 1000 - 1e-6))) > done:
            viewing[done:upto], done = trials.current(), upto
        if text.strip():
            trials.read(f"MSG {seconds * 1000:.3f} {text.decode(errors='replace')}")
    for kind, places in _PLACES.items():
        if len(events := edf["discrete"].get(kind, ())) and len(time_ms):
            rows = pl.DataFrame(
                {"start_ms": events["stime"] * 1000, "end_ms": events["etime"] * 1000}
                | dict(
                    zip(("x", "y", "end_x", "end_y"), (events[own] for own in places), strict=False)
                )
            )
            at = time_ms.searchsorted(rows["start_ms"].to_numpy() - 1e-6).clip(max=len(time_ms) - 1)
            eye = np.where(events["eye"] == 0, "left", "right")
            export.add_events(
                rows.with_columns(kind=pl.lit(kind[:-1]), viewing=viewing[at], eye=eye)
            )
    yield merge_eyes(
        pl.DataFrame(columns | {"time_ms": time_ms, "viewing": viewing}, nan_to_null=True)
    )


def _loaded(export: Export) -> Any:
    if not find_spec("eyelinkio"):
        raise export.error(
            "it is a binary EDF file. Convert it with SR Research's edf2asc, or in a checkout: "
            "pip install '.[edf]'"
        )
    from eyelinkio import read_edf

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "recording.edf")
        with export.source.open() as file, path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        try:
            return read_edf(path)
        except Exception as error:  # It raises whatever a damaged file leads to.
            raise export.error(
                f"eyelinkio cannot read it ({error}). Try SR Research's edf2asc."
            ) from None
