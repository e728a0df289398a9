"""From an entry to a page's words."""

import gzip
import re
from dataclasses import replace

from w3lib.encoding import html_to_unicode

from gazeline.errors import InputError
from gazeline.pipelines.terms.items import Entry
from gazeline.pipelines.terms.sources import HTML_SUFFIXES
from gazeline.redaction import redact_text
from gazeline.store.content import ContentFiles
from gazeline.store.store import BadFileError, Store
from gazeline.terms.languages import language_of
from gazeline.terms.markup import read_html
from gazeline.terms.page import Page, in_sentences

MAX_HTML_CHARACTERS, MAX_TEXT_CHARACTERS = 20_000_000, 2_000_000
# A line break within a sentence, as editors wrap text.
_WRAPPED = re.compile(r"(?<=[^\n]{45}[\w,;]) ?\n(?=[a-z(])")


def read_page(entry: Entry, store: Store, language: str | None) -> Page:
    html, text = _content(entry, store)
    if len(html or "") > MAX_HTML_CHARACTERS:
        raise InputError(f"Its HTML is over the limit of {MAX_HTML_CHARACTERS:,} characters.")
    if html is None:
        page = Page(entry.url, "", text)
    else:
        page = read_html(redact_text(html), entry.final_url or entry.url)
    if len(page.text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"Its text is over the limit of {MAX_TEXT_CHARACTERS:,} characters.")
    if html is None:
        page = replace(
            page, text=in_sentences(_WRAPPED.sub(" ", "\n".join(text.splitlines())).split("\n"))
        )
    title = " ".join((entry.title or page.title).split())
    # One part of a title tells the subject, and another the site. The text mostly opens with it.
    parts = re.split(" [-|:\u00b7\u2013\u2014] |\uff5c", re.sub(r"^\S+: ", "", title))
    if not any(part.lower() in page.text[:300].lower() for part in parts):
        page = replace(page, text=f"{parts[0]}\n{page.text}".strip())
    told = language or language_of(page.text, entry.language or page.language)
    return replace(page, title=title, language=told)


def _content(entry: Entry, store: Store) -> tuple[str | None, str]:
    """Its HTML, or else its plain text."""
    if entry.error:
        raise InputError(entry.error)
    if entry.html_path:
        try:
            return gzip.decompress(ContentFiles(store).read(entry.html_path)).decode(), ""
        except BadFileError as error:
            raise InputError(str(error)) from None
    if not entry.file:
        return entry.html, entry.text
    if not entry.file.lower().endswith(HTML_SUFFIXES):
        return None, redact_text(store.files.read_text(entry.file))
    data = store.files.read(entry.file)
    encoding, html = html_to_unicode(None, data, default_encoding="utf-8")
    if "\ufffd" in html and "\ufffd".encode() not in data:
        raise InputError(f"It is not {encoding} text. Declare its charset, or save it as UTF-8.")
    return html, ""
