"""An engine over any back end that answers with snippets."""

import re
from dataclasses import dataclass, replace
from urllib.parse import unquote

from gazeline.errors import ItemError
from gazeline.terms.languages import LANGUAGES
from gazeline.terms.page import Page, in_sentences, with_keys
from gazeline.terms.search import BackEnd, GetJson, Query, Result, mediawiki, searxng

BACK_ENDS: dict[str, BackEnd] = {"mediawiki": mediawiki.search, "searxng": searxng.search}


@dataclass(frozen=True)
class RemoteEngine:
    name: str
    url: str
    get_json: GetJson

    def search(self, query: Query, most: int) -> list[Result]:
        # Only letters and digits go out, so that no word acts as an operator or a bang.
        phrases = [" ".join(re.findall(r"[^\W_]+", term.written)) for term in query.terms]
        pages: dict[str, Page] = {}
        try:
            for page in BACK_ENDS[self.name](self.get_json, self.url, phrases, query.page.language):
                if _place(page.url) != _place(query.page.url):
                    pages.setdefault(
                        _place(page.url), replace(page, text=in_sentences([page.text]))
                    )
                if len(pages) == most:
                    break
        except LookupError, TypeError, AttributeError:
            raise ItemError(
                "search_failed", f"{self.url} does not answer as {self.name} does."
            ) from None
        keyed, _ = with_keys(list(pages.values()), LANGUAGES[query.page.language])
        return [Result(page, page.text) for page in keyed]


def _place(url: str) -> str:
    return re.sub(r"^\w*:?//(www\.)?|/?(#.*)?$", "", unquote(url))
