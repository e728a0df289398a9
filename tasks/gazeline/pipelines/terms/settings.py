"""The settings of the `terms` pipeline."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from gazeline.inputs.fields import Locations
from gazeline.pipelines.settings import Settings
from gazeline.terms.languages import language_named
from gazeline.terms.search import FEWEST_RESULTS
from gazeline.web.urls import is_http, normalise_typed


class TermsSettings(Settings):
    SECTION: ClassVar[str] = "terms"
    FREE_TO_CHANGE: ClassVar[set[str]] = Settings.FREE_TO_CHANGE | {
        "contact",
        "search_delay_s",
        "search_cache_hours",
    }

    pages_run: str | None = None
    """The run of `pages` to read. Without it and without sources, the latest."""
    language: str | None = None
    """`en` or `ja`. Without it, each page's is told from its text."""
    text_field: str | None = None
    """A JSON record's field of text. Without it: `html`, `text`, `content` or `body`."""
    top: int = Field(10, ge=1, le=200)
    """How many terms each page gets."""
    vectors: int = Field(3, ge=0, le=200)
    """How many of them get a characteristic vector and a background."""
    results: int = Field(10, ge=FEWEST_RESULTS, le=50)
    """How many search results a vector is measured against."""
    dictionaries: Locations = Field(default_factory=list)
    """Files of `word, modality` that extend the visual and auditory dictionaries."""
    search: Literal["embedded", "mediawiki", "searxng"] = "embedded"
    """The search engine. Any but `embedded` is sent the pages' terms."""
    search_url: str | None = None
    """A wiki's `api.php`, or a SearXNG instance."""
    search_delay_s: float | None = Field(None, ge=0)
    """The pause between requests to it, over all workers. Without it: 1, or 0 on loopback."""
    search_cache_hours: float = Field(24, ge=0)
    """How long each machine keeps its answers."""
    contact: str | None = Field(None, pattern=r"^[!-'*-~]+$")
    """A URL or e-mail address to add to the User-Agent. Wikimedia asks for one."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.language = self.language and language_named(self.language).code
        if (self.search == "embedded") != (self.search_url is None):
            raise ValueError("`search` (mediawiki or searxng) and `search_url` go together")
        if self.search_url and not (is_http(self.search_url) and normalise_typed(self.search_url)):
            raise ValueError("`search_url` must start with http:// or https://")
        return self
