"""Events that an export marks on its samples, with the same number on each sample of one."""

import polars as pl

from gazeline.gaze.export import CORNER, Export


class MarkedEvents:
    """An event may span blocks, so they are joined up at the end."""

    def __init__(self, export: Export) -> None:
        self._export = export
        self._pieces: list[pl.DataFrame] = []

    def add(self, rows: pl.DataFrame) -> None:
        """Rows have `viewing`, `kind`, `number`, `start_ms`, `end_ms`, `x` and `y`."""
        marked = rows.drop_nulls(["kind", "number"]).with_columns(weight=pl.lit(1.0))
        self._pieces.append(_joined(marked, "viewing"))

    def finish(self) -> None:
        if self._pieces:
            names = pl.Series(
                [viewing.recording for viewing in self._export.viewings], dtype=pl.String
            )
            pieces = pl.concat(self._pieces)
            events = _joined(pieces.with_columns(of=names.gather(pieces["viewing"])), "of")
            is_fixation = pl.col("kind") == "fixation"
            self._export.add_events(
                events.with_columns(pl.when(is_fixation).then(pl.col("x", "y")))
            )


def _joined(rows: pl.DataFrame, within: str) -> pl.DataFrame:
    """Some vendors start their numbers again for each stimulus, so only neighbours are joined."""
    ordered = rows.sort(within, "kind", maintain_order=True)
    weight = pl.col("weight").filter(pl.col("x").is_not_null())
    return (
        ordered.group_by(run=pl.struct(within, "kind", "number").rle_id(), maintain_order=True)
        .agg(
            pl.col("viewing", "kind", "number").first(),
            pl.col("start_ms").min(),
            pl.col("end_ms").max(),
            ((pl.col("x", "y") * pl.col("weight")).sum() / weight.sum()).fill_nan(None),
            *(pl.col(name).first() for name in CORNER if name in rows),
            weight.sum(),
        )
        .drop("run")
        .sort("viewing", "start_ms")
    )
