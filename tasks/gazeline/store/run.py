"""One run in a store: its frozen plan and its staged batches.

Nothing here is locked, so a killed run can be started again at once. The manifest and each part
are written once, by whoever comes first, and all that is published follows from them.
"""

import itertools
import json
import logging
import re
import uuid
import zipfile
from collections.abc import Collection, Iterable
from compression.zstd import ZstdError
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Any

import polars as pl
import pyarrow as pa

from gazeline.errors import InputError, StoreError
from gazeline.inputs.parquet import ParquetReader
from gazeline.layout import REPORTS, RUN_ID, STAGING
from gazeline.store.parts import UNSTAGED, Part
from gazeline.store.run_tables import RUNS
from gazeline.store.store import DamagedFileError, MissingFileError, Store
from gazeline.store.table import FORMAT_VERSION, VERSION_KEY

PLAN_VERSION = 6
"""Raised when the rounds or their items change, so that earlier plans cannot be carried on."""
PLAN_ROWS_PER_GROUP = 10_000
_WRONG_CONTENT = (ValueError, TypeError, KeyError, OSError, RuntimeError)

logger = logging.getLogger(__name__)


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
    plan_version: int = 1
    counted: int | None = None
    continues: bool = False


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
        if not re.fullmatch(RUN_ID, self.id):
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
    def manifest_name(self) -> str:
        return f"{self.round_folder}/manifest.json"

    @property
    def report_folder(self) -> str:
        return f"{REPORTS}/{self.id}"

    @property
    def report_name(self) -> str:
        return f"{self.report_folder}/report.html"

    def record(self) -> dict[str, Any] | None:
        """The run's row in `runs`, once it has finished. Raises `DamagedFileError`."""
        try:
            return self.record_in(self.store.get(self.record_name))
        except MissingFileError:
            return None

    def record_in(self, data: bytes) -> dict[str, Any]:
        try:
            file = ParquetReader(data)
            version = (file.schema_arrow.metadata or {}).get(VERSION_KEY, b"")
            rows = file.read() if version and file.metadata.num_rows == 1 else None
        except pa.ArrowException, OSError:
            rows = None
        if rows is None:
            raise self.store.damaged(self.record_name)
        check_version(int(version), self.store.path(self.record_name))
        record = pl.DataFrame(rows).row(0, named=True)
        if record.get("run_id") != self.id or "pipeline" not in record:
            raise self.store.damaged(self.record_name)
        return dict.fromkeys(RUNS.arrow_schema.names) | record

    def manifest(self) -> Manifest | None:
        try:
            fields = json.loads(self.store.get(self.manifest_name))
            check_version(fields["format_version"], self.store.path(self.manifest_name))
            manifest = Manifest(**fields)
        except MissingFileError:
            return None
        except InputError:
            raise
        except _WRONG_CONTENT:
            raise self.store.damaged(self.manifest_name) from None
        if not manifest.plan_name.startswith(f"{self.round_folder}/"):  # A copy of another run's.
            raise self.store.damaged(self.manifest_name)
        return manifest

    def planned(self) -> Manifest:
        if (manifest := self.manifest()) is None:
            raise StoreError(f"Run {self.id} has no plan in {self.store.url}.")
        return manifest

    def in_round(self, number: int) -> Run:
        return replace(self, round=number)

    def waves(self) -> list[Run]:
        """This round, and those of its further waves that have been planned."""
        waves = [self]
        while (manifest := waves[-1].manifest()) and manifest.continues:
            waves.append(self.in_round(waves[-1].round + 1))
        return waves if manifest else waves[:-1]

    def freeze(self, manifest: Manifest, plan: pl.DataFrame) -> None:
        """Store the plan, which is sorted by `batch`, unless another attempt has stored one."""
        name = f"{self.round_folder}/{uuid.uuid4().hex}.plan"
        with self.store.create(name) as file:
            plan.write_parquet(file, row_group_size=PLAN_ROWS_PER_GROUP)
        fields = asdict(manifest) | {"plan_name": name, "plan_version": PLAN_VERSION}
        self.store.put_new(self.manifest_name, json.dumps(fields).encode())

    def plan_file(self) -> ParquetReader:
        # A plan is small once compressed; an open file on S3 could go stale in a long run.
        name = self.planned().plan_name
        try:
            return ParquetReader(self.store.get(name))
        except pa.ArrowException:
            raise self.store.damaged(name) from None

    def input_name(self, number: int) -> str:
        """For a file that one round leaves for an item of a later one."""
        return f"{self.round_folder}/inputs/{number}"

    def staged(self) -> set[int]:
        return {batch for batch, place in self.staged_parts() if place is None}

    def staged_parts(self) -> list[tuple[int, int | None]]:
        """Each part's batch and, if it holds just one item of that, the item's place."""
        names = self.store.names(f"{self.round_folder}/parts")
        found = filter(None, (re.fullmatch(r"(\d{8})(?:-(\d+))?", name) for name in names))
        return [(int(name[1]), int(name[2]) if name[2] else None) for name in found]

    def stage(self, batch: int, part: Part, place: int | None = None) -> None:
        self.store.put_new(self._part_name(batch, place), part.to_bytes())

    def part(
        self, batch: int, tables: Collection[str] | None = None, place: int | None = None
    ) -> Part:
        return self.read_part(self._part_name(batch, place), tables)

    def read_part(self, name: str, tables: Collection[str] | None = None) -> Part:
        data = self.store.get(name)
        try:
            return Part.from_bytes(data, tables)
        except (zipfile.BadZipFile, ZstdError, pa.ArrowException, *_WRONG_CONTENT):
            raise self.store.damaged(name) from None

    def discard_unusable(self, parts: Iterable[tuple[int, int | None]]) -> None:
        """Delete the staged parts that cannot be read or lack their secrets, to be done again."""

        def check(name: str) -> None:
            try:
                if UNSTAGED in self.read_part(name).tables:
                    self.store.remove([name])
            except DamagedFileError:
                logger.warning("%s is damaged. Its items are done again.", self.store.path(name))
                self.store.remove([name])

        self.store.map(check, itertools.starmap(self._part_name, parts))

    def _part_name(self, batch: int, place: int | None) -> str:
        return f"{self.round_folder}/parts/{batch:08}" + ("" if place is None else f"-{place}")
