"""Tobii Pro Glasses 3: `gazedata.gz`, one JSON object a line, in fractions of the scene video."""

import re
from collections.abc import Iterator

import polars as pl

from gazeline.gaze.export import Export, Viewing, in_ms, mark_lost
from gazeline.gaze.source import Source

_LINE = pl.Struct(
    {"type": pl.String, "timestamp": pl.Float64, "data": pl.Struct({"gaze2d": pl.List(pl.Float64)})}
)


def is_gazedata(source: Source) -> bool:
    return bool(re.match(rb'\s*\{.*"type"\s*:\s*"gaze"', source.head))


def read_gazedata(export: Export) -> Iterator[pl.DataFrame]:
    point = pl.col("data").struct.field("gaze2d")
    for block in export.source.blocks():
        if not block.rstrip().endswith(b"}") or block.count(b"{") != block.count(b"}"):
            export.note("Its last line is cut off, and was left out.")
            block = block[: block.rfind(b"\n", 0, -1) + 1]
        try:
            lines = pl.read_ndjson(block, schema=_LINE.to_schema()) if block.strip() else None
        except pl.exceptions.PolarsError as error:
            raise export.error(f"a line is not JSON: {str(error)[:200]}") from None
        if lines is not None:
            gaze = lines.filter(pl.col("type") == "gaze")
            rows = gaze.select(
                time_ms=in_ms(gaze["timestamp"], "s"),
                x=point.list.get(0, null_on_oob=True),
                y=point.list.get(1, null_on_oob=True),
            )
            yield export.label(
                mark_lost(rows, pl.lit(False)), Viewing(export.source.stem, unit="fraction")
            )
