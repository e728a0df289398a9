"""Observed against shuffled saliency at the first fixations (Still and Masciocchi 2010).

A stimulus's shuffled values lie on all the other maps. So each worker keeps a small copy of its
map, and the mean of the others is then the sum of all, less the stimulus's own.
"""

from collections import Counter
from collections.abc import Iterator

import cv2
import numpy as np
import polars as pl
from polars import col

from gazeline.metrics.fixation_maps import pixels_of
from gazeline.metrics.scores import Values, as_density
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_rows
from gazeline.store.run import Run

FIRST = 10
CELLS = 128
_FIRST_FIXATIONS = "_first_fixations"


def first_fixation_rows(maps: dict[str, Values], seen: pl.DataFrame) -> Rows:
    early, rows = seen.filter(col("order") <= FIRST), []
    if early.is_empty() or not maps:
        return {}
    across, down = (
        col(axis) * CELLS // col(side) for axis, side in (("x", "width"), ("y", "height"))
    )
    cells = early.select((down * CELLS + across).cast(pl.Int32)).to_series()
    for model, saliency in maps.items():
        density = as_density(saliency)
        scaled = density * (100 / density.max())
        small = cv2.convertScaleAbs(
            cv2.resize(scaled, (CELLS, CELLS), interpolation=cv2.INTER_AREA), alpha=2.55
        )
        observed = scaled.ravel()[pixels_of(early.select("x", "y").to_numpy(), scaled.shape[1])]
        points = pl.DataFrame(
            {"fixation": early["order"], "observed": observed.astype(float), "cell": cells}
        )
        rows.append(
            points.select(pl.all().implode(), model=pl.lit(model), small=pl.lit(small.tobytes()))
        )
    return {_FIRST_FIXATIONS: pl.concat(rows)}


def fixation_saliency(run: Run) -> Iterator[pl.DataFrame]:
    sums: dict[str, Values] = {}
    counts: Counter[str] = Counter()
    for rows in staged_rows(run, _FIRST_FIXATIONS):
        for model, small in rows.select("model", "small").iter_rows():
            sums[model] = sums.get(model, 0) + _unpacked(small)
            counts[model] += 1
    for rows in staged_rows(run, _FIRST_FIXATIONS):
        shuffled = [
            (sums[model] - _unpacked(small))[cells] / (counts[model] - 1 or np.nan)
            for model, small, cells in rows.select("model", "small", "cell").iter_rows()
        ]
        yield (
            rows.select("stimulus", "model", "fixation", "observed")
            .explode("fixation", "observed", empty_as_null=False)
            .with_columns(shuffled=np.concatenate(shuffled))
            .group_by("stimulus", "model", "fixation", maintain_order=True)
            .agg(col("observed", "shuffled").mean().fill_nan(None), fixations=pl.len())
        )


def _unpacked(small: bytes) -> Values:
    return np.frombuffer(small, np.uint8) / 2.55
