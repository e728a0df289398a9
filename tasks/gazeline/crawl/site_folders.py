"""Serve a folder or a bucket to the browser as a site, with no server."""

import hashlib
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.locations import is_s3

# A page's scripts read with the worker's rights, so beyond its folder they get only pages' parts.
_PAGE_PARTS = re.compile(
    r"(?i)\.(x?html?|css|m?js|svg|png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|mp4|webm)$"
)
LEVELS_ABOVE = 3


@dataclass(frozen=True)
class SiteFolder:
    files: Files
    root: str
    is_named: bool
    """The user gave this very folder. Otherwise it is the bucket of a page that they gave."""

    @property
    def origin(self) -> str:
        name = hashlib.sha256(self.root.encode()).hexdigest()[:12]
        return f"https://{name}.s3.invalid" if is_s3(self.root) else f"http://{name}.localhost"

    def url_of(self, location: str) -> str:
        """An `index.html` is its folder's address, as an app's router expects."""
        path = re.sub(r"/index\.html$", "/", location.removeprefix(self.root))
        return self.origin + quote(path)

    def serve(self, path: str, is_read: bool) -> tuple[str, bytes] | None:
        """The name and content of the file at a path. `is_read` says that a script will read it."""
        path = posixpath.normpath(f"/{path}").replace("//", "/").rstrip("/")
        if "/." in path or "\0" in path:
            return None
        names = [f"{self.root}{path}{ending}" for ending in ("", "/index.html", ".html")]
        names = [name for name in names if self.is_named or _PAGE_PARTS.search(name)]
        if _PAGE_PARTS.search(path) and not (is_s3(self.root) or is_read or "htm" in path[-5:]):
            # An address cannot climb above its root, so `../style.css` has come as `/style.css`.
            names += [f"{folder}{path}" for folder in Path(self.root).parents[:LEVELS_ABOVE]]
        for name in names:
            with suppress(InputError):
                if not self.files.is_folder(name):
                    return name, self.files.read(name)
        return None
