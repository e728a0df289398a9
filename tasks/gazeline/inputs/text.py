"""Bytes as text: UTF-8, unless a byte order mark says UTF-16, as Excel and Data Viewer write it."""

from w3lib.encoding import read_bom

SAVE_AS_UNICODE = "Save it as UTF-8."


def encoding_of(start: bytes) -> tuple[str, int]:
    """The encoding, and the length of its mark."""
    encoding, mark = read_bom(start)
    return encoding or "utf-8", len(mark or b"")
