"""The second round: a search index, with its document frequencies, for each shard of the pages."""

import functools
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from gazeline.engine.job import Processor, Stopwatch
from gazeline.errors import GazelineError, ItemError
from gazeline.inputs.files import is_s3
from gazeline.pipelines.pipeline import Plan, Request, in_batches
from gazeline.pipelines.terms.extraction import READ
from gazeline.pipelines.terms.settings import TermsSettings
from gazeline.store.content import content_name, file_key
from gazeline.store.parts import Rows
from gazeline.store.publish import read_parts
from gazeline.store.run import Item, Manifest, Run
from gazeline.store.store import Store
from gazeline.store.tables.terms import TERM_INDEXES
from gazeline.terms.page import Page
from gazeline.terms.search.embedded import Index, build_shard

SHARD_PAGES = 10_000


def plan(request: Request[TermsSettings]) -> Plan:
    first = request.run.in_round(0).planned()
    shards = -(-first.items // SHARD_PAGES)
    edges = [first.batches * shard // shards for shard in range(shards + 1)]
    items = pl.DataFrame({"shard": range(shards), "start": edges[:-1], "stop": edges[1:]})
    return Plan(in_batches(items, 1))


def prepare(request: Request[TermsSettings], manifest: Manifest) -> Callable[[], Processor]:
    return functools.partial(Indexer, request.run.in_round(0))


def failure_rows(item: Item, stage: str, failure: ItemError) -> Rows:
    """Without one shard, every page's weights would be wrong."""
    raise GazelineError(f"Shard {item['shard']} of the index could not be built: {failure}")


class Indexer:
    def __init__(self, first_round: Run) -> None:
        self._run = first_round

    def process(self, item: Item, watch: Stopwatch) -> Rows:
        with watch.stage("index"), tempfile.TemporaryDirectory(prefix="gazeline-") as scratch:
            count = build_shard(path := Path(scratch, "shard"), self._pages(item))
            with path.open("rb") as file:
                name = content_name(file_key(file), ".sqlite")
                if self._run.store.size(name) != path.stat().st_size:
                    file.seek(0)
                    with self._run.store.create(name) as stored:
                        shutil.copyfileobj(file, stored)
        return {
            TERM_INDEXES.name: pl.DataFrame(
                [{"shard": item["shard"], "pages": count, "index_path": name}]
            )
        }

    def close(self) -> None:
        """It holds nothing between shards."""

    def _pages(self, item: Item) -> Iterator[tuple[str, Page]]:
        for part in read_parts(self._run, [READ], range(item["start"], item["stop"])):
            if READ in part.tables:
                for page_id, data in pl.DataFrame(part.tables[READ])["page_id", "page"].iter_rows():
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
