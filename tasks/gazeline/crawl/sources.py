"""Turn what the user names into pages, pictures and sitemaps."""

import csv
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

from pydantic import ValidationError

from gazeline.browser.viewports import viewport_names
from gazeline.elements.watches import Watch
from gazeline.errors import InputError, ItemError
from gazeline.inputs.files import Files
from gazeline.inputs.images import IMAGE_SUFFIXES
from gazeline.inputs.locations import absolute, is_http, is_s3
from gazeline.inputs.pdf import page_count, pdf_page
from gazeline.inputs.sheets import NoHeaderError, Row, read_rows
from gazeline.network.addresses import is_loopback_host
from gazeline.network.urls import login_of, normalise_typed
from gazeline.redaction import redact, typed_login

HTML_SUFFIXES = (".html", ".htm", ".xhtml")
VECTOR_SUFFIXES = (".pdf", ".svg")
CATALOGUE_SUFFIXES = (".txt", ".csv", ".tsv", ".parquet", ".list", ".urls")
SITEMAP_PREFIX = "sitemap:"
_URL_HEADINGS = "urls, page url, address, link, loc, source, path, file, page, website, site"
_WATCH_LIMITS = ("min_share", "min_seen", "max_rank", "min_contrast", "watch_text", "watch_enabled")
COLUMNS = {
    "url": _URL_HEADINGS.split(", "),
    "viewport": ("viewports",),
    "watch": ("watch selector",),
    **dict.fromkeys(("wait_for", "hide", *_WATCH_LIMITS), ()),
}
_OTHER_SUFFIXES = (".xml", ".gz", ".xlsx", ".json", *VECTOR_SUFFIXES)
_FILE_SUFFIXES = (*HTML_SUFFIXES, *IMAGE_SUFFIXES, *CATALOGUE_SUFFIXES, *_OTHER_SUFFIXES)
_SITEMAP_PATH = re.compile(r"(\.xml(\.gz)?|\.rss|\.atom|sitemap[^/]*\.gz)$", re.IGNORECASE)
_SITEMAP_URL_PATH = re.compile(r"(^/robots|sitemap[^/]*)\.txt$", re.IGNORECASE)
_BARE_HOST = re.compile(
    r"(?:[^/@\s]+:[^/@\s]*@)?(localhost|[\d.]{7,15}|(?:[\w-]+\.)+[^\W\d_][\w-]+)(?::\d+)?(?:[/?#].*)?"
)


@dataclass(frozen=True, slots=True)
class Source:
    given: str = field(repr=False)
    """As the user wrote it, with any secret."""
    address: str = field(repr=False)
    """A normalised URL without its login, an absolute path or an `s3://` URL."""
    kind: Literal["page", "image", "sitemap", "failure"]
    viewports: tuple[str, ...] = ()
    wait_for: str | None = None
    hide: str | None = None
    watch: Watch | None = None
    named: bool = True
    login: str | None = field(default=None, repr=False)
    found_on: str | None = None
    """The site whose sitemaps led to it."""
    root: str | None = None
    """The folder that it is served from, as a site."""
    failure: ItemError | None = None
    is_list: bool = False
    """The failure stands for a whole list of pages, such as a sitemap."""


def failed(given: str, failure: ItemError) -> Source:
    return Source(given, redact(given), "failure", failure=failure)


def read_sources(files: Files, given: Iterable[str]) -> Iterator[Source]:
    """A catalogue that cannot be read is an error. Any other bad source becomes a failure row."""
    for source in _named(files, given):
        if source.kind == "image" and pdf_page(source.address) == (source.address, None):
            yield from _pdf_pages(files, source)
        else:
            yield source


def _pdf_pages(files: Files, source: Source) -> Iterator[Source]:
    try:
        count = page_count(files.read(source.address), redact(source.given))
    except InputError:
        count = 1  # It fails as any other picture does, with its watches.
    for page in (f"#page={number}" for number in range(1, count + 1)) if count > 1 else [""]:
        yield replace(source, given=source.given + page, address=source.address + page)


def _named(files: Files, given: Iterable[str]) -> Iterator[Source]:
    for text in given:
        location = _location(text.strip(), None)
        if location and files.is_folder(location):
            yield from _folder(files, text, location)
        elif location and Path(location).suffix.lower() in ("", *CATALOGUE_SUFFIXES):
            yield from _catalogue(files, location)
        else:
            yield parse_source(text.strip())


def as_url(text: str) -> str:
    """Give a bare host its scheme."""
    bare = _BARE_HOST.fullmatch(text)
    return f"{'http' if is_loopback_host(bare[1]) else 'https'}://{text}" if bare else text


def parse_source(text: str, folder: str | None = None) -> Source:
    target = text.removeprefix(SITEMAP_PREFIX)
    location = _location(target, folder)
    try:
        if location is None:
            if not is_http(as_url(target)):
                raise InputError(f"{redact(target)} is neither a web address nor a file.")
            url = normalise_typed(as_url(target))
            path = urlsplit(url).path
            is_sitemap = (
                target != text or _SITEMAP_PATH.search(path) or _SITEMAP_URL_PATH.search(path)
            )
            login = login_of(as_url(target)) if "@" in target else None
            return Source(text, url, "sitemap" if is_sitemap else "page", login=login)
        if target != text or _SITEMAP_PATH.search(location):
            return Source(text, location, "sitemap")
        if location.lower().endswith(HTML_SUFFIXES):
            return Source(text, location, "page")
        if location.lower().endswith((*IMAGE_SUFFIXES, ".svg")) or pdf_page(location):
            return Source(text, location, "image")
        raise InputError(f"{redact(text)} is not a URL, an HTML file, a picture or a PDF.")
    except InputError as error:
        return failed(text, ItemError("bad_input", str(error)))


