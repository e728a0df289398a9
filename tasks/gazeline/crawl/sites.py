"""The settings that may differ from site to site."""

import re

from pydantic import SecretStr, field_validator

from gazeline.browser.options import CaptureOptions, PageOptions
from gazeline.inputs.options import Location, Options, Texts, setting, with_variables
from gazeline.network.patterns import matches


class DiscoveryOptions(Options):
    TITLE = "Finding pages"

    sitemaps: bool = False
    """Add the pages in each site's sitemaps, found through robots.txt."""
    depth: int = setting(0, ge=0)
    """Follow links within the site this many steps."""
    max_pages: int | None = setting(None, ge=1)
    """The most pages to find on one site. Without it, links stop at 1,000 and sitemaps go on."""
    include: Texts = setting([], "PATTERN")
    """Keep only the pages that match one of these patterns."""
    exclude: Texts = setting([], "PATTERN")
    """Leave out the pages that match one of these patterns."""

    def excludes(self, url: str) -> bool:
        return any(matches(url, pattern) for pattern in self.exclude)

    def keeps(self, url: str) -> bool:
        included = not self.include or any(matches(url, pattern) for pattern in self.include)
        return included and not self.excludes(url)


class PolitenessOptions(Options):
    TITLE = "Politeness"

    obey_robots: bool = True
    """Obey robots.txt and its Crawl-delay. Turn it off only for sites of your own."""
    per_host: int | None = setting(None, ge=1, shapes_result=False)
    """Pages loading at once from one host, over all workers. Without it: 2, or any on loopback."""
    delay_s: float | None = setting(None, ge=0, le=60, shapes_result=False)
    """Seconds between pages of one host. Without it: 1, or 0 on loopback."""


class SiteOptions(PageOptions, DiscoveryOptions, PolitenessOptions):
    """The general settings that a site may override."""


class Site(SiteOptions):
    headers: dict[str, SecretStr] = setting({})
    """Sent to this site only. `${NAME}` stands for an environment variable."""
    login_state: Location | None = None
    """A Playwright storage-state file with the site's cookies and local storage."""

    @field_validator("headers")
    @classmethod
    def _expand(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        expanded = {}
        for name, secret in headers.items():
            value = with_variables(secret.get_secret_value()).strip()
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+: [\t -~]*", f"{name}: {value}", re.ASCII):
                raise ValueError(f"the header {name!r} holds characters that HTTP does not allow")
            expanded[name] = SecretStr(value)
        return expanded


class SiteSettings(CaptureOptions, Site):
    """All that holds for one site: the general settings, with the site's own over them."""
