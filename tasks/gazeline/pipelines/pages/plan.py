"""From sources to batches of pages."""

import itertools
from contextlib import closing

import polars as pl

from gazeline.crawl.sources import read_sources
from gazeline.engine.items import to_frame
from gazeline.engine.round import Plan, Request, batch_size, in_batches
from gazeline.errors import InputError
from gazeline.pipelines.pages.baselines import with_baselines
from gazeline.pipelines.pages.candidates import journey_pages, pages_of, stored_pages
from gazeline.pipelines.pages.credentials import Credentials
from gazeline.pipelines.pages.discovery import discover
from gazeline.pipelines.pages.following import linked_pages
from gazeline.pipelines.pages.items import Candidate, PageItem
from gazeline.pipelines.pages.retrying import only_failed
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.regions.files import RegionFile, read_regions
from gazeline.saliency.models import check_model
from gazeline.store.reading import finished_run

FEWEST_BATCHES = 20


def plan_pages(request: Request[PagesSettings]) -> Plan:
    """The first wave has what the sources name, and each later one what the last has linked to."""
    settings, run = request.settings, request.run
    if run.round:
        frame = to_frame(Candidate, linked_pages(request, credentials_of(request)))
    else:
        frame = _named_pages(request)
    frame = _with_labels(_with_all_watches(frame))
    if settings.retry_of:
        frame = only_failed(frame, finished_run(run.store, settings.retry_of, "pages"), request)
    frame = with_baselines(frame.filter(pl.col("page_id").is_first_distinct()), run, settings)
    if settings.regions and settings.baseline and frame["baseline"].dtype != pl.Null:
        frame = _with_regions_before(frame, read_regions(run.store.files, settings.regions))
    continues, counted = (
        bool(frame["depth_left"].sum()),
        len(frame) - int(frame["links_only"].sum()),
    )
    credentials: Credentials = request.memo["credentials"]
    needs_logins = bool(credentials.secrets or credentials.site_logins)
    return Plan(_in_batches(frame), needs_logins, settings.from_run, counted, continues)


def _named_pages(request: Request[PagesSettings]) -> pl.DataFrame:
    settings, store = request.settings, request.run.store
    if bool(request.sources or (settings.journeys and not settings.from_run)) == bool(
        settings.from_run
    ):
        raise InputError("Name the pages to capture, or give --from-run; one of the two.")
    regions = read_regions(store.files, settings.regions) if settings.regions else None
    check_model(settings.model, store.files)
    if settings.retry_of:
        finished_run(store, settings.retry_of, "pages")
    request.memo["credentials"] = credentials = Credentials.read(settings, store.files)
    if settings.from_run:
        earlier = finished_run(store, settings.from_run, "pages")
        frame = to_frame(Candidate, stored_pages(earlier, settings, regions))
    else:
        sources = read_sources(store.files, request.sources)
        with closing(discover(sources, credentials, store.files)) as found:
            pages = (page for source in found for page in pages_of(source, credentials, regions))
            frame = to_frame(Candidate, itertools.chain(pages, journey_pages(credentials)))
    if frame.is_empty():
        raise InputError(
            "The sources hold no pages, or `include`, `exclude` and robots.txt leave none."
        )
    if regions and frame["regions"].dtype == pl.Null and not settings.baseline:
        raise InputError(f"No box in {settings.regions} is for a picture among the sources.")
    return frame


def _with_regions_before(pages: pl.DataFrame, regions: RegionFile) -> pl.DataFrame:
    """A named area may lie elsewhere on the picture that a page is compared with."""
    urls = pages["baseline"].struct.field("url")
    before = (PageItem("", "", "", "image", regions=tuple(regions.on(url or ""))) for url in urls)
    return pages.with_columns(regions_before=to_frame(PageItem, before)["regions"])


def _in_batches(pages: pl.DataFrame) -> pl.DataFrame:
    """A journey's captures make one item, in a batch of its own."""
    is_journey = pl.col("journey").is_not_null() & (pl.col("kind") == "page")
    if (states := pages.filter(is_journey)).is_empty():
        return _batched(pages)
    key = ["journey", "viewport"]
    later = states.group_by(key).agg(later=pl.struct("page_id", "state", "baseline").slice(1))
    firsts = states.unique(key, keep="first", maintain_order=True).drop("later", "host")
    journeys = in_batches(firsts.join(later, key, maintain_order="left"), 1)
    others = _batched(pages.filter(~is_journey)).with_columns(pl.col("batch") + len(journeys))
    return pl.concat([journeys, others], how="diagonal_relaxed")


def credentials_of(request: Request[PagesSettings]) -> Credentials:
    """If another process planned: read the sources again, and the sitemaps that had secrets."""
    files, run = request.run.store.files, request.run.in_round(0)
    if isinstance(known := request.memo.get("credentials"), Credentials):
        return known
    credentials = Credentials.read(request.settings, files)
    if run.planned().needs_logins:
        sites = set(pl.DataFrame(run.plan_file().read(["found_on"]))["found_on"].drop_nulls())
        with closing(
            discover(read_sources(files, request.sources), credentials, files, sites)
        ) as found:
            for source in found:
                credentials.identify(source)
        list(journey_pages(credentials))
    request.memo["credentials"] = credentials
    return credentials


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
