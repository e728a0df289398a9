"""A wiki's Action API: `list=search`, then `prop=info|images` for what it found."""

import html
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, urljoin

from gazeline.errors import ItemError
from gazeline.terms.page import Media, Page
from gazeline.terms.search import GetJson

PER_REQUEST = 20  # At most 50 titles may be named in one request.
MOST_REQUESTS = 3
_EVERY_REQUEST = {"action": "query", "format": "json", "formatversion": "2", "maxlag": "5"}
# Without CirrusSearch, snippets are cut from the page's source.
_WIKITEXT = re.compile(r"\[\[\w+:[^\]]*|\[\[([^\]|]*\|)?|\{\{[^}]*|\]\]|\}\}|'{2,}|={2,}")
_KINDS = {"image": r"jpe?g|png|gif|svg|webp|tiff?", "audio": r"og[ga]|mp3|wav|flac|opus|midi?"}


def search(get_json: GetJson, url: str, phrases: list[str], language: str) -> Iterator[Page]:
    wanted = {"list": "search", "srsearch": " ".join(f'"{phrase}"' for phrase in phrases)}
    wanted |= {"srwhat": "text", "srprop": "snippet", "srlimit": str(PER_REQUEST)}
    for answer in _continued(get_json, wanted):
        hits = answer["search"]
        about = {"prop": "info|images", "inprop": "url", "imlimit": "max"}
        links: dict[str, str] = {}
        media: dict[str, list[Media]] = {}
        for part in (
            _continued(get_json, about | {"titles": "|".join(hit["title"] for hit in hits)})
            if hits
            else ()
        ):
            for page in part["pages"]:
                links.setdefault(page["title"], page.get("fullurl"))
                media.setdefault(page["title"], []).extend(_media(url, page.get("images", ())))
        for hit in hits:
            snippet = _WIKITEXT.sub(
                "", html.unescape(re.sub("<[^<>]*>", "", hit.get("snippet", "")))
            )
            if link := links.get(hit["title"]):
                yield Page(link, hit["title"], snippet, media[hit["title"]])


def _continued(get_json: GetJson, parameters: Mapping[str, str]) -> Iterator[Any]:
    more: dict[str, str] = {}
    for _ in range(MOST_REQUESTS):
        answer = get_json({**_EVERY_REQUEST, **parameters, **more}, _check)
        yield answer["query"]
        if not (more := answer.get("continue", {})):
            return


def _check(answer: Any) -> None:
    """The API reports its errors with HTTP 200."""
    if error := answer.get("error"):
        status = "rate_limited" if error["code"] in ("maxlag", "ratelimited") else "search_failed"
        raise ItemError(status, f"MediaWiki says: {error.get('info', '')} ({error['code']}).")


def _media(api: str, files: list[Any]) -> Iterator[Media]:
    for file in files:
        name, _, ending = file["title"].partition(":")[2].rpartition(".")
        for kind, endings in _KINDS.items():
            if re.fullmatch(endings, ending.lower()):
                yield Media(kind, name, urljoin(api, f"index.php?title={quote(file['title'])}"))
