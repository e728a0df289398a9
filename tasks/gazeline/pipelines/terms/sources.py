"""What `terms` is given, as one entry for each page."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.locations import absolute, is_http
from gazeline.inputs.packed import open_unpacked
from gazeline.pipelines.pages.tables import ELEMENTS, PAGES
from gazeline.pipelines.terms.items import Entry
from gazeline.redaction import redact, redact_text
from gazeline.store.content import digest
from gazeline.store.reading import read_by_page, read_chunks
from gazeline.store.run import Run

HTML_SUFFIXES = (".html", ".htm", ".xhtml")
TEXT_SUFFIXES = (".txt", ".md", ".text")
RECORD_SUFFIXES = (".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz")
TEXT_FIELDS = ("html", "text", "content", "body")
MAX_RECORD_CHARACTERS = 20_000_000


def captured_pages(run: Run) -> Iterator[Entry]:
    columns = ["page_id", "url", "final_url", "viewport", "screens", "html_path"]
    columns.append("summary_map_path")
    elements = read_by_page(
        run,
        ELEMENTS,
        ["text", "screen", "attention_share"],
        pl.col("rank").is_not_null() & pl.col("described").ne_missing(True),
    )
    waiting = next(elements, None)
    for chunk in read_chunks(run, PAGES, columns):
        for page in chunk.iter_rows(named=True):
            own = []
            if waiting and waiting[0] == page["page_id"]:
                own, waiting = waiting[1].rows(), next(elements, None)
            if page["html_path"]:
                page |= {name: redact(page[name]) for name in ("url", "final_url")}
                yield Entry(**page, pages_run_id=run.id, elements=own)


def given_pages(files: Files, sources: Sequence[str], text_field: str | None) -> Iterator[Entry]:
    known = (*HTML_SUFFIXES, *TEXT_SUFFIXES, *RECORD_SUFFIXES)
    locations: list[str] = []
    for source in sources:
        if is_http(source):
            raise InputError(
                f"Capture {redact(source)} with `gazeline pages`; "
                "then run `terms` on that store with no source."
            )
        if not files.exists(location := absolute(source.removeprefix("file://"))):
            raise InputError(f"{source} does not exist.")
        if files.is_folder(location):
            locations += [path for path in files.below(location) if path.lower().endswith(known)]
        elif location.lower().endswith(known):
            locations.append(location)
        else:
            raise InputError(f"{source} is not HTML, text or JSON Lines ({', '.join(known)}).")
    taken: set[str] = set()
    for location in dict.fromkeys(locations):
        is_records = location.lower().endswith(RECORD_SUFFIXES)
        for entry in (
            _records(files, location, text_field)
            if is_records
            else [Entry(location, file=location)]
        ):
            page_id = digest(entry.url)[:16]
            if page_id in taken:  # Two records may claim one address, and neither is to be lost.
                page_id = digest(entry.url, str(len(taken)))[:16]
            taken.add(page_id)
            yield replace(entry, page_id=page_id)


def _records(files: Files, location: str, text_field: str | None) -> Iterator[Entry]:
    number = 0
    with open_unpacked(files, location) as file:
        lines = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
        try:
            while line := lines.readline(MAX_RECORD_CHARACTERS):
                number += 1
                if len(line) == MAX_RECORD_CHARACTERS:
                    raise InputError(f"A line is over {MAX_RECORD_CHARACTERS:,} characters long.")
                if line.strip():
                    yield _record(line, location, number, text_field)
        except InputError as error:
            yield Entry(
                f"{location}#rest", error=f"It cannot be read on after line {number}. {error}"
            )


def _record(line: str, location: str, number: int, text_field: str | None) -> Entry:
    try:
        line.encode()
        record = json.loads(line)
        if not isinstance(record, dict):
            raise ValueError("it is not an object")
    except (ValueError, RecursionError) as error:
        cause = "it is not UTF-8" if isinstance(error, UnicodeError) or "\0" in line else error
        return Entry(f"{location}#{number}", error=f"Line {number} is not a JSON record: {cause}.")
    fields = {
        name.lower(): str(value).encode(errors="replace").decode()
        for name, value in record.items()
        if isinstance(value, str | int)
    }
    language = fields.get("lang") or fields.get("language")
    name = "/".join(filter(None, [language, fields.get("id") or fields.get("path") or str(number)]))
    url = redact(fields.get("url") or f"{location}#{name}")
    wanted = [text_field.lower()] if text_field else TEXT_FIELDS
    if (field := next((key for key in wanted if key in fields), None)) is None:
        remedy = f"Give --text-field, one of: {', '.join(fields)[:200]}."
        return Entry(url, error=f"Line {number} has no {' or '.join(wanted)}. {remedy}")
    title, words = redact_text(fields.get("title", "")) or None, redact_text(fields[field])
    html, text = (words, "") if "html" in field else (None, words)
    return Entry(url, html=html, text=text, title=title, language=language)
