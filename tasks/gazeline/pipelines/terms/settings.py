"""The settings of the `terms` pipeline."""

from typing import Literal, Self

from pydantic import model_validator

from gazeline.browser.options import CONTACT
from gazeline.engine.settings import Settings, Unused
from gazeline.inputs.locations import is_http
from gazeline.inputs.options import Locations, setting
from gazeline.terms import FEWEST_RESULTS


class TermsSettings(Settings):
    TITLE = "Terms"

    pages_run: str | None = setting(None, "ID")
    """The run of `pages` to read. Without it and without sources, the latest."""
    language: str | None = setting(None, "CODE")
    """`en` or `ja`. Without it, each page's is told from its text."""
    text_field: str | None = setting(None, "NAME")
    """A JSON record's field of text. Without it: `html`, `text`, `content` or `body`."""
    top: int = setting(10, ge=1, le=200)
    """How many terms each page gets."""
    vectors: int = setting(3, ge=0, le=200)
    """How many of them get a characteristic vector and a background."""
    results: int = setting(10, ge=FEWEST_RESULTS, le=50)
    """How many search results a vector is measured against."""
    dictionaries: Locations = setting([], "FILE", flag="--dictionary")
    """Files of `word, modality` that extend the visual and auditory dictionaries."""
    search: Literal["embedded", "mediawiki", "searxng"] = setting("embedded", "NAME")
    """The search engine. `mediawiki` and `searxng` are sent the pages' terms."""
    search_url: str | None = setting(None, "URL")
    """A wiki's `api.php`, or a SearXNG instance."""
    search_delay_s: float | None = setting(None, ge=0, shapes_result=False)
    """The pause between requests to it, over all workers. Without it: 1, or 0 on loopback."""
    search_cache_hours: float = setting(24, ge=0, shapes_result=False)
    """How long each machine keeps its answers."""
    contact: str | None = setting(None, pattern=CONTACT, shapes_result=False)
    """A URL or e-mail address to add to the User-Agent. Wikimedia asks for one."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        from gazeline.network.urls import normalise_typed
        from gazeline.terms.languages import language_named

        self.language = self.language and language_named(self.language).code
        if (self.search == "embedded") != (self.search_url is None):
            raise ValueError("`search` (mediawiki or searxng) and `search_url` go together")
        if self.search_url and not (is_http(self.search_url) and normalise_typed(self.search_url)):
            raise ValueError("`search_url` must start with http:// or https://")
        return self

    def unused(self) -> Unused:
        yield from super().unused()
        if self.search == "embedded":
            yield ["search_delay_s", "search_cache_hours"], "with the `embedded` search"
