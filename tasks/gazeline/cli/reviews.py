"""The files that `compare --report` writes."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from gazeline.cli.outputs import refuse_foreign, write_output
from gazeline.errors import GazelineError, InputError, ItemError
from gazeline.terminal import say

if TYPE_CHECKING:
    from gazeline.pipelines.pages.review import Review
    from gazeline.pipelines.pages.settings import PagesSettings

PRINT_WITHIN_S = 120
_PDF_MARK = b"%Gazeline design review\n"  # A comment, which may follow a PDF's last line.


def report_paths(files: Sequence[str]) -> list[Path]:
    """Name what is wrong before any work."""
    paths = [Path(file).resolve() for file in files]
    for path in paths:
        if path.suffix.lower() not in (".html", ".pdf", ".csv") or not os.access(
            path.parent, os.W_OK
        ):
            raise InputError(
                f"--report must end in .html, .pdf or .csv and lie in a folder that you can "
                f"write, unlike {path}."
            )
        refuse_foreign(path, _is_own)
    return paths


def write_reports(
    paths: Sequence[Path], reviews: list[Review], title: str, settings: PagesSettings
) -> None:
    from gazeline.pipelines.pages.review import review_html, review_table
    from gazeline.store.exports import as_csv

    for path in paths:
        if path.suffix.lower() == ".csv":
            data = as_csv(review_table(reviews))
        elif path.suffix.lower() == ".pdf":
            data = _printed(review_html(reviews, title), settings) + _PDF_MARK
        else:
            data = review_html(reviews, title).encode()
        write_output(path, data, _is_own)
        say(f"Review: {path}")


def _printed(html: str, settings: PagesSettings) -> bytes:
    from gazeline.browser.browser import Browser
    from gazeline.browser.documents import print_pdf

    with closing(Browser(settings.browser, settings.sandbox)) as browser:
        try:
            return browser.make(lambda devtools: print_pdf(devtools, html), PRINT_WITHIN_S)
        except ItemError as failure:
            raise GazelineError(f"The PDF could not be made. {failure}") from None


def _is_own(data: bytes) -> bool:
    from gazeline.pipelines.pages.review import COLUMNS

    heading = data[:1000].partition(b"\n")[0].replace(b'"', b"")
    return (
        b'<meta name="generator" content="Gazeline design review">' in data[:200]
        or data.endswith(_PDF_MARK)
        or heading == ("\ufeff" + ",".join(COLUMNS)).encode()
    )
