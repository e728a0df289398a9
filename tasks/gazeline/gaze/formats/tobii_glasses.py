"""Tobii Pro Glasses 3 (`gazedata`) and 2 (`livedata`): JSON lines, in fractions of the video."""

import re
from collections.abc import Iterator

import polars as pl

from gazeline.gaze.export import Export, Viewing, in_ms, mark_lost
from gazeline.gaze.source import Source

_LINE = pl.Struct(
    {"type": pl.String, "timestamp": pl.Float64, "data": pl.Struct({"gaze2d": pl.List(pl.Float64)})}
)


_LIVE_LINE = pl.Struct({"ts": pl.Int64, "s": pl.Int64, "gp": pl.List(pl.Float64)})


def is_gazedata(source: Source) -> bool:
    return bool(re.match(rb'\s*\{.*"type"\s*:\s*"gaze"', source.head))


def is_livedata(source: Source) -> bool:
    return bool(re.match(rb'\s*\{\s*"ts"\s*:', source.head))


def read_gazedata(export: Export) -> Iterator[pl.DataFrame]:
    for lines in _lines(export, _LINE):
        gaze = lines.filter(pl.col("type") == "gaze").unnest("data")
        yield _samples(export, gaze["gaze2d"], in_ms(gaze["timestamp"], "s"))


def read_livedata(export: Export) -> Iterator[pl.DataFrame]:
    """Any status but 0 is an error."""
    for lines in _lines(export, _LIVE_LINE):
        gaze = lines.drop_nulls("gp").with_columns(pl.when(pl.col("s") == 0).then("gp"))
        yield _samples(export, gaze["gp"], in_ms(gaze["ts"], "us"))


def _lines(export: Export, line: pl.Struct) -> Iterator[pl.DataFrame]:
    for block in export.source.blocks():
        if not block.rstrip().endswith(b"}") or block.count(b"{") != block.count(b"}"):
            export.note("Its last line is cut off, and was left out.")
            block = block[: block.rfind(b"\n", 0, -1) + 1]
        try:
            if block.strip():
                yield pl.read_ndjson(block, schema=line.to_schema())
        except pl.exceptions.PolarsError as error:
            raise export.error(f"a line is not JSON: {str(error)[:200]}") from None


def _samples(export: Export, points: pl.Series, time_ms: pl.Series) -> pl.DataFrame:
    x, y = (points.list.get(at, null_on_oob=True) for at in (0, 1))
    rows = mark_lost(pl.DataFrame({"time_ms": time_ms, "x": x, "y": y}), pl.lit(False))
    return export.label(rows, Viewing(export.source.stem, unit="fraction"))
