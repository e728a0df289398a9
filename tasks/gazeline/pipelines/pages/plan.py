"""From sources to batches of pages."""

import itertools
import json
import queue
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import polars as pl

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.pipelines.pages.baselines import with_baselines
from gazeline.pipelines.pages.credentials import Credentials
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.watching import planned_watches
from gazeline.pipelines.pipeline import Plan, Request, batch_size
from gazeline.regions.files import RegionFile, read_regions
from gazeline.saliency.models import check_model
from gazeline.store.content import digest
from gazeline.store.reading import finished_run, read_chunks
from gazeline.store.run import Item, Run
from gazeline.store.tables.pages import PAGES
from gazeline.store.tables.runs import FAILURES
from gazeline.web.explorer import Explorer
from gazeline.web.fetcher import Fetcher
from gazeline.web.sources import Source, read_sources
from gazeline.web.urls import is_http, origin_of, redact, redact_text

SITES_AT_ONCE = 16
FEWEST_BATCHES = 20
ROWS_PER_CHUNK = 20_000
IMAGE_VIEWPORT = "image"

_SCHEMA = pl.Schema(
    {
        **dict.fromkeys(
            ("page_id", "url", "viewport", "kind", "address", "wait_for", "hide"), pl.String
        ),
        **dict.fromkeys(
            ("regions", "watches", "capture_path", "captured_at", "stage", "status", "cause"),
            pl.String,
        ),
        "named": pl.Boolean,
        "host": pl.String,
    }
)


def plan_pages(request: Request[PagesSettings]) -> Plan:
    settings, files = request.settings, request.run.store.files
    if bool(request.sources) == bool(settings.from_run):
        raise InputError("Name the pages to capture, or give --from-run; one of the two.")
    regions = read_regions(files, settings.regions) if settings.regions else None
    check_model(settings.model, files)
    credentials = Credentials.read(settings, files)
    if settings.from_run:
        stored = _stored_items(finished_run(request.run.store, settings.from_run, "pages"), regions)
        items = (item | {"watches": planned_watches(settings, item)} for item in stored)
    else:
        sources = _with_found_pages(read_sources(files, request.sources), credentials, files)
        items = (item for source in sources for item in _items(source, settings, regions))
    frame = _as_frame(items)
    if frame.is_empty():
        raise InputError(
            "The sources hold no pages, or `include`, `exclude` and robots.txt leave none."
        )
    if regions and frame["regions"].null_count() == len(frame):
        raise InputError(f"No box in {settings.regions} is for a picture among the sources.")
    return Plan(
        with_baselines(_batched(_with_all_watches(frame)), request.run.store, settings),
        bool(credentials.logins),
        settings.from_run,
    )


def _with_found_pages(
    sources: Iterable[Source], credentials: Credentials, files: Files
) -> Iterator[Source]:
    settings = credentials.settings
    seeds: dict[str, list[Source]] = {}
    for source in sources:
        credentials.note(source)
        site, on_web = settings.site_for(source.address), is_http(source.address)
        if source.kind == "sitemap" or (
            source.kind == "page" and on_web and (site.depth or site.sitemaps)
        ):
            seeds.setdefault(origin_of(source.address) if on_web else source.address, []).append(
                source
            )
        elif source.kind == "failure" or site.keeps(source.address):
            yield source

    # Sites are explored side by side. The queue keeps only a little of what they find in memory.
    found: queue.Queue[Source | None] = queue.Queue(ROWS_PER_CHUNK)

    def explore(group: list[Source]) -> None:
        try:
            with Fetcher(credentials.visit(group[0].address)) as fetcher:
                for page in Explorer(fetcher, settings.site_for(group[0].address), files).explore(
                    group
                ):
                    found.put(page)
        finally:
            found.put(None)

    pool = ThreadPoolExecutor(SITES_AT_ONCE)
    try:
        explorations = [pool.submit(explore, group) for group in seeds.values()]
        for _ in explorations:
            yield from iter(found.get, None)
        for exploration in explorations:
            exploration.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _items(source: Source, settings: PagesSettings, regions: RegionFile | None) -> Iterator[Item]:
    item: Item = {"url": redact(source.given), "kind": source.kind, "address": source.address}
    viewports = (
        source.viewports or settings.site_for("" if source.failure else source.address).viewports
    )
    if source.failure:
        item |= {
            "stage": "plan",
            "status": source.failure.status,
            "cause": redact_text(source.failure.cause),
        }
    elif source.kind == "image":
        viewports = [IMAGE_VIEWPORT]
        item["regions"] = _regions_on(source.address, regions)
    else:
        host = urlsplit(source.address).netloc if is_http(source.address) else ""
        item |= {
            "named": source.named,
            "wait_for": source.wait_for,
            "hide": source.hide,
            "host": host,
        }
    for viewport in viewports:
        own = item | {"viewport": viewport, "page_id": digest(source.address, viewport)[:16]}
        yield own | {"watches": planned_watches(settings, own, source.watch)}


