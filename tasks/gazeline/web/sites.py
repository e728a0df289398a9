"""The settings that may differ from site to site."""

import json
import os
import re
from fnmatch import fnmatchcase
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    field_validator,
)

from gazeline.errors import InputError
from gazeline.inputs.fields import Location, Texts
from gazeline.inputs.files import Files
from gazeline.web.urls import host_of
from gazeline.web.viewports import parse_viewport

_COOKIE_FIELDS = ("name", "value", "domain", "path", "expires", "httpOnly", "secure", "sameSite")


def viewport_names(texts: list[str]) -> list[str]:
    parts = (part for text in texts for part in re.split(r"[,;]", text) if part.strip())
    return list(dict.fromkeys(parse_viewport(part).name for part in parts)) or ["desktop"]


class SiteOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    viewports: Annotated[Texts, AfterValidator(viewport_names)] = ["desktop"]
    """Each page is captured once for each: a name, or `WIDTHxHEIGHT`."""
    wait_for: str | None = None
    """A CSS selector that must show before the page is captured."""
    hide: Texts = []
    """CSS selectors of elements to hide."""
    sitemaps: bool = False
    """Add the pages in each site's sitemaps, found through robots.txt."""
    depth: int = Field(default=0, ge=0)
    """Follow links within the site this many steps."""
    max_pages: int | None = Field(default=None, ge=1)
    """The most pages to find on one site. Without it, links stop at 1,000 and sitemaps go on."""
    include: Texts = []
    """Keep only the pages that match one of these patterns."""
    exclude: Texts = []
    """Leave out the pages that match one of these patterns."""
    obey_robots: bool = True
    """Obey robots.txt and its Crawl-delay. Turn it off only for sites of your own."""
    per_host: int | None = Field(None, ge=1)
    """Pages loading at once from one host, over all workers. Without it: 2, or any on loopback."""
    delay_s: float | None = Field(None, ge=0, le=60)
    """Seconds between pages of one host. Without it: 1, or 0 on loopback."""

    def excludes(self, url: str) -> bool:
        return any(matches(url, pattern) for pattern in self.exclude)

    def keeps(self, url: str) -> bool:
        included = not self.include or any(matches(url, pattern) for pattern in self.include)
        return included and not self.excludes(url)


class Site(SiteOptions):
    headers: dict[str, SecretStr] = {}
    """Sent to this site only. `${NAME}` stands for an environment variable."""
    login_state: Location | None = None
    """A Playwright storage-state file with the site's cookies and local storage."""

    @field_validator("headers")
    @classmethod
    def _expand(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        expanded = {}
        for name, secret in headers.items():
            value = re.sub(r"\$\{(\w+)\}", _variable, secret.get_secret_value()).strip()
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+: [\t -~]*", f"{name}: {value}", re.ASCII):
                raise ValueError(f"the header {name!r} holds characters that HTTP does not allow")
            expanded[name] = SecretStr(value)
        return expanded


def _variable(match: re.Match[str]) -> str:
    if match[1] not in os.environ:
        raise ValueError(f"the environment variable {match[1]} is not set")
    return os.environ[match[1]]


def matches(url: str, pattern: str) -> bool:
    """`*` is any text. From `/` a pattern is a whole path; without either, any part of the URL."""
    glob = re.sub(r"[?\[]", r"[\g<0>]", pattern)
    if pattern.startswith("/"):
        parts = urlsplit(url)
        return fnmatchcase(parts.path, glob) or fnmatchcase(f"{parts.path}?{parts.query}", glob)
    return fnmatchcase(url, glob if "*" in pattern else f"*{glob}*")


def read_login_state(files: Files, location: str) -> dict[str, Any]:
    try:
        state = json.loads(files.read_text(location))
        cookies = [
            {field: cookie[field] for field in _COOKIE_FIELDS if cookie.get(field, -1) != -1}
            | {field: str(cookie[field]) for field in ("name", "value", "domain")}
            for cookie in state["cookies"]
        ]
        origins = [it | {"origin": str(it["origin"])} for it in state.get("origins", [])]
    except (json.JSONDecodeError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{location} is not a login state. Make one with "
            "`playwright codegen --save-storage FILE URL`."
        ) from None
    return {"cookies": cookies, "origins": origins}


def login_state_for(state: dict[str, Any], url: str) -> dict[str, Any]:
    """The part of a saved state that belongs to the URL's host. A browser saves every site's."""
    host = host_of(url)
    return {
        "cookies": [
            it for it in state["cookies"] if f".{host}".endswith("." + it["domain"].lstrip("."))
        ],
        "origins": [it for it in state["origins"] if host_of(it["origin"]) == host],
    }
