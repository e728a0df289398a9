"""From sources to batches of pages."""

from collections.abc import Iterator
from contextlib import closing
from urllib.parse import urlsplit

import polars as pl

from gazeline.crawl.sources import Source, read_sources
from gazeline.engine.items import to_frame
from gazeline.engine.round import Plan, Request, batch_size
from gazeline.errors import InputError
from gazeline.inputs.locations import is_http
from gazeline.pipelines.pages.baselines import with_baselines
from gazeline.pipelines.pages.credentials import Credentials
from gazeline.pipelines.pages.discovery import discover
from gazeline.pipelines.pages.items import IMAGE_VIEWPORT, Candidate, Failure
from gazeline.pipelines.pages.retrying import only_failed
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.tables import DISCOVER, PAGES
from gazeline.pipelines.pages.watching import watches_on
from gazeline.redaction import redact, redact_text
from gazeline.regions.files import RegionFile, read_regions
from gazeline.saliency.models import check_model
from gazeline.store.content import digest
from gazeline.store.reading import finished_run, read_chunks
from gazeline.store.run import Run
from gazeline.store.run_tables import FAILURES

FEWEST_BATCHES = 20


def plan_pages(request: Request[PagesSettings]) -> Plan:
    settings, store = request.settings, request.run.store
    if bool(request.sources) == bool(settings.from_run):
        raise InputError("Name the pages to capture, or give --from-run; one of the two.")
    regions = read_regions(store.files, settings.regions) if settings.regions else None
    check_model(settings.model, store.files)
    retried = settings.retry_of and finished_run(store, settings.retry_of, "pages")
    request.memo["credentials"] = credentials = Credentials.read(settings, store.files)
    if settings.from_run:
        earlier = finished_run(store, settings.from_run, "pages")
        frame = to_frame(Candidate, _stored_items(earlier, settings, regions))
    else:
        sources = read_sources(store.files, request.sources)
        with closing(discover(sources, credentials, store.files)) as found:
            frame = to_frame(
                Candidate,
                (page for source in found for page in pages_of(source, credentials, regions)),
            )
    if frame.is_empty():
        raise InputError(
            "The sources hold no pages, or `include`, `exclude` and robots.txt leave none."
        )
    if regions and frame["regions"].dtype == pl.Null:
        raise InputError(f"No box in {settings.regions} is for a picture among the sources.")
    frame = _with_labels(_with_all_watches(frame))
    if retried:
        frame = only_failed(frame, retried)
    needs_logins = bool(credentials.secrets or credentials.site_logins)
    return Plan(with_baselines(_batched(frame), store, settings), needs_logins, settings.from_run)


def recover_credentials(request: Request[PagesSettings]) -> Credentials:
    """Read the sources again, and explore again those sites whose pages had secrets."""
    files = request.run.store.files
    credentials = Credentials.read(request.settings, files)
    if request.run.planned().needs_logins:
        sites = set(
            pl.DataFrame(request.run.plan_file().read(["found_on"]))["found_on"].drop_nulls()
        )
        sources = read_sources(files, request.sources)
        with closing(discover(sources, credentials, files, sites)) as found:
            for source in found:
                credentials.identify(source)
    return credentials


def pages_of(
    source: Source, credentials: Credentials, regions: RegionFile | None
) -> Iterator[Candidate]:
    """One for each of the source's viewports."""
    settings, identity, failure = credentials.settings, credentials.identify(source), None
    viewports = (
        source.viewports or settings.site_for("" if source.failure else source.address).viewports
    )
    if source.failure:
        stage = DISCOVER if source.is_list else "plan"
        failure = Failure(stage, source.failure.status, source.failure.cause)
        viewports = viewports[:1] if source.is_list else viewports
    is_image, is_secret = source.kind == "image", identity.has_secret
    assert source.kind != "sitemap"
    for viewport in [IMAGE_VIEWPORT] if is_image else viewports:
        yield Candidate(
            digest(identity.key, viewport)[:16],
            redact(source.given),
            viewport,
            source.kind,
            identity.address,
            source.named,
            source.wait_for,
            source.hide,
            regions=tuple(regions.on(source.address)) if regions and is_image else (),
            watches=watches_on(source.address, viewport, settings, source.watch),
            secret=identity.key if is_secret else None,
            found_on=source.found_on if is_secret else None,
            failure=failure,
            host=urlsplit(source.address).netloc if is_http(source.address) and not failure else "",
            label=identity.label if is_secret else None,
            former_id=digest(source.address, viewport)[:16] if is_secret else None,
        )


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
    if items["watches"].dtype == pl.Null or items["page_id"].is_unique().all():
        return items
    watches = pl.col("watches").list.explode(empty_as_null=False, keep_nulls=False).implode()
    return items.with_columns(watches.over("page_id"))


def _stored_items(
    earlier: Run, settings: PagesSettings, regions: RegionFile | None
) -> Iterator[Candidate]:
    """Pages that failed then fail again, with the same cause."""
    columns = ["page_id", "url", "viewport", "status", "capture_path", "captured_at"]
    failures = (row for chunk in read_chunks(earlier, FAILURES) for row in chunk.to_dicts())
    for chunk in read_chunks(earlier, PAGES, columns):
        for page_id, url, viewport, status, path, captured_at in chunk.iter_rows():
            url, failure = redact(url), None
            if status != "ok":
                row = next(failures)  # Both tables are in the order of the plan.
                failure = Failure(row["stage"], status, redact_text(row["cause"]))
            yield Candidate(
                page_id,
                url,
                viewport,
                "failure" if failure else "stored",
                regions=tuple(regions.on(url)) if regions and viewport == IMAGE_VIEWPORT else (),
                watches=watches_on(url, viewport, settings),
                capture_path=path,
                captured_at=captured_at,
                failure=failure,
            )


def _batched(items: pl.DataFrame) -> pl.DataFrame:
    """Drop duplicates, and let hosts take turns, so that workers seldom wait for the same one.

    A host's turn is never split between batches: its pages then share a tab, which saves a third
    of their cost. Short turns come last, so that the workers end together.
    """
    keys = items["page_id", "host"].with_row_index().filter(pl.col("page_id").is_first_distinct())
    size, place = batch_size(len(keys), FEWEST_BATCHES), pl.int_range(pl.len(), dtype=pl.Int32)
    keys = keys.select(
        "index", host=pl.col("index").min().over("host"), turn=place.over("host") // size
    ).sort(-pl.len().cast(pl.Int32).over("host", "turn"), "turn", "host", "index")
    start = keys.with_columns(place=place).select(pl.col("place").min().over("host", "turn"))
    # Turns that start within half a batch of each other make one, and never overfill it.
    batch = (start["place"] // (size // 2 + 1)).rle_id().cast(pl.Int32)
    return items.drop("host").rechunk()[keys["index"]].with_columns(batch=batch)
