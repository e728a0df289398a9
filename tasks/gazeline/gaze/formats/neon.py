"""Pupil Neon as its phone records it: parts of `gaze psN.raw`, each with its `.time` and `worn`."""

import itertools
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from gazeline.gaze.export import Export, Viewing, mark_lost
from gazeline.gaze.source import Source

_NAME = re.compile(r"gaze( ps\d+|_200hz)\.raw")


def is_recording(source: Source) -> bool:
    """It has no header, so its name must tell."""
    return bool(_NAME.fullmatch(source.name))


def read_recording(export: Export) -> Iterator[pl.DataFrame]:
    """Any part stands for all. Gaze is in pixels of the scene video."""
    source = export.source
    like = Viewing(source.location.rsplit("/", 2)[-2])

    def values(name: str, kind: str) -> np.ndarray:
        beside = source.beside(name)
        data = source.files.read(beside.location) if beside else b""
        return np.frombuffer(data, kind, len(data) // np.dtype(kind).itemsize)

    numbered = (f" ps{number}" for number in itertools.count(1))
    parts = itertools.takewhile(lambda part: source.beside(f"gaze{part}.raw"), numbered)
    for part in ["_200hz"] if "200hz" in source.name else parts:
        points, times = values(f"gaze{part}.raw", "(2,)<f4"), values(f"gaze{part}.time", "<i8")
        if len(points) != len(times):
            raise export.error(
                f"gaze{part}.raw has {len(points):,} points, but {len(times):,} times."
            )
        rows = pl.DataFrame(points.astype(np.float64), ["x", "y"], orient="row")
        worn = values(f"worn{part}.raw", "u1")
        lost = pl.lit(pl.Series(worn == 0)) if len(worn) == len(rows) else pl.lit(False)
        rows = mark_lost(rows, lost).with_columns(time_ms=export.to_ms(pl.Series(times), "ns"))
        yield export.label(rows, like)
