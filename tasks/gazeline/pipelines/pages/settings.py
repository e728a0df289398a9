"""The settings of the `pages` pipeline."""

import re
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from gazeline.inputs.fields import Location
from gazeline.pipelines.settings import Settings
from gazeline.saliency.models import model_name
from gazeline.web.scoring import METHODS
from gazeline.web.sites import Site, SiteOptions
from gazeline.web.urls import is_http, normalise
from gazeline.web.watches import Watch


def _site_keys(sites: dict[str, Site]) -> dict[str, Site]:
    keyed = {}
    for name, site in sites.items():
        match = re.fullmatch(r"(?:https?://)?(\*\.)?([^/*@]+?)(:\d+)?/?", name)
        if not match:
            raise ValueError(
                "a site is named by its host, such as example.com, *.example.com or localhost:8000"
            )
        host = urlsplit(normalise(f"http://{match[2]}")).netloc
        keyed[f"{match[1] or ''}{host}{match[3] or ''}"] = site
    return keyed


class PagesSettings(Settings, SiteOptions):
    model_config = Settings.model_config
    SECTION: ClassVar[str] = "pages"
    FREE_TO_CHANGE: ClassVar[set[str]] = Settings.FREE_TO_CHANGE | {
        "browser",
        "sandbox",
        "tabs",
        "per_host",
        "delay_s",
        "contact",
        "retries",
        "memory_mb",
    }

    model: str = ""
    """The saliency model. Without it: `web`, or `itti` for the `inagaki` method."""
    method: str = "elements"
    """How elements are ranked: `elements`, or the paper's `inagaki`."""
    full_page: bool = False
    """Capture the whole page, and score each screenful."""
    regions: Location | None = None
    """A file of boxes to score on pictures."""
    from_run: str | None = None
    """Score this run's captures again, with no browser."""
    baseline: str | None = None
    """Compare with this run. Without it, each page is compared with its last good capture."""
    retry_of: str | None = None
    """Do only the pages that failed in this run. `gazeline retry` sets it."""
    min_change: float = Field(0.01, ge=0, le=1)
    """The least gain or loss of share that is a change. It must be a fifth of the share too."""
    watches: list[Watch] = Field(default_factory=list)
    """Elements that matter, each in a `[[watches]]` table."""
    fixations: int = Field(5, ge=0, le=50)
    """How many fixations to predict on each screenful."""
    timeout_s: float = Field(30, gt=0, le=600)
    """The time limit of one page. Each further screenful adds 5 s."""
    retries: int = Field(2, ge=0, le=10)
    """How often a page is tried again after a server error, a lost connection or a time-out."""
    settle_s: float = Field(2.5, ge=0, le=60)
    """How far the page's own clock is run on after it has loaded. This takes no real time."""
    cookie_banners: Literal["hide", "keep"] = "hide"
    """Banners are hidden or left as they are; they are never accepted."""
    offline: bool = False
    """Let pages reach nothing but this machine."""
    contact: str | None = Field(None, pattern=r"^[!-'*-~]+$")
    """A URL or e-mail address to add to the User-Agent."""
    browser: str | None = None
    """The path of Chromium on the workers. Without it, it is looked for."""
    sandbox: bool = True
    """Chromium's sandbox. It is always off for root."""
    tabs: int = Field(3, ge=1, le=32)
    """Pages in progress on each local worker. On another cluster, its threads decide."""
    memory_mb: int | None = Field(None, ge=1000)
    """The size of a worker with its browser. Without it: 500 for each tab, and at least 1,500."""
    sites: Annotated[dict[str, Site], AfterValidator(_site_keys)] = Field(default_factory=dict)
    """Settings for single sites, by host."""

    @model_validator(mode="after")
    def _choose_model(self) -> Self:
        if self.method not in METHODS:
            raise ValueError(
                f"There is no method {self.method!r}. Choose from {', '.join(METHODS)}"
            )
        self.model = model_name(self.model or METHODS[self.method].default_model)
        return self

    @property
    def threads_per_worker(self) -> int:
        return self.tabs

    @property
    def retries_per_item(self) -> int:
        return self.retries

    def site_key(self, url: str) -> str | None:
        """The most specific entry of `sites` for the URL."""
        if not self.sites or not is_http(url):
            return None
        parts = urlsplit(url)
        host = re.sub(r":\d+$", "", parts.netloc)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        labels = host.split(".")
        hosts = [host, *("*." + ".".join(labels[at:]) for at in range(1, len(labels)))]
        return next(
            (key for it in hosts for key in (f"{it}:{port}", it) if key in self.sites), None
        )

    def site_for(self, url: str) -> Site:
        """The general settings, with the site's own over them."""
        return self._merged[self.site_key(url)]

    @cached_property
    def _merged(self) -> dict[str | None, Site]:
        general = Site(**{name: getattr(self, name) for name in SiteOptions.model_fields})
        own: dict[str | None, Site] = {
            key: general.model_copy(
                update={name: getattr(site, name) for name in site.model_fields_set}
            )
            for key, site in self.sites.items()
        }
        return {None: general, **own}
