"""The files that `compare --report` writes."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from gazeline.cli.outputs import PDF_MARK, printed, refuse_foreign, write_output
from gazeline.errors import InputError
from gazeline.terminal import say

if TYPE_CHECKING:
    from gazeline.pipelines.pages.review import Review
    from gazeline.pipelines.pages.settings import PagesSettings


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
    from gazeline.browser.browser import Browser
    from gazeline.pipelines.pages.review import review_html, review_table
    from gazeline.store.exports import as_csv

    for path in paths:
        if path.suffix.lower() == ".csv":
            data = as_csv(review_table(reviews))
        elif path.suffix.lower() == ".pdf":
            with closing(Browser(settings.browser, settings.sandbox)) as browser:
                data = printed(review_html(reviews, title), browser)
        else:
            data = review_html(reviews, title).encode()
        write_output(path, data, _is_own)
        say(f"Review: {path}")


def _is_own(data: bytes) -> bool:
    from gazeline.pipelines.pages.review import COLUMNS

    heading = data[:1000].partition(b"\n")[0].replace(b'"', b"")
    return (
        b'<meta name="generator" content="Gazeline design review">' in data[:200]
        or data.endswith(PDF_MARK)
        or heading == ("\ufeff" + ",".join(COLUMNS)).encode()
    )
