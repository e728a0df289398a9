"""One run in a store: its frozen plan and its staged batches.

Nothing here is locked, so a killed run can be started again at once. The manifest and each part
are written once, by whoever comes first, and all that is published follows from them.
"""

import itertools
import json
import re
import uuid
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from gazeline.errors import InputError, StoreError
from gazeline.store.parts import Part
from gazeline.store.store import STAGING, MissingFileError, Store
from gazeline.store.tables.declaration import FORMAT_VERSION, VERSION_KEY
from gazeline.store.tables.runs import RUNS

Item = dict[str, Any]

RUN_ID_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._+:-]{0,199}"
PLAN_ROWS_PER_GROUP = 10_000


@dataclass(frozen=True)
class Manifest:
    pipeline: str
    sources: list[str]
    settings: dict[str, Any]
    started_at: str
    plan_seconds: float
    items: int
    batches: int
    needs_logins: bool
    """The sources hold passwords, which the plan does not."""
    reads_run: str | None = None
    """An earlier run that this one needs until it has finished."""
    plan_name: str = ""
    format_version: int = FORMAT_VERSION


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:4]}"


def check_version(found: int, path: str) -> None:
    if found > FORMAT_VERSION:
        raise InputError(
            f"{path} has store format {found}, and this Gazeline reads up to {FORMAT_VERSION}. "
            "Upgrade Gazeline."
        )


@dataclass(frozen=True)
class Run:
    store: Store
    id: str
    round: int = 0
    """A later round plans its items from what the earlier ones have staged."""

    def __post_init__(self) -> None:
        if not re.fullmatch(RUN_ID_PATTERN, self.id):
            raise InputError(
                f"{self.id!r} is not a run id. Use up to 200 letters, digits and ._+:-, "
                "starting with a letter or digit."
            )

    @property
    def staging(self) -> str:
        return f"{STAGING}/{self.id}"

    @property
    def round_folder(self) -> str:
        return f"{self.staging}/round-{self.round}" if self.round else self.staging

    @property
    def record_name(self) -> str:
        return f"{RUNS.name}/{self.id}.parquet"

    @property
    def report_name(self) -> str:
        return f"reports/{self.id}/report.html"

    def record(self) -> dict[str, Any] | None:
        """The run's row in `runs`, if it has finished."""
        try:
            with self.store.open(self.record_name) as file:
                rows = pq.ParquetFile(file).read()
        except MissingFileError:
            return None
        check_version(int(rows.schema.metadata[VERSION_KEY]), self.store.path(self.record_name))
        return pl.DataFrame(rows).row(0, named=True)

    def manifest(self) -> Manifest | None:
        name = f"{self.round_folder}/manifest.json"
        try:
            fields = json.loads(self.store.get(name))
        except MissingFileError:
            return None
        check_version(fields["format_version"], self.store.path(name))
        return Manifest(**fields)

    def planned(self) -> Manifest:
        if (manifest := self.manifest()) is None:
            raise StoreError(f"Run {self.id} has no plan in {self.store.url}.")
        return manifest

    def in_round(self, number: int) -> "Run":
        return replace(self, round=number)

    def planned_rounds(self) -> Iterator["Run"]:
        return itertools.takewhile(Run.manifest, map(self.in_round, itertools.count()))

    def freeze(self, manifest: Manifest, plan: pl.DataFrame) -> None:
        """Store the plan, which is sorted by `batch`, unless another attempt has stored one."""
        name = f"{self.round_folder}/{uuid.uuid4().hex}.plan"
        with self.store.create(name) as file:
            plan.write_parquet(file, row_group_size=PLAN_ROWS_PER_GROUP)
        fields = asdict(manifest) | {"plan_name": name}
        self.store.put_new(f"{self.round_folder}/manifest.json", json.dumps(fields).encode())

    def batches(self, manifest: Manifest) -> Iterator[tuple[int, list[Item]]]:
        # A plan is small once compressed; an open file on S3 could go stale in a long run.
        plan = pq.ParquetFile(pa.BufferReader(self.store.get(manifest.plan_name)))
        rows = (row for chunk in plan.iter_batches(1000) for row in chunk.to_pylist())
        for number, items in itertools.groupby(rows, key=lambda row: row.pop("batch")):
            yield number, list(items)

    def staged(self) -> set[int]:
        return {
            int(name) for name in self.store.names(f"{self.round_folder}/parts") if name.isdecimal()
        }

    def stage(self, batch: int, part: Part) -> None:
        self.store.put_new(self._part_name(batch), part.to_bytes())

    def part(self, batch: int, tables: Collection[str] | None = None) -> Part:
        return Part.from_bytes(self.store.get(self._part_name(batch)), tables)

    def clear_staging(self) -> None:
        self.store.remove_folder(self.staging)

    def _part_name(self, batch: int) -> str:
        return f"{self.round_folder}/parts/{batch:08}"
