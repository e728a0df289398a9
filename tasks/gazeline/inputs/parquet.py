"""Read Parquet on the calling thread.

A thread of Arrow's own may let go of a Python buffer while Python shuts down. It then waits for the
interpreter for ever, and the process never exits.
"""

from collections.abc import Iterator, Sequence
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq


class ParquetReader:
    def __init__(self, source: IO[bytes] | bytes) -> None:
        source = pa.BufferReader(source) if isinstance(source, bytes) else source
        self._file = pq.ParquetFile(source, pre_buffer=False)
        self.schema_arrow, self.metadata = self._file.schema_arrow, self._file.metadata

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        return self._file.read(columns, use_threads=False)

    def iter_batches(
        self, rows: int = 65_536, columns: Sequence[str] | None = None, group: int | None = None
    ) -> Iterator[pa.RecordBatch]:
        groups = None if group is None else [group]
        yield from self._file.iter_batches(rows, groups, columns, use_threads=False)
