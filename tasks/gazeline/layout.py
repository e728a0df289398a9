"""The names under which a store keeps its files.

A name alone never shows that Gazeline wrote a file; see `store.ownership`. It shows only that a
file with any other name is someone else's.
"""

import re
from collections.abc import Sequence

RUN_ID = r"[A-Za-z0-9][A-Za-z0-9._+:-]{0,199}"
CONTENT, REPORTS, STAGING = "files", "reports", "_staging"
APPROVALS = "approvals"
SCRATCH = f"{STAGING}/_scratch"

UNIQUE = "[0-9a-f]{32}"
CONTENT_FILE = re.compile(
    rf"{CONTENT}/(?P<folder>[0-9a-f]{{2}})/(?P<key>(?P=folder)[0-9a-f]{{30}})"
    r"\.(?:png|jpg|npy|sqlite|html\.gz|json\.gz)"
)
TABLE_PART = re.compile(r"part-\d{5}\.parquet")
REPORT_FILE = re.compile(
    r"report\.html|summary\.md|junit\.xml|sent\.txt|drive-\d+\.mp4|word-[0-9a-f]{12}\.svg"
)
MARKDOWN_START = "<!-- Written by Gazeline -->"
JUNIT_START = f'<?xml version="1.0" encoding="UTF-8"?>\n{MARKDOWN_START}\n'
SENT_MARK = "Gazeline has sent this run's findings to the webhook.\n"
STAGED_FILE = re.compile(
    r"(?:round-\d+/)?"
    rf"(?:manifest\.json|{UNIQUE}\.plan|parts/\d{{8}}(?:-\d+)?|inputs/(?:\d+|pool))"
    rf"|drives/\d+|entries-{UNIQUE}/\d+|working(?:-{UNIQUE})?|stopped"
)

_SIGN_OF_A_RUN = re.compile(
    rf"(.*)/(?:failures/({RUN_ID})/part-00000\.parquet|{STAGING}/({RUN_ID})/{UNIQUE}\.plan)"
)
_IN_A_STORE = re.compile(
    rf"(?P<root>.*?)/(?:{CONTENT_FILE.pattern}|runs/(?P<record>{RUN_ID})\.parquet"
    rf"|[a-z_]+/(?P<table>{RUN_ID})/{TABLE_PART.pattern}"
    rf"|{REPORTS}/(?P<report>{RUN_ID})/(?:{REPORT_FILE.pattern})"
    rf"|{STAGING}/(?P<staged>{RUN_ID})/(?:{STAGED_FILE.pattern})|{SCRATCH}/{UNIQUE})"
)


def without_stores(paths: Sequence[str]) -> list[str]:
    """Leave out the files of any store among the paths, and keep other files that lie in it."""
    runs: dict[str, set[str | None]] = {}
    for sign in filter(None, map(_SIGN_OF_A_RUN.fullmatch, paths)):
        runs.setdefault(sign[1], {None}).add(sign[2] or sign[3])

    def is_stored(path: str) -> bool:
        name = _IN_A_STORE.fullmatch(path)
        run_id = name and (name["record"] or name["table"] or name["report"] or name["staged"])
        return name is not None and run_id in runs.get(name["root"], ())

    return [path for path in paths if not (runs and is_stored(path))]
