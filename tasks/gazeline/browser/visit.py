"""What the browser is asked to do with one page, and what it brings back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

import polars as pl

from gazeline.browser.journeys import Journey, Step
from gazeline.browser.options import CaptureOptions
from gazeline.browser.viewports import VIEWPORTS, Viewport
from gazeline.errors import ItemError
from gazeline.network.urls import origin_of
from gazeline.regions.boxes import BOX

# In the order in which scripts/elements.js gives them, after `screen`.
ELEMENT_SCHEMA = pl.Schema(
    dict[str, Any](
        {
            "screen": pl.Int32,
            **dict.fromkeys(("selector", "tag", "role", "text"), pl.String),
            **dict.fromkeys((*BOX, *(f"content_{name}" for name in BOX)), pl.Float64),
            "has_id_or_class": pl.Boolean,
            "inline": pl.Boolean,
            # An element's descendants are those whose `start` lies between its `start` and `end`.
            "start": pl.Int32,
            "end": pl.Int32,
            # Captures of version 1 lack the rest.
            "label": pl.String,  # A name for what has no text.
            "slot": pl.String,  # The same for like parts of cards, or of pages of a template.
            "condition": pl.String,  # `disabled`, `broken` or empty.
            "is_backdrop": pl.Boolean,  # A container with a picture as its background.
            # What WCAG AA asks of its words. Null without any, and in older captures.
            "least_contrast": pl.Float64,
            # Boxes from its content's corner: of its words, and of any lid with its opacity in %.
            "ink": pl.List(pl.Int32),
            "covers": pl.List(pl.List(pl.Int32)),
        }
    )
)


@dataclass(frozen=True)
class Visit:
    url: str = field(repr=False)
    options: CaptureOptions = field(default_factory=CaptureOptions)
    viewport: Viewport = VIEWPORTS[0]
    named: bool = True
    """The user named this host, so it may be a private one."""
    watched: tuple[str, ...] = ()
    """Selectors to find among the elements."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Sent to the page's own origin only."""
    login_state: Mapping[str, Any] | None = field(default=None, repr=False)
    serve: Callable[[str, bool], tuple[str, bytes] | None] | None = None
    """For a page with no server: the name and content of the file at a path of its origin.

    It is also told whether a script will read the file.
    """
    wants_links: bool = False
    pause_s: float = 0
    """What its host asks for between two loads."""
    journey: Journey | None = None
    before_submitting: Callable[[], None] = lambda: None
    """Called before a journey's first step that may submit something. It may raise `ItemError`."""
    check_redirect: Callable[[str], None] | None = None
    """Raises `ItemError` if the window may not be sent on to this URL."""

    @property
    def steps(self) -> list[Step]:
        return self.journey.steps if self.journey else []

    @property
    def own_origins(self) -> set[str]:
        """The page's origin, and the same over HTTPS."""
        origin = origin_of(self.url)
        return {origin, origin.replace("http://", "https://")}


class SelectorMatches(TypedDict):
    matches: int | None
    """How many elements match a selector. None if it is not valid."""
    spans: list[list[int]]
    """For each that can be seen: its screenful, `start` and `end`."""


@dataclass(frozen=True)
class Screenshot:
    png: bytes = field(repr=False)
    repeated_px: int
    """Rows at the top that the screenful before already shows."""


@dataclass(frozen=True)
class Capture:
    final_url: str
    http_status: int | None
    title: str
    language: str
    text: str = field(repr=False)
    html: str = field(repr=False)
    cookie_banner: str
    notes: list[str]
    screens: list[Screenshot]
    elements: pl.DataFrame
    selector_matches: dict[str, SelectorMatches]
    addresses: list[str] = field(repr=False)
    """Of each document that was asked for on the way. Their secrets may stand in the page."""
    failed_requests: list[str] = field(default_factory=list)
    script_errors: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict, repr=False)
    """Each link as it is, and without its secrets."""
    template: str = ""
    is_lively: bool = False
    pinned: list[list[int]] | None = None
    unseen: dict[str, str] = field(default_factory=dict, repr=False)
    """What lies on the screen `covered` or `invisible`, by its words or else its slot."""
    is_local: bool = False
    """It is on a private host that the user named."""


@dataclass
class Evidence:
    """What is known of a page that has failed."""

    final_url: str | None
    failed_requests: list[str]
    script_errors: list[str]
    addresses: list[str] = field(repr=False)
    png: bytes | None = field(default=None, repr=False)


@dataclass
class Trip:
    """How far a visit has come. It outlasts a tab that crashes."""

    outcomes: list[Capture | ItemError] = field(default_factory=list)
    step: str = ""
    """The one in progress, as a message names it."""
    has_submitted: bool = False
