"""Tell local paths, `s3://` URLs and web addresses apart."""

import os
from pathlib import Path

StrPath = str | os.PathLike[str]


def is_s3(location: str) -> bool:
    return location.startswith("s3://")


def absolute(location: StrPath) -> str:
    """A spelling of the location that means the same in any working directory."""
    text = os.fspath(location)
    return text.rstrip("/") if is_s3(text) else str(Path(text).expanduser().resolve())


def is_http(url: str) -> bool:
    return url[:8].lower().startswith(("http://", "https://"))
