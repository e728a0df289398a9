"""A page's main text and the names of its images and audio, from its HTML (section 4.1.3)."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urljoin

import lxml.etree
import lxml.html

from gazeline.errors import InputError
from gazeline.terminal import shortened
from gazeline.terms.page import Media, Page, in_sentences

Element = Any  # lxml's stubs lack most of lxml.html.

MOST_MEDIA, LONGEST_NAME = 200, 200
LINK_SHARE_OF_A_MENU = 0.7
_NEVER_READ = ("script", "style", "noscript", "svg", "select", "textarea", "rt", "rp", "iframe")
_AROUND_TAGS = {"nav", "footer", "aside", "button", "dialog", "menu"}
_MENU_ROLES = {"navigation", "menu", "menubar"}
_AROUND_ROLES = _MENU_ROLES | {"contentinfo", "complementary", "search", "dialog"}
_AROUND_NAMES = re.compile(
    r"(?:^|[\s_-])(?:g?nav(?:i|bar|igation|header|footer)?|menu(?:bar)?|breadcrumbs?|footer|sidebar|"
    r"toc|pagination|pager|cookies?|skip|sr-only|visually-hidden|editsection|catlinks|navbox)(?:$|[\s_-])"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (
    *("p", "div", "li", "dt", "dd", "td", "th", "br", "pre", "blockquote", "figcaption", "caption"),
    *("section", "article", "header", "main", "ul", "ol", "table", "summary", "label", "hr"),
    *_HEADINGS,
)
_BREAK = "\u2029"
# lxml reads these, and then refuses to put them back.
_CONTROL = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:0*(?:[12]?\d|3[01]|6553[45])(?!\d)|"
    r"(?i:x0*(?:1?[\da-f]|fff[ef])(?![\da-f])));?"
)
_AUDIO_FILE = re.compile(r"\.(mp3|wav|og[ga]|opus|m4a|aac|flac|midi?|wma|aiff?|ra?m)([?#]|$)", re.I)
_SAYS_NOTHING = re.compile(
    r"\W*(images?|photo|picture|icon|logo|note|tip|warning|caution|important|play|listen|download|"
    r"here|audio|mp3|ogg|wav|画像|写真|注記|ヒント|警告|注意|再生|試聴|ダウンロード|こちら)?\W*",
    re.I,
)


def read_html(html: str, url: str) -> Page:
    """`language` is what the page declares."""
    parser = lxml.html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    try:
        root = lxml.html.document_fromstring(
            _CONTROL.sub(" ", html).encode(errors="replace"), parser
        )
    except lxml.etree.ParserError:
        return Page(url, "", "")
    if any("depth" in error.message for error in parser.error_log):
        raise InputError("Its elements are nested more than 2,048 deep.")
    title = _words(root.findtext("head/title") or "")
    lxml.etree.strip_elements(root, "head", *_NEVER_READ, with_tail=False)
    for element in root.iter(*_BLOCKS):
        element.text, element.tail = _BREAK + (element.text or ""), _BREAK + (element.tail or "")
    main = _main(root)
    _drop_surroundings(main)
    files = (*_audio(main, url), *_images(main, url))
    media = {file.url or file.name: file for file in files if file.name}
    lxml.etree.strip_elements(main, "audio", "video", with_tail=False)
    _drop_menus(main)
    text = in_sentences(main.text_content().split(_BREAK))
    return Page(url, title, text, list(media.values())[:MOST_MEDIA], root.get("lang", ""))


def _main(root: Element) -> Element:
    """A page's `main`, unless its headline stands before that."""
    found = root.xpath("//main|//*[@role='main']")
    whole = len(found) != 1 or (root.find(".//h1") is not None and found[0].find(".//h1") is None)
    return root if whole else found[0]


def _drop_surroundings(main: Element) -> None:
    half, waiting = len(main.text_content()) / 2, list(main)
    while waiting:
        element = waiting.pop()
        names = f"{element.get('class', '')} {element.get('id', '')}".lower()
        if (
            element.tag in _AROUND_TAGS
            or element.get("role") in _AROUND_ROLES
            or element.get("hidden") is not None
            or (element.tag == "template" and element.get("shadowrootmode") is None)
            or "display:none" in element.get("style", "").replace(" ", "")
            # A wrapper of the whole page may be called "with-sidebar".
            or (_AROUND_NAMES.search(names) and len(element.text_content()) < half)
        ):
            element.drop_tree()
        else:
            waiting.extend(element)


def _drop_menus(main: Element) -> None:
    """Lists that are nearly all links, unless the page is little else."""
    menus, left = [], len(_words(main.text_content()))
    walk = lxml.etree.iterwalk(main, ("start",), tag=("ul", "ol", "dl"))
    for _, element in walk:
        walk.skip_subtree()
        links, size = (
            [len(_words(link.text_content())) for link in element.iter("a")],
            len(_words(element.text_content())),
        )
        if len(links) > 2 and sum(links) > LINK_SHARE_OF_A_MENU * size:
            menus.append(element)
            left -= size
    for element in menus if left > 100 else ():
        element.drop_tree()


def _images(main: Element, url: str) -> Iterator[Media]:
    for image in main.iter("img"):
        figure = next(image.iterancestors("figure"), None)
        caption = None if figure is None else figure.find(".//figcaption")
        names = [image.get("alt") or image.get("title"), _text(caption)]
        said = dict.fromkeys(filter(None, map(_name, names)))
        yield Media("image", shortened(": ".join(said), LONGEST_NAME), _link(url, image.get("src")))


def _audio(main: Element, url: str) -> Iterator[Media]:
    players = {
        tag: tag.get("src") or next(iter(tag.xpath("source/@src")), "")
        for tag in main.iter("audio")
    }
    for element in main.iter("a", "embed", "bgsound"):
        source = element.get("href") or element.get("src") or ""
        if _AUDIO_FILE.search(source) and next(element.iterancestors("audio"), None) is None:
            players[element] = source
    lxml.etree.strip_elements(main, "source", with_tail=False)
    for element in main.findall(".//audio"):
        element.text, element[:] = None, []  # What it holds is for browsers without a player.
    for element, source in list(players.items())[:MOST_MEDIA]:
        stem = re.sub("[_-]+", " ", unquote(PurePosixPath(re.split("[?#]", source)[0]).stem))
        name = next(filter(None, map(_name, (*_around(element), stem))), "")
        if source:
            yield Media("audio", shortened(name, LONGEST_NAME), _link(url, source))


def _around(element: Element) -> list[str | None]:
    """What could name a sound, the nearest first."""
    holder = next(element.iterancestors("tr", "figure", "li", "p"), None)
    cells = [] if holder is None else _text(holder).split(_BREAK)
    beside = " ".join(filter(None, map(_name, cells)))
    before = element.xpath("ancestor-or-self::*[position() < 3]/preceding-sibling::*[1]")
    in_row = holder is not None and holder.tag == "tr"
    own = [element.get("aria-label"), element.get("title"), _text(element)]
    return [beside, *own] if in_row else [*own, beside, *map(_text, reversed(before))]


def _name(text: str | None) -> str:
    words = _words(text or "")
    return "" if _SAYS_NOTHING.fullmatch(words) else words


def _text(element: Element) -> str:
    return "" if element is None else str(element.text_content()[: 10 * LONGEST_NAME])


def _words(text: str) -> str:
    return " ".join(text.split())


def _link(page: str, source: str | None) -> str:
    with suppress(ValueError):
        if source and not source.startswith("data:"):
            return source if "#" in page and "://" not in page else urljoin(page, source)
    return ""
