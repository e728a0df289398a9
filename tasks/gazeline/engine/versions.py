"""What is installed, for the `runs` table and to tell whether a cluster matches its driver."""

import functools
import hashlib
import sys
from importlib.metadata import version
from pathlib import Path

LIBRARIES = ("distributed", "numpy", "opencv-python-headless", "pillow", "polars", "pyarrow")


@functools.cache
def versions() -> dict[str, str]:
    """Gazeline's version ends in a hash of its files, so that two commits differ."""
    root = Path(__file__).parents[1]
    hasher = hashlib.sha256()
    for path in sorted(root.rglob("*")):
        if path.suffix in (".py", ".js"):
            hasher.update(path.read_bytes())
    return {
        "gazeline": f"{version('gazeline')}+{hasher.hexdigest()[:8]}",
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        **{name: version(name) for name in LIBRARIES},
    }


def mismatch(ours: dict[str, str], theirs: dict[str, str], where: str) -> str | None:
    differences = [
        f"{name} {theirs.get(name)} (here: {found})"
        for name, found in ours.items()
        if theirs.get(name) != found
    ]
    if not differences:
        return None
    return (
        f"{where} has other versions: {', '.join(differences)}. Install the same on every machine."
    )
