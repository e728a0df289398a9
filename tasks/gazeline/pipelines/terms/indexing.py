"""The second round: a search index, with its document frequencies, for each shard of the pages."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from gazeline.engine.items import to_frame
from gazeline.engine.processor import Processor, StageTimer
from gazeline.engine.round import Plan, Request, Round, in_batches
from gazeline.errors import GazelineError, ItemError
from gazeline.inputs.locations import is_s3
from gazeline.pipelines.terms.extraction import READ
from gazeline.pipelines.terms.items import Shard
from gazeline.pipelines.terms.settings import TermsSettings
from gazeline.pipelines.terms.tables import TERM_INDEXES
from gazeline.store.content import content_name, file_key
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_rows
from gazeline.store.run import Run
from gazeline.store.store import Store
from gazeline.terms.page import Page
from gazeline.terms.search.embedded import Index, build_shard

SHARD_PAGES = 10_000


def plan(request: Request[TermsSettings]) -> Plan:
    first = request.run.in_round(0).planned()
    shards = -(-first.items // SHARD_PAGES)
    edges = [first.batches * shard // shards for shard in range(shards + 1)]
    items = (Shard(number, edges[number], edges[number + 1]) for number in range(shards))
    return Plan(in_batches(to_frame(Shard, items), 1))


def failure_rows(item: Shard, stage: str, failure: ItemError) -> Rows:
    """Without one shard, every page's weights would be wrong."""
    raise GazelineError(f"Shard {item.number} of the index could not be built: {failure}")


class Indexer(Processor[Shard]):
    def __init__(self, run: Run, settings: TermsSettings) -> None:
        self._run = run.in_round(0)

    def process(self, item: Shard, timer: StageTimer) -> Rows:
        with timer.stage("index"), tempfile.TemporaryDirectory(prefix="gazeline-") as scratch:
            count = build_shard(path := Path(scratch, "shard"), self._pages(item))
            with path.open("rb") as file:
                name = content_name(file_key(file), ".sqlite")
                if self._run.store.size(name) != path.stat().st_size:
                    file.seek(0)
                    with self._run.store.create(name) as stored:
                        shutil.copyfileobj(file, stored)
        row = {"shard": item.number, "pages": count, "index_path": name}
        return {TERM_INDEXES.name: pl.DataFrame([row])}

    def _pages(self, item: Shard) -> Iterator[tuple[str, Page]]:
        for rows in staged_rows(self._run, READ, range(item.start, item.stop)):
            for page_id, data in rows["page_id", "page"].iter_rows():
                yield page_id, Page.from_bytes(data)


def open_index(store: Store, names: Sequence[str], stack: ExitStack) -> Index:
    """SQLite needs a local file, so shards on S3 are copied here until the stack closes."""
    paths = [Path(store.path(name)) for name in names]
    if is_s3(store.url):
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="gazeline-"))
        paths = [Path(scratch, path.name) for path in paths]
    for name, path in zip(names, paths, strict=True):
        with store.open(name) as file:
            if not path.exists():
                with path.open("wb") as copy:
                    shutil.copyfileobj(file, copy)
    index = Index(paths)
    stack.callback(index.close)
    return index


ROUND = Round(("shard to index", "shards to index"), Shard, plan, Indexer, failure_rows)
