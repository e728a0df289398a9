"""The pages of a PDF as pictures, at one pixel for each point, as design tools export them."""

import math
import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from gazeline.errors import InputError
from gazeline.inputs.images import Rgb, check_size

MOST_PAGES = 1000
_PAGE = re.compile(r"(?is)(.*\.pdf)(?:#page=(\d{1,9}))?")
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe, even across documents.


def pdf_page(location: str) -> tuple[str, int | None] | None:
    """The file and the page that `deck.pdf#page=2` names. None if it is no PDF."""
    found = _PAGE.fullmatch(location)
    return (found[1], int(found[2]) if found[2] else None) if found else None


def page_count(data: bytes, name: str) -> int:
    with _opened(data, name) as document:
        return len(document)


def page_size(data: bytes, name: str, number: int | None) -> tuple[int, int]:
    """Without a number, the file must have only one page."""
    with _opened(data, name) as document:
        if not number and len(document) > 1:
            raise InputError(f"{name} has {len(document)} pages. Name one, as in {name}#page=1.")
        if number is not None and not 1 <= number <= len(document):
            raise InputError(f"There is no {name}. The pages go from 1 to {len(document)}.")
        width, height = map(math.ceil, document.get_page_size((number or 1) - 1))
    check_size(width, height, name)
    return width, height


def render_page(data: bytes, name: str, number: int | None) -> Rgb:
    page_size(data, name, number)
    with (
        _opened(data, name) as document,
        closing(document[(number or 1) - 1]) as page,
        closing(page.render(rev_byteorder=True, draw_annots=False)) as bitmap,
    ):
        return np.array(bitmap.to_numpy()[..., :3])


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[Any]:
    import pypdfium2

    try:
        with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(data)) as document:
            if len(document) > MOST_PAGES:
                raise InputError(
                    f"{name} has {len(document):,} pages; the limit is {MOST_PAGES:,}."
                )
            yield document
    except pypdfium2.PdfiumError as error:
        raise InputError(f"{name} cannot be read as a PDF: {error}") from None
