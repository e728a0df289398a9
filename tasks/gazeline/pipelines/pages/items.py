"""A planned page, as it goes from the plan to a worker."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

import polars as pl

from gazeline.elements.watches import Watch
from gazeline.regions.boxes import BOX
from gazeline.regions.files import Region

IMAGE_VIEWPORT = "image"


@dataclass(frozen=True)
class Failure:
    """Why a page fails without being tried."""

    stage: str
    status: str
    cause: str


@dataclass(frozen=True)
class Baseline:
    """The earlier capture that a page is compared with."""

    run_id: str
    url: str
    capture_path: str
    size_mb: float


@dataclass(frozen=True)
class State:
    """A later capture of a journey."""

    page_id: str
    state: str
    baseline: Baseline | None = None


@dataclass(frozen=True)
class PageItem:
    page_id: str
    url: str
    """As the tables show it."""
    viewport: str
    kind: Literal["page", "image", "stored", "failure"]
    address: str = ""
    """What to load, without its secrets."""
    named: bool = True
    """The user named its host, so that may be a private one."""
    wait_for: str | None = None
    hide: str | None = None
    regions: tuple[Region, ...] = ()
    regions_before: tuple[Region, ...] = ()
    """Those of a baseline that is another picture."""
    watches: tuple[Watch, ...] = ()
    secret: str | None = None
    """The key under which `Credentials` has its secrets."""
    found_on: str | None = None
    """Where those secrets are to be had again: a site with sitemaps, or a link's key."""
    root: str | None = None
    """The folder that it is served from."""
    site: str | None = None
    """Where links are followed: the origin from which the way to it started."""
    origins: tuple[str, ...] = ()
    """Those within which its links are followed. A start page adds the one that it ends on."""
    depth_left: int = 0
    is_start: bool = False
    links_only: bool = False
    """It is loaded for its links, and gets no rows."""
    login_key: str | None = None
    """The `secret` whose login it inherits."""
    journey: str | None = None
    state: str | None = None
    later: tuple[State, ...] = ()
    capture_path: str | None = None
    captured_at: datetime | None = None
    failure: Failure | None = None
    baseline: Baseline | None = None

    @property
    def boxes(self) -> pl.DataFrame | None:
        return pl.DataFrame(map(vars, self.regions))["name", "tag", *BOX] if self.regions else None

    @property
    def boxes_before(self) -> pl.DataFrame | None:
        return replace(self, regions=self.regions_before or self.regions).boxes

    @property
    def key_columns(self) -> dict[str, str | None]:
        return {name: getattr(self, name) for name in ("page_id", "url", "viewport", "state")}

    def pages(self) -> list[PageItem]:
        """One for each row that it gets in `pages`."""
        later = (replace(self, later=(), **vars(state)) for state in self.later)
        return [] if self.links_only else [replace(self, later=()), *later]


@dataclass(frozen=True)
class Candidate(PageItem):
    """A page while it is being planned. These fields do not reach the plan."""

    host: str = ""
    label: str | None = None
    has_new_parent: bool = False
    """The page that links to it gets rows in this run."""
    former_id: str | None = None
    """The id that a store may know it by, from when ids were made with secrets."""
