"""From sources to batches. Each batch's entries wait in a file, so that the plan stays small."""

import json
import uuid
import zlib
from collections.abc import Iterator

import polars as pl

from gazeline.errors import InputError
from gazeline.pipelines.pipeline import Plan, Request
from gazeline.pipelines.terms.settings import TermsSettings
from gazeline.pipelines.terms.sources import Entry, captured_pages, given_pages
from gazeline.store.reading import finished_run, latest_run
from gazeline.terms.senses import read_dictionaries

BATCH_PAGES, BATCH_CHARACTERS = 200, 2_000_000
# A search on another machine takes seconds, and a kill should lose few of them.
SEARCHING_BATCH_PAGES = 4


def plan_pages(request: Request[TermsSettings]) -> Plan:
    settings, run = request.settings, request.run
    read_dictionaries(run.store.files, settings.dictionaries)  # To name a mistake at once.
    if request.sources and settings.pages_run:
        raise InputError("Name the files to read, or give --pages-run; not both.")
    if request.sources:
        earlier, entries = None, given_pages(run.store.files, request.sources, settings.text_field)
    else:
        named = settings.pages_run
        earlier = (
            finished_run(run.store, named, "pages") if named else latest_run(run.store, "pages")
        )
        entries = captured_pages(earlier)
    folder, frames = f"{run.staging}/entries-{uuid.uuid4().hex}", []
    most = BATCH_PAGES if settings.search == "embedded" else SEARCHING_BATCH_PAGES
    for number, batch in enumerate(_batches(entries, most)):
        name = f"{folder}/{number}"
        run.store.put(
            name, zlib.compress(json.dumps({it["page_id"]: it for it in batch}).encode(), 1)
        )
        rows = [(it["page_id"], it["url"], name, number) for it in batch]
        frames.append(pl.DataFrame(rows, ["page_id", "url", "entries", "batch"], orient="row"))
    if not frames:
        raise InputError(
            f"Run {earlier.id} has no page with text." if earlier else "The sources hold no pages."
        )
    return Plan(pl.concat(frames), reads_run=earlier.id if earlier else None)


def _batches(entries: Iterator[Entry], most: int) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.get("text") or entry.get("html") or "")
        if len(batch) == most or size > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
