"""The secrets of a run. The driver reads them, and they are stored nowhere.

So a page is known by its address without them, and the secrets are put back to load it.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from gazeline.browser.visit import Visit
from gazeline.crawl.login_state import login_state_for, read_login_state
from gazeline.crawl.sources import Source
from gazeline.errors import ItemError
from gazeline.inputs.files import Files
from gazeline.inputs.locations import is_http
from gazeline.network.urls import basic_authorization, origin_of
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.redaction import MASK, looks_random, redact, redact_text

# A signed link is made anew each night, with the times that it is good for (S3, Google, Azure).
_SIGNATURE = re.compile(r"(?i)[?&-](signature|sig)=")
_SIGNED_FOR = re.compile(
    r"(?i)([?&](?:x-(?:amz|goog)-(?:date|expires)|expires|policy|s[et])=)[^&#]*"
)


@dataclass(frozen=True)
class Identity:
    address: str
    """Without secrets."""
    label: str = ""
    """What tells it from other pages of that address: `as-USER`, a number, or both."""
    has_secret: bool = False

    @property
    def key(self) -> str:
        return f"{self.address} {self.label}".rstrip()


@dataclass
class Credentials:
    settings: PagesSettings
    states: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    secrets: dict[str, tuple[str, str | None]] = field(default_factory=dict, repr=False)
    """The whole URL and the login, by `Identity.key`."""
    site_logins: dict[str, str] = field(default_factory=dict, repr=False)
    """The first login for each origin, which serves the pages that have none of their own."""
    _numbers: dict[str, dict[tuple[str, str | None], int]] = field(default_factory=dict, repr=False)

    @classmethod
    def read(cls, settings: PagesSettings, files: Files) -> Credentials:
        locations = {site.login_state for site in settings.sites.values() if site.login_state}
        return cls(
            settings, {location: read_login_state(files, location) for location in locations}
        )

    def note_login(self, source: Source) -> None:
        if source.login:
            self.site_logins.setdefault(origin_of(source.address), source.login)

    def identify(self, source: Source) -> Identity:
        """Keep the page's secrets. Those that differ in nothing else are numbered as they come."""
        if source.kind != "page" or not is_http(source.address):
            return Identity(source.address)
        address, url = redact_text(source.address), source.address
        if "#" not in url and (fragment := re.search("#.*", source.given)):
            url += fragment[0] if redact(fragment[0]) != fragment[0] else ""
        if url == address and not source.login:
            return Identity(address)
        numbers = self._numbers.setdefault(secret_identity(address, source.login, 1).key, {})
        number = numbers.setdefault((url, source.login), len(numbers) + 1)
        identity = secret_identity(address, source.login, number)
        self.secrets[identity.key] = url, source.login
        return identity

    def for_workers(self) -> Credentials:
        return Credentials(self.settings, self.states, self.secrets, self.site_logins)

    def restore(self, key: str) -> tuple[str, str | None]:
        if key not in self.secrets:
            cause = "Its secret is not stored, and the sources no longer hold this page."
            raise ItemError("bad_input", cause)
        return self.secrets[key]

    def visit(self, url: str, named: bool = True, login: str | None = None) -> Visit:
        """A visit to the URL, with the settings and secrets of its site and of no other."""
        site = self.settings.site_for(url)
        headers = {name: value.get_secret_value() for name, value in site.headers.items()}
        if login := login or self.site_logins.get(origin_of(url)):
            headers["Authorization"] = basic_authorization(login)
        state = login_state_for(self.states[site.login_state], url) if site.login_state else None
        return Visit(url, site, named=named, headers=headers, login_state=state)


def secret_identity(address: str, login: str | None, number: int) -> Identity:
    """Of the `number`th page that has this address once its secrets are masked."""
    if _SIGNATURE.search(address):
        address = _SIGNED_FOR.sub(rf"\1{MASK}", address)
    user = [f"as-{_user_name(login)}"] if login else []
    return Identity(address, "-".join(user + [str(number)] * (number > 1)), True)


def _user_name(login: str) -> str:
    """Some sites take a key as the user's name, with no password or a fixed one."""
    user, _, password = login.partition(":")
    is_key = len(password) < 2 or password == "x-oauth-basic" or looks_random(user)
    return MASK if is_key or not re.fullmatch(r"[\w.@+-]{1,40}", user) else redact_text(user)
