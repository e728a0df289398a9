"""Patterns for addresses, as in the settings `include` and `exclude`."""

import re
from fnmatch import fnmatchcase
from urllib.parse import urlsplit


def matches(url: str, pattern: str) -> bool:
    """`*` is any text. From `/` a pattern is a whole path; without either, any part of the URL."""
    glob = re.sub(r"[?\[]", r"[\g<0>]", pattern)
    if pattern.startswith("/"):
        parts = urlsplit(url)
        return fnmatchcase(parts.path, glob) or fnmatchcase(f"{parts.path}?{parts.query}", glob)
    return fnmatchcase(url, glob if "*" in pattern else f"*{glob}*")
