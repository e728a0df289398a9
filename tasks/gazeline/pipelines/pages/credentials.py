"""The secrets of a run. The driver reads them, and they are stored nowhere."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from gazeline.inputs.files import Files
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.web.sites import login_state_for, read_login_state
from gazeline.web.sources import SITEMAP_PREFIX, Source, as_url
from gazeline.web.urls import Logins, is_http, redact
from gazeline.web.visit import Visit


@dataclass
class Credentials:
    settings: PagesSettings
    logins: Logins = field(default_factory=Logins)
    states: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)

    @classmethod
    def read(
        cls, settings: PagesSettings, files: Files, sources: Iterable[Source] = ()
    ) -> "Credentials":
        locations = {site.login_state for site in settings.sites.values() if site.login_state}
        credentials = cls(settings, states={it: read_login_state(files, it) for it in locations})
        for source in sources:
            credentials.note(source)
        return credentials

    def note(self, source: Source) -> None:
        if (
            source.kind != "failure"
            and is_http(source.address)
            and redact(source.given) != source.given
        ):
            self.logins.add(as_url(source.given.removeprefix(SITEMAP_PREFIX)))

    def visit(self, url: str, named: bool = True) -> Visit:
        """A visit to the URL, with the settings and secrets of its site and of no other."""
        settings, site = self.settings, self.settings.site_for(url)
        headers = {name: value.get_secret_value() for name, value in site.headers.items()}
        return Visit(
            url=self.logins.address(url),
            named=named,
            offline=settings.offline,
            full_page=settings.full_page,
            timeout_s=settings.timeout_s,
            settle_s=settings.settle_s,
            hide_cookie_banners=settings.cookie_banners == "hide",
            wait_for=site.wait_for,
            hide=tuple(site.hide),
            contact=settings.contact,
            headers=headers | self.logins.headers(url),
            login_state=login_state_for(self.states[site.login_state], url)
            if site.login_state
            else None,
        )
