"""From sources to batches of pages."""

import itertools
import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from urllib.parse import urlsplit

import polars as pl

from gazeline.errors import InputError
from gazeline.pipelines.pages.baselines import with_baselines
from gazeline.pipelines.pages.credentials import Credentials
from gazeline.pipelines.pages.discovery import discover
from gazeline.pipelines.pages.retrying import only_failed
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.watching import planned_watches
from gazeline.pipelines.pipeline import Plan, Request, batch_size
from gazeline.redaction import redact, redact_text
from gazeline.regions.files import RegionFile, read_regions
from gazeline.saliency.models import check_model
from gazeline.store.content import digest
from gazeline.store.reading import finished_run, read_chunks
from gazeline.store.run import Item, Manifest, Run
from gazeline.store.tables.pages import DISCOVER, PAGES
from gazeline.store.tables.runs import FAILURES
from gazeline.web.sources import Source, read_sources
from gazeline.web.urls import is_http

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
        **dict.fromkeys(("secret", "label", "found_on", "former_id"), pl.String),
        "named": pl.Boolean,
        "host": pl.String,
    }
)


def plan_pages(request: Request[PagesSettings]) -> Plan:
    settings, store = request.settings, request.run.store
    if bool(request.sources) == bool(settings.from_run):
        raise InputError("Name the pages to capture, or give --from-run; one of the two.")
    regions = read_regions(store.files, settings.regions) if settings.regions else None
    check_model(settings.model, store.files)
    retried = settings.retry_of and finished_run(store, settings.retry_of, "pages")
    request.memo["credentials"] = credentials = Credentials.read(settings, store.files)
    if settings.from_run:
        stored = _stored_items(finished_run(store, settings.from_run, "pages"), regions)
        frame = _as_frame(item | {"watches": planned_watches(settings, item)} for item in stored)
    else:
        sources = read_sources(store.files, request.sources)
        with closing(discover(sources, credentials, store.files)) as found:
            frame = _as_frame(it for source in found for it in _items(source, credentials, regions))
    if frame.is_empty():
        raise InputError(
            "The sources hold no pages, or `include`, `exclude` and robots.txt leave none."
        )
    if regions and frame["regions"].null_count() == len(frame):
        raise InputError(f"No box in {settings.regions} is for a picture among the sources.")
    frame = _with_labels(_with_all_watches(frame))
    if retried:
        frame = only_failed(frame, retried)
    return Plan(
        with_baselines(_batched(frame), store, settings),
        bool(credentials.secrets or credentials.site_logins),
        settings.from_run,
    )


def recover_credentials(request: Request[PagesSettings], manifest: Manifest) -> Credentials:
    """Read the sources again, and explore again those sites whose pages had secrets."""
    files = request.run.store.files
    credentials = Credentials.read(request.settings, files)
    if manifest.needs_logins:
        plan, columns = request.run.plan_file(manifest), ["secret", "found_on"]
        wanted = pl.DataFrame(plan.read(columns)) if "secret" in plan.schema.names else None
        sites = set() if wanted is None else set(wanted["found_on"].drop_nulls())
        sources = read_sources(files, request.sources)
        with closing(discover(sources, credentials, files, sites)) as found:
            for source in found:
                credentials.identify(source)
    return credentials


def _items(source: Source, credentials: Credentials, regions: RegionFile | None) -> Iterator[Item]:
    settings, identity = credentials.settings, credentials.identify(source)
    item: Item = {"url": redact(source.given), "kind": source.kind, "address": identity.address}
    viewports = (
        source.viewports or settings.site_for("" if source.failure else source.address).viewports
    )
    if source.failure:
        stage = DISCOVER if source.is_list else "plan"
        item |= {"stage": stage, "status": source.failure.status, "cause": source.failure.cause}
        viewports = viewports[:1] if source.is_list else viewports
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
    if identity.has_secret:
        item |= {"secret": identity.key, "label": identity.label, "found_on": source.found_on}
    for viewport in viewports:
        own = item | {"viewport": viewport, "page_id": digest(identity.key, viewport)[:16]}
        if identity.has_secret:
            own["former_id"] = digest(source.address, viewport)[:16]
        watched = own | {"address": source.address}
        yield own | {"watches": planned_watches(settings, watched, source.watch)}


def _with_labels(items: pl.DataFrame) -> pl.DataFrame:
    """Pages that differ only in their secrets get a label, as in `/dash#as-alice`."""
    if items["label"].null_count() < len(items):
        url, label = pl.col("url"), pl.col("label")
        is_shared = pl.col("page_id").n_unique().over("url", "viewport") > 1
        labelled = (
            url + pl.when(url.str.contains("#")).then(pl.lit("-")).otherwise(pl.lit("#")) + label
        )
        items = items.with_columns(pl.when(is_shared, label != "").then(labelled).otherwise(url))
    return items.drop("label")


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
            page["url"] = redact(page["url"])
            if page["status"] != "ok":
                failure = next(failures)  # Both tables are in the order of the plan.
                yield page | {
                    "kind": "failure",
                    "stage": failure["stage"],
                    "cause": redact_text(failure["cause"]),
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