def _location(text: str, folder: str | None) -> str | None:
    """The file that the text names, or None if it is no path. `folder` is its catalogue's."""
    if text.lower().startswith("file://"):
        return absolute(
            unquote(re.sub(r"(?i)^file://(localhost)?|[?#].*", "", text)).replace("\0", "")
        )
    if is_s3(text):
        return absolute(text)
    if typed_login(text) and not Path(folder or "", text[:255]).exists():
        return None  # A URL without its scheme, whose password must not be shown as a path.
    if not text or "\0" in text or len(text) > 4000 or re.match(r"[\w:]+://", text):
        return None
    bare = _BARE_HOST.fullmatch(text)
    could_be_host = bare and not bare[1].lower().endswith(_FILE_SUFFIXES)
    if could_be_host and not Path(folder or "", text.partition("/")[0][:255]).exists():
        return None
    path = text.replace("\\", "/") if folder else text
    if folder and is_s3(folder) and not path.startswith("/"):
        return "s3://" + posixpath.normpath(f"{folder.removeprefix('s3://')}/{path}")
    return absolute(path if path.startswith("~/") else Path(folder or "", path))


def _folder(files: Files, given: str, location: str) -> Iterator[Source]:
    """Its HTML files or, if it has none, its pictures. Pictures beside pages belong to those.

    PDF and SVG files count where there is neither, since designers export both kinds side by side.
    """
    paths = files.below(location)
    for suffixes in (HTML_SUFFIXES, IMAGE_SUFFIXES, VECTOR_SUFFIXES):
        if found := [path for path in paths if path.lower().endswith(suffixes)]:
            for path in found:
                yield replace(
                    parse_source(path),
                    given=given.rstrip("/") + path.removeprefix(location),
                    root=location,
                )
            return
    raise InputError(f"The folder {given} holds no HTML files and no pictures.")


def _catalogue(files: Files, location: str) -> Iterator[Source]:
    folder = posixpath.dirname(location)
    try:
        for row in read_rows(files, location, COLUMNS, ["url"]):
            if not row.cells.get("url", "#").startswith("#"):
                source = parse_source(row.cells["url"], folder)
                yield source if len(row.cells) == 1 else _with_options(source, row)
    except NoHeaderError:
        if location.lower().endswith(".parquet"):
            raise
        for text in _bare_list(files.read_text(location), location):
            yield parse_source(text, folder)


def _with_options(source: Source, row: Row) -> Source:
    cells = row.cells
    try:
        viewports = tuple(viewport_names([cells["viewport"]])) if "viewport" in cells else ()
    except InputError as error:
        return replace(failed(source.given, ItemError("bad_input", str(error))), watch=_watch(row))
    wait_for, hide = cells.get("wait_for"), cells.get("hide")
    return replace(source, viewports=viewports, wait_for=wait_for, hide=hide, watch=_watch(row))


def _watch(row: Row) -> Watch | None:
    """A watch that cannot be read stops the run: passing over it would look like a pass."""
    limits = {
        name.removeprefix("watch_"): row.cells[name] for name in _WATCH_LIMITS if name in row.cells
    }
    if "watch" not in row.cells:
        if limits:
            raise row.error(
                f"{next(iter(limits))} is for a watch. Put its selector in a column called `watch`."
            )
        return None
    try:
        return Watch.model_validate({"selector": row.cells["watch"], **limits})
    except ValidationError as error:
        problem = error.errors()[0]
        raise row.error(
            f"{problem['loc'][0]} is wrong: {problem['msg'].removeprefix('Value error, ')}."
        ) from None


def _bare_list(text: str, location: str) -> Iterator[str]:
    """One source a line. Lines before the first one are a title; `#` starts a comment."""
    lines = [
        line for line in map(str.strip, text.splitlines()) if line.strip(',;"') and line[0] != "#"
    ]
    first = next(
        (at for at, line in enumerate(lines) if any(map(_is_source, _cells(line, ",;\t")))), None
    )
    if first is None:
        raise InputError(f"{location} names no pages. List one a line, or give it a `url` column.")
    # A URL may hold a comma, so only a table's file is split at a mark that all its lines have.
    marks = ",;\t" if location.lower().endswith((".csv", ".tsv")) else "\t"
    separators = "".join(mark for mark in marks if all(mark in line for line in lines[first:]))
    for line in lines[first:]:
        cells = _cells(re.sub(r"\s+#\s.*", "", line), separators)
        yield next(filter(_is_source, cells), cells[0])


def _cells(line: str, separators: str) -> list[str]:
    separator = max(separators, key=line.count, default="\n")
    if '"' not in line or len(line) > csv.field_size_limit():
        return [cell.strip() for cell in line.split(separator)]
    return [
        cell.strip() for cell in next(csv.reader([line], delimiter=separator.replace("\n", "\t")))
    ]


def _is_source(text: str) -> bool:
    return bool(
        re.match(r"[\w:]+://", text) or _BARE_HOST.fullmatch(text)
    ) or text.lower().endswith(_FILE_SUFFIXES)
