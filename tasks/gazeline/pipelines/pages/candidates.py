"""The pages that a source, a journey or an earlier run stands for."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from gazeline.crawl.sources import Source, parse_source
from gazeline.errors import InputError
from gazeline.inputs.locations import is_http
from gazeline.network.urls import origin_of
from gazeline.pipelines.pages.credentials import Credentials, Identity
from gazeline.pipelines.pages.items import IMAGE_VIEWPORT, Candidate, Failure
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.tables import DISCOVER, PAGES
from gazeline.pipelines.pages.watching import watches_on
from gazeline.redaction import redact, redact_text
from gazeline.regions.files import RegionFile
from gazeline.store.content import digest
from gazeline.store.reading import read_chunks
from gazeline.store.run import Run
from gazeline.store.run_tables import FAILURES


def pages_of(
    source: Source,
    credentials: Credentials,
    regions: RegionFile | None = None,
    identity: Identity | None = None,
) -> Iterator[Candidate]:
    """One for each of the source's viewports."""
    settings, failure = credentials.settings, None
    identity = identity or credentials.identify(source)
    viewports = (
        source.viewports or settings.site_for("" if source.failure else source.address).viewports
    )
    if source.failure:
        stage = DISCOVER if source.is_list else "plan"
        failure = Failure(stage, source.failure.status, source.failure.cause)
        viewports = viewports[:1] if source.is_list else viewports
    is_image, is_secret = source.kind == "image", identity.has_secret
    crawl = _crawl_from(source, credentials, identity)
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
            root=source.root,
            **crawl,
            host=urlsplit(source.address).netloc if is_http(source.address) and not failure else "",
            label=identity.label if is_secret else None,
            former_id=digest(source.address, viewport)[:16] if is_secret else None,
        )


def _crawl_from(source: Source, credentials: Credentials, identity: Identity) -> dict[str, Any]:
    """Further fields, on a site whose links are followed. A sitemap's page is one step in."""
    site = credentials.settings.site_for("" if source.failure else source.address)
    if not (site.depth and source.kind == "page" and is_http(source.address)):
        return {}
    origin, is_start = origin_of(source.address), source.found_on is None
    has_own_login = source.login not in (None, credentials.site_logins.get(origin))
    return {
        "site": origin,
        "origins": (origin,),
        "depth_left": site.depth - (not is_start),
        "is_start": is_start,
        "links_only": not site.keeps(source.address),
        "login_key": identity.key if has_own_login else None,
    }


def journey_pages(credentials: Credentials) -> Iterator[Candidate]:
    """One for each capture of each journey, on each viewport."""
    settings = credentials.settings
    for journey in settings.journeys:
        source = parse_source(journey.url.strip())
        if source.kind not in ("page", "failure"):
            raise InputError(f"The journey {journey.name} must start at a page.")
        for start in pages_of(
            replace(source, viewports=tuple(journey.viewports or ())), credentials
        ):
            start = replace(
                start, site=None, depth_left=0, links_only=False, former_id=None, label=None
            )
            watches = watches_on(start.address, start.viewport, settings, is_journey=True)
            for state in journey.states:
                page_id = digest(journey.name, state, start.page_id)[:16]
                yield replace(
                    start, page_id=page_id, journey=journey.name, state=state, watches=watches
                )


def stored_pages(
    earlier: Run, settings: PagesSettings, regions: RegionFile | None
) -> Iterator[Candidate]:
    """Pages that failed then fail again, with the same cause."""
    columns = ["page_id", "url", "viewport", "status", "capture_path", "captured_at"]
    columns += ["journey", "state"]
    failures = (row for chunk in read_chunks(earlier, FAILURES) for row in chunk.to_dicts())
    for chunk in read_chunks(earlier, PAGES, columns):
        for page_id, url, viewport, status, path, captured_at, journey, state in chunk.iter_rows():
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
                watches=watches_on(url, viewport, settings, is_journey=bool(journey)),
                capture_path=path,
                captured_at=captured_at,
                failure=failure,
                journey=journey,
                state=state,
            )
