"""What one batch leaves in staging: its rows for every table, in one file."""

import io
import json
import zipfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from gazeline.store.tables import FAILURES

_SUMMARY = "summary.json"


@dataclass(frozen=True)
class Part:
    tables: dict[str, pa.Table]
    items: int
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def failed(self) -> int:
        return len(self.tables.get(FAILURES.name, ()))

    @classmethod
    def merge(cls, parts: Iterable["Part"]) -> "Part":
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
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(_SUMMARY, json.dumps({"items": self.items, "seconds": self.seconds}))
            for name, rows in self.tables.items():
                with (
                    archive.open(name, "w") as file,
                    pa.ipc.new_stream(file, rows.schema, options=options) as stream,
                ):
                    stream.write_table(rows)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Part":
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        summary = json.loads(files.pop(_SUMMARY))
        options = pa.ipc.IpcReadOptions(use_threads=False)
        tables = {
            name: pa.ipc.open_stream(it, options=options).read_all() for name, it in files.items()
        }
        return cls(tables, **summary)
