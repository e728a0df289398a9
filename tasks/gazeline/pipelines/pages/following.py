"""Follow the links of rendered pages. Each wave's captures say what the next wave is to load."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from gazeline.browser.verdicts import SPOILT
from gazeline.browser.visit import Capture
from gazeline.crawl.links import followable
from gazeline.crawl.sources import Source, failed
from gazeline.engine.items import read_batches
from gazeline.engine.round import Request
from gazeline.errors import ItemError
from gazeline.inputs.locations import is_http
from gazeline.network.urls import origin_of
from gazeline.pipelines.pages.candidates import pages_of
from gazeline.pipelines.pages.credentials import Credentials, Identity, secret_identity
from gazeline.pipelines.pages.items import Candidate, PageItem
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.watching import watches_on
from gazeline.redaction import MASK
from gazeline.store.parts import UNSTAGED, Rows
from gazeline.store.publish import staged_rows
from gazeline.store.run import Run

LINKS = "_links"
DEFAULT_MAX_PAGES = 1000
LOADS_PER_PAGE = 10
"""Pages that `include` leaves out are still loaded for their links, up to so many for each kept."""
LOST_AFTER = 3
"""When so many pages cannot be had from their host, whole parts of the site may be unknown."""
_HOST_STATUSES = ("unreachable", "rate_limited", "timeout")
_SCHEMA = pl.Schema(dict.fromkeys(("page_id", "final_url", "status", "cause"), pl.String))
_SCHEMA.update(is_local=pl.Boolean(), links=pl.List(pl.String))


def link_rows(item: PageItem, capture: Capture, allows: Callable[[str], bool]) -> Rows:
    """A link is staged by its key: its address without secrets, after its number among its like.

    A token may be new on every page. Only on one page do two tokens mean two pages.
    """
    origins = {*item.origins, *([origin_of(capture.final_url)] if item.is_start else ())}
    keys, alike = dict[str, str](), Counter[str]()
    for given, masked in capture.links.items():
        link = followable(given) if origin_of(given) in origins else None
        if link and link not in keys and (address := followable(masked)) and allows(link):
            alike[address] += 1
            keys[link] = f"{alike[address]} {address}"
    row = {"final_url": capture.final_url, "is_local": capture.is_local, "links": [*keys.values()]}
    rows = {LINKS: pl.DataFrame([row | {"page_id": item.page_id}], _SCHEMA)}
    secrets = [(key, link) for link, key in keys.items() if not key.endswith(f" {link}")]
    return rows | ({UNSTAGED: pl.DataFrame(secrets, orient="row")} if secrets else {})


def lost_link_rows(item: PageItem, failure: ItemError) -> Rows:
    """A start page that is gone or forbidden has a row that says enough."""
    may_mend = failure.transient or failure.status in (
        *_HOST_STATUSES,
        *SPOILT,
        "worker_killed",
        "crashed",
    )
    if item.depth_left and (may_mend if item.is_start else failure.status in _HOST_STATUSES):
        row = {"page_id": item.page_id, "status": failure.status, "cause": failure.cause}
        return {LINKS: pl.DataFrame([row], _SCHEMA)}
    return {}


def linked_pages(request: Request[PagesSettings], credentials: Credentials) -> Iterator[Candidate]:
    """Those that the last wave has linked to, and that no wave has had."""
    settings, waves = request.settings, request.run.in_round(0).waves()[: request.run.round]
    seen, loaded, kept = set[str](), Counter[str | None](), Counter[str | None]()

    def count(page: PageItem) -> None:
        if (key := page.secret or page.address) not in seen:
            seen.add(key)
            loaded[page.site] += 1
            kept[page.site] += not page.links_only

    for wave in waves:
        for page in (page for _, batch in read_batches(PageItem, wave) for page in batch):
            if not page.journey and is_http(page.address):
                count(page)
        for rows in staged_rows(wave, LINKS):  # Where a redirect has led is known too.
            seen.update(filter(None, map(followable, rows["final_url"].drop_nulls())))
    lost = Counter[str | None]()
    for parents, row in _with_links(waves[-1]):
        parent, site = parents[0], settings.site_for(parents[0].site or "")
        if row["status"]:
            lost[parent.site] += 1
            if parent.is_start or lost[parent.site] == LOST_AFTER:
                yield from _lost(parent, row, credentials)
        most = site.max_pages or DEFAULT_MAX_PAGES
        for key in row["links"] or ():
            if kept[parent.site] >= most or loaded[parent.site] >= LOADS_PER_PAGE * most:
                break
            for page in _pages_at(key, parents, row, seen, credentials):
                count(page)
                yield page


def learn_link_secrets(request: Request[PagesSettings], credentials: Credentials) -> None:
    """Give the credentials the secrets of this wave's links, which are staged nowhere."""
    links = dict(reversed(request.unstaged.get(request.run.round - 1, [])))
    for page in (page for _, batch in read_batches(PageItem, request.run) for page in batch):
        url = links.get(page.found_on, page.address)
        if page.secret and (page.found_on in links or MASK not in url):
            credentials.secrets[page.secret] = url, _login(page, page.address, credentials)


