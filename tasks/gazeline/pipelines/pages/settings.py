"""The settings of the `pages` pipeline."""

import re
from functools import cached_property
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, model_validator

from gazeline.browser.journeys import Journey
from gazeline.browser.options import BrowserOptions, CaptureOptions
from gazeline.crawl.sites import Site, SiteOptions, SiteSettings
from gazeline.elements.watches import Watch
from gazeline.engine.settings import Settings, Unused
from gazeline.inputs.locations import is_http
from gazeline.inputs.options import Location, Options, setting


def _site_keys(sites: dict[str, Site]) -> dict[str, Site]:
    from gazeline.network.urls import normalise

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


def _named_apart(journeys: list[Journey]) -> list[Journey]:
    if len({journey.name for journey in journeys}) < len(journeys):
        raise ValueError("each journey needs a name of its own")
    return journeys


class ScoringOptions(Options):
    TITLE = "Scoring"

    model: str = setting("", "NAME")
    """A saliency model's name or ONNX file. Without it: `web`, or `itti` for `inagaki`."""
    method: str = setting("elements", "NAME")
    """How elements are ranked: `elements`, or the paper's `inagaki`."""
    regions: Location | None = setting(None, "FILE")
    """A file of boxes to score on pictures."""
    fixations: int = setting(5, ge=0, le=50)
    """How many fixations to predict on each screenful."""

    @model_validator(mode="after")
    def _choose_model(self) -> Self:
        from gazeline.elements.scoring import METHODS
        from gazeline.saliency.models import model_name

        if self.method not in METHODS:
            choices = ", ".join(METHODS)
            raise ValueError(f"There is no method {self.method!r}. Choose from {choices}")
        self.model = model_name(self.model or METHODS[self.method].default_model)
        return self


class ComparingOptions(Options):
    TITLE = "Earlier runs"

    from_run: str | None = setting(None, "ID")
    """Score this run's captures again, with no browser."""
    baseline: str | None = setting(None, "ID")
    """Compare with this run. Without it: with the approved run, or else the last good capture."""
    retry_of: str | None = setting(None, "ID")
    """Do only the pages that failed in this run. `gazeline retry` sets it."""
    min_change: float = setting(0.01, "SHARE", ge=0, le=1)
    """The least gain or loss of share that is a change. It must be a fifth of the share too."""
    fail_on_findings: bool = setting(False, shapes_result=False)
    """Exit with status 3 for any high finding, and not only for a broken watch."""
    webhook: str | None = setting(
        None, "URL", shapes_result=False, repr=False, pattern=r"^(https?://[^\s/@]+(/[!-~]*)?)?$"
    )
    """A Slack or Teams webhook to send the findings to. It is a secret, so prefer its variable."""
    watches: list[Watch] = setting([])
    """Elements that matter, each in a `[[watches]]` table."""


class PagesSettings(
    CaptureOptions, ScoringOptions, ComparingOptions, SiteOptions, BrowserOptions, Settings
):
    journeys: Annotated[list[Journey], AfterValidator(_named_apart)] = setting([])
    """Pages behind clicks, each in a `[[journeys]]` table."""
    pictures: Literal["report", "all"] = setting("report", "WHICH")
    """Whose pictures are drawn and stored: those of the `report`'s 50 pages, or of `all`."""
    retries: int = setting(2, ge=0, le=10, shapes_result=False)
    """How often a page is tried again after a server error, a lost connection or a time-out."""
    tabs: int = setting(3, ge=1, le=32, shapes_result=False)
    """Pages in progress on each local worker. On another cluster, its threads decide."""
    sites: Annotated[dict[str, Site], AfterValidator(_site_keys)] = setting({})
    """Settings for single sites, by host."""

    def unused(self) -> Unused:
        yield from super().unused()
        if self.scheduler:
            yield ["tabs"], "with `scheduler`, whose workers' threads are the tabs"
        if self.from_run:
            yield SiteSettings.model_fields, "with `from_run`, which loads no page"

    @property
    def holds_sources(self) -> bool:
        return bool(self.journeys)

    def journey_named(self, name: str | None) -> Journey | None:
        return next((journey for journey in self.journeys if journey.name == name), None)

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
            (key for host in hosts for key in (f"{host}:{port}", host) if key in self.sites), None
        )

    def site_for(self, url: str) -> SiteSettings:
        return self._merged[self.site_key(url)]

    @cached_property
    def _merged(self) -> dict[str | None, SiteSettings]:
        general = {name: value for name, value in self if name in SiteSettings.model_fields}
        merged: dict[str | None, SiteSettings] = {None: SiteSettings(**general)}
        for key, site in self.sites.items():
            own = {name: getattr(site, name) for name in site.model_fields_set}
            merged[key] = merged[None].model_copy(update=own)
        return merged
