"""Coverage-guided fuzzing of our own parsers. It needs Atheris, and is not part of `make test`.

python -m tests.fuzz TARGET SEED_FOLDER -max_total_time=60

A parser may refuse its input with one of our errors, and must not fail in any other way.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

from gazeline.pipelines import PIPELINES
from gazeline.pipelines.config import load_settings

with atheris.instrument_imports(include=["gazeline"]):
    import gazeline
    from gazeline.crawl.sitemaps import parse_sitemap
    from gazeline.crawl.sources import read_sources
    from gazeline.errors import GazelineError, ItemError
    from gazeline.gaze import api  # noqa: F401
    from gazeline.inputs.files import Files
    from gazeline.pipelines.terms.reading import read_page
    from gazeline.pipelines.terms.sources import given_pages
    from gazeline.regions.files import read_regions
    from gazeline.road.labels import read_labels
    from gazeline.store.store import Store
    from gazeline.terms.languages import LANGUAGES
    from gazeline.terms.page import with_keys


def pages(path):
    for entry in given_pages(Files(), [path], None):
        page = read_page(entry, Store.at("."), None)
        if page.language in LANGUAGES:
            with_keys([page], LANGUAGES[page.language])


TARGETS = {
    "gaze": (".csv", gazeline.read_gaze),
    "catalogue": (".csv", lambda path: list(read_sources(Files(), [path]))),
    "regions": (".csv", lambda path: read_regions(Files(), path)),
    "yolo": (".txt", lambda path: read_labels(Files(), path)),
    "coco": (".json", lambda path: read_labels(Files(), path)),
    "sitemap": (".xml", lambda path: parse_sitemap(Path(path).read_bytes())),
    "settings": (".toml", lambda path: load_settings(PIPELINES["pages"], {}, path)),
    "html": (".html", pages),
    "records": (".jsonl", pages),
}

if __name__ == "__main__":
    suffix, parse = TARGETS[sys.argv.pop(1)]
    with tempfile.NamedTemporaryFile(suffix=suffix) as file:

        def attempt(data):
            Path(file.name).write_bytes(data)
            with suppress(GazelineError, ItemError):
                parse(file.name)

        atheris.Setup(sys.argv, attempt)
        atheris.Fuzz()