def _with_links(wave: Run) -> Iterator[tuple[list[PageItem], dict[str, Any]]]:
    """Each page's row, with its items on all viewports. Its own comes first."""
    pages, alike = {}, defaultdict(list)
    for page in (page for _, batch in read_batches(PageItem, wave) for page in batch):
        if page.depth_left:
            pages[page.page_id] = page
            alike[page.secret or page.address].append(page)
    for row in (row for rows in staged_rows(wave, LINKS) for row in rows.iter_rows(named=True)):
        page = pages[row["page_id"]]
        yield [page, *alike[page.secret or page.address]], row


def _pages_at(
    key: str, parents: list[PageItem], row: dict[str, Any], seen: set[str], credentials: Credentials
) -> list[Candidate]:
    """They inherit what a catalogue has said of their start page."""
    (number, address), parent, settings = key.split(" ", 1), parents[0], credentials.settings
    login, site = _login(parent, address, credentials), settings.site_for(parent.site or "")
    is_secret = login or MASK in address
    identity = secret_identity(address, login, int(number)) if is_secret else Identity(address)
    links_only, depth_left = not site.keeps(address), parent.depth_left - 1
    if identity.key in seen or site.excludes(address) or (links_only and not depth_left):
        return []
    viewports = tuple(dict.fromkeys(own.viewport for own in parents[1:]))
    source = Source(
        address, address, "page", viewports, parent.wait_for, parent.hide, None, row["is_local"]
    )
    general = watches_on(parent.address, parent.viewport, settings)
    inherited = tuple(
        watch for watch in parent.watches if watch not in general and watch.url == "*"
    )
    origins = {*parent.origins, *([origin_of(row["final_url"])] if parent.is_start else ())}
    place = {"site": parent.site, "origins": tuple(sorted(origins)), "login_key": parent.login_key}
    way: Any = place | {"depth_left": depth_left, "is_start": False, "links_only": links_only}
    return [
        replace(
            page,
            **way,
            found_on=key if is_secret else None,
            watches=page.watches + inherited,
            has_new_parent=not parent.links_only,
        )
        for page in pages_of(source, credentials, identity=identity)
    ]


def _login(page: PageItem, address: str, credentials: Credentials) -> str | None:
    is_inherited = page.login_key and origin_of(address) == page.site
    return credentials.secrets.get(page.login_key or "", ("", None))[1] if is_inherited else None


def _lost(page: PageItem, row: dict[str, Any], credentials: Credentials) -> Iterator[Candidate]:
    failure = ItemError(row["status"], f"Its links cannot be followed. {row['cause']}")
    return pages_of(replace(failed(f"links:{page.address}", failure), is_list=True), credentials)