def _with_all_watches(items: pl.DataFrame) -> pl.DataFrame:
    """A catalogue may name a page on several rows, each with another watch."""
    if items["watches"].null_count() == len(items):
        return items
    return items.with_columns(pl.col("watches").str.join("\n").over("page_id"))


def _stored_items(earlier: Run, regions: RegionFile | None) -> Iterator[Item]:
    """Pages that failed then fail again, with the same cause."""
    failures = (
        row for chunk in read_chunks(earlier, FAILURES) for row in chunk.iter_rows(named=True)
    )
    for chunk in read_chunks(
        earlier, PAGES, ["page_id", "url", "viewport", "status", "capture_path", "captured_at"]
    ):
        for page in chunk.with_columns(pl.col("captured_at").dt.to_string("iso:strict")).iter_rows(
            named=True
        ):
            if page["status"] != "ok":
                failure = next(failures)  # Both tables are in the order of the plan.
                yield page | {
                    "kind": "failure",
                    "stage": failure["stage"],
                    "cause": failure["cause"],
                }
            else:
                is_image = page["viewport"] == IMAGE_VIEWPORT
                yield page | {
                    "kind": "stored",
                    "regions": _regions_on(page["url"], regions if is_image else None),
                }


def _regions_on(picture: str, regions: RegionFile | None) -> str | None:
    boxes = regions.on(picture) if regions else []
    return json.dumps([vars(box) for box in boxes]) if boxes else None


def _as_frame(items: Iterable[Item]) -> pl.DataFrame:
    """Most columns are empty in most plans. Without a type, they take no memory."""
    rows, chunks = iter(items), []
    while chunk := list(itertools.islice(rows, ROWS_PER_CHUNK)):
        frame = pl.DataFrame(chunk, _SCHEMA)
        empty = [it.name for it in frame if it.null_count() == len(it) and it.name != "host"]
        chunks.append(frame.with_columns(pl.lit(None).alias(name) for name in empty))
    return pl.concat(chunks or [_SCHEMA.to_frame()], how="vertical_relaxed")


def _batched(items: pl.DataFrame) -> pl.DataFrame:
    """Drop duplicates, and let hosts take turns, so that workers seldom wait for the same one.

    A host's turn is never split between batches: its pages then share a tab, which saves a third
    of their cost. Short turns come last, so that the workers end together.
    """
    keys = (
        items.select("page_id", "host")
        .with_row_index()
        .filter(pl.col("page_id").is_first_distinct())
    )
    size, place = batch_size(len(keys), FEWEST_BATCHES), pl.int_range(pl.len(), dtype=pl.Int32)
    keys = keys.select(
        "index", host=pl.col("index").min().over("host"), turn=place.over("host") // size
    ).sort(-pl.len().cast(pl.Int32).over("host", "turn"), "turn", "host", "index")
    start = keys.with_columns(place=place).select(pl.col("place").min().over("host", "turn"))
    # Turns that start within half a batch of each other make one, and never overfill it.
    batch = (start["place"] // (size // 2 + 1)).rle_id().cast(pl.Int32)
    return items.drop("host")[keys["index"]].with_columns(batch=batch)
