"""What one batch leaves in staging: its rows for every table, in one file."""

import io
import json
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import polars as pl
import pyarrow as pa

from gazeline.store.run_tables import FAILURES
from gazeline.store.table import Tables

Rows = dict[str, pl.DataFrame]
"""By table name, without `run_id`. A name that starts with `_` is for a later round alone."""

UNSTAGED = "_unstaged"
"""Rows with secrets, for the next wave. They go to the driver; the part has only the name."""

_SUMMARY = "summary.json"


@dataclass(frozen=True)
class Part:
    tables: dict[str, pa.Table]
    items: int
    seconds: dict[str, float] = field(default_factory=dict)
    unstaged: list[Any] = field(default_factory=list, repr=False)

    @property
    def failed(self) -> int:
        return len(self.tables.get(FAILURES.name, ()))

    @property
    def size_bytes(self) -> int:
        return sum(rows.get_total_buffer_size() for rows in self.tables.values())

    @classmethod
    def of(cls, run_id: str, declared: Tables, rows: Rows, items: int = 0) -> Part:
        unstaged = rows[UNSTAGED].rows() if UNSTAGED in rows else []
        rows = rows | ({UNSTAGED: rows[UNSTAGED].clear()} if UNSTAGED in rows else {})
        tables = {
            name: frame.to_arrow()
            if name.startswith("_")
            else declared[name].conform(frame.with_columns(run_id=pl.lit(run_id)))
            for name, frame in rows.items()
        }
        return cls(tables, items, unstaged=unstaged)

    @classmethod
    def merge(cls, parts: Iterable[Part]) -> Part:
        tables: dict[str, list[pa.Table]] = {}
        seconds: Counter[str] = Counter()
        items = 0
        for part in parts:
            items += part.items
            seconds.update(part.seconds)
            for name, rows in part.tables.items():
                tables.setdefault(name, []).append(rows)
        merged = {name: pa.concat_tables(rows).combine_chunks() for name, rows in tables.items()}
        return cls(merged, items, dict(seconds))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        # Arrow's own compression, column by column, takes several times as long to undo.
        options = pa.ipc.IpcWriteOptions(use_threads=False)
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_ZSTANDARD) as archive:
            summary = json.dumps({"items": self.items, "seconds": self.seconds})
            archive.writestr(_SUMMARY, summary, zipfile.ZIP_STORED)
            for name, rows in self.tables.items():
                with pa.ipc.new_stream(
                    file := pa.BufferOutputStream(), rows.schema, options=options
                ) as stream:
                    stream.write_table(rows)
                archive.writestr(name, file.getvalue().to_pybytes())
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, only: Collection[str] | None = None) -> Part:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = (
                name for name in archive.namelist() if only is None or name in (*only, _SUMMARY)
            )
            files = {name: archive.read(name) for name in names}
        summary = json.loads(files.pop(_SUMMARY))
        options = pa.ipc.IpcReadOptions(use_threads=False)
        tables = {
            name: pa.ipc.open_stream(body, options=options).read_all()
            for name, body in files.items()
        }
        return cls(tables, **summary)
