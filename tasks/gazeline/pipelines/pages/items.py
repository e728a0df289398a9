"""A planned page, as it goes from the plan to a worker."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import polars as pl

from gazeline.elements.watches import Watch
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
    watches: tuple[Watch, ...] = ()
    secret: str | None = None
    """The key under which `Credentials` has its secrets."""
    found_on: str | None = None
    """The site to crawl again for those secrets."""
    capture_path: str | None = None
    captured_at: datetime | None = None
    failure: Failure | None = None
    baseline: Baseline | None = None

    @property
    def boxes(self) -> pl.DataFrame | None:
        return pl.DataFrame(map(vars, self.regions)) if self.regions else None

    @property
    def key_columns(self) -> dict[str, str]:
        return {"page_id": self.page_id, "url": self.url, "viewport": self.viewport}


@dataclass(frozen=True)
class Candidate(PageItem):
    """A page while it is being planned. These fields do not reach the plan."""

    host: str = ""
    label: str | None = None
    former_id: str | None = None
    """The id that a store may know it by, from when ids were made with secrets."""
