"""A SearXNG instance's `/search`, which must have `json` among its formats."""

import operator
from collections.abc import Iterator
from typing import Any

from gazeline.errors import ItemError
from gazeline.terms.page import Media, Page
from gazeline.terms.search import GetJson

MOST_REQUESTS = 3
_MEDIA_FIELDS = {"img_src": "image", "thumbnail": "image", "audio_src": "audio"}


def search(get_json: GetJson, url: str, phrases: list[str], language: str) -> Iterator[Page]:
    query = " ".join(f'"{phrase}"' for phrase in phrases)
    wanted = {"q": query, "format": "json", "language": language}
    for number in range(1, MOST_REQUESTS + 1):
        check = _check if number == 1 else operator.itemgetter("results")
        if not (results := get_json(wanted | {"pageno": str(number)}, check)["results"]):
            return
        for result in results:
            title = result.get("title") or ""
            media = {kind: result[name] for name, kind in _MEDIA_FIELDS.items() if result.get(name)}
            if result.get("url"):
                named = [Media(kind, title, link) for kind, link in media.items()]
                yield Page(result["url"], title, result.get("content") or "", named)


def _check(answer: Any) -> None:
    """When its engines fail, it still answers HTTP 200, with no results.

    On a later page, that says only that the engines which did answer have no more.
    """
    if not answer["results"] and (silent := answer.get("unresponsive_engines")):
        causes = "; ".join(": ".join(engine) for engine in silent)
        raise ItemError("search_failed", f"SearXNG's engines did not answer ({causes}).")
