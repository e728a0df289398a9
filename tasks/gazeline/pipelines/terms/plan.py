"""From sources to batches. Each batch's entries wait in a file, so that the plan stays small."""

import logging
import uuid
import zlib
from collections.abc import Iterator

import polars as pl

from gazeline.engine.items import to_frame
from gazeline.engine.round import Plan, Request
from gazeline.errors import InputError
from gazeline.pipelines.pages.tables import ELEMENTS, PAGES
from gazeline.pipelines.terms.items import ENTRIES, Entry, TextItem
from gazeline.pipelines.terms.settings import TermsSettings
from gazeline.pipelines.terms.sources import captured_pages, given_pages
from gazeline.store.reading import finished_run, latest_run, run_records, table_files
from gazeline.store.run import Run
from gazeline.store.store import BadFileError, Store
from gazeline.terms.senses import read_dictionaries

BATCH_PAGES, BATCH_CHARACTERS = 200, 2_000_000
# A search on another machine takes seconds, and a kill should lose few of them.
SEARCHING_BATCH_PAGES = 4

logger = logging.getLogger(__name__)


def plan_pages(request: Request[TermsSettings]) -> Plan:
    settings, run = request.settings, request.run
    read_dictionaries(run.store.files, settings.dictionaries)  # To name a mistake at once.
    if request.sources and settings.pages_run:
        raise InputError("Name the files to read, or give --pages-run; not both.")
    if request.sources:
        earlier, entries = None, given_pages(run.store.files, request.sources, settings.text_field)
    else:
        named = settings.pages_run
        earlier = finished_run(run.store, named, "pages") if named else _latest_pages(run.store)
        entries = captured_pages(earlier)
    folder, frames = f"{run.staging}/entries-{uuid.uuid4().hex}", []
    most = BATCH_PAGES if settings.search == "embedded" else SEARCHING_BATCH_PAGES
    for number, batch in enumerate(_batches(entries, most)):
        name = f"{folder}/{number}"
        by_id = {entry.page_id: entry for entry in batch}
        run.store.put(name, zlib.compress(ENTRIES.dump_json(by_id, exclude_defaults=True), 1))
        items = (TextItem(entry.page_id, entry.url, name) for entry in batch)
        frames.append(to_frame(TextItem, items).with_columns(batch=number))
    if not frames:
        raise InputError(
            f"Run {earlier.id} has no page with text." if earlier else "The sources hold no pages."
        )
    return Plan(pl.concat(frames), reads_run=earlier.id if earlier else None)


def _latest_pages(store: Store) -> Run:
    """The latest that can be read."""
    for record in run_records(store, "pages"):
        run = Run(store, record["run_id"])
        try:
            if table_files(run, PAGES) and table_files(run, ELEMENTS):
                return run
        except BadFileError as error:
            logger.warning("%s Run %s is passed over.", error, run.id)
    return latest_run(store, "pages")


def _batches(entries: Iterator[Entry], most: int) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.text or entry.html or "")
        if len(batch) == most or size > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
