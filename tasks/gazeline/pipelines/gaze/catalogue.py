"""The stimuli that the user has given, found by the names that exports call them."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from polars import col

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.images import IMAGE_SUFFIXES
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.pipelines.pages.tables import PAGES
from gazeline.redaction import MASK, redact
from gazeline.regions.files import stimulus_key
from gazeline.store.reading import finished_run
from gazeline.store.selecting import select_rows
from gazeline.store.store import Store

SCROLL_BAR_PX = 24


@dataclass(frozen=True)
class Picture:
    name: str
    location: str
    page_id: str | None = None
    width: int = 0
    pinned: tuple[tuple[float, ...], ...] = ()
    """As the column of `pages`."""

    def check_width(self, window_px: float | None) -> None:
        """A page that is laid out for another width has its elements elsewhere."""
        if window_px and abs(window_px - self.width) > SCROLL_BAR_PX:
            raise InputError(
                f"It was seen {window_px:g} px wide, and captured {self.width} px wide. Capture it "
                f"with --viewport {window_px:g}x900, or accept the difference with --fit top_left."
            )


@dataclass
class Catalogue:
    _by_key: dict[str, list[Picture]] = field(default_factory=dict)
    _by_name: dict[str, Picture] = field(default_factory=dict)
    _viewports: dict[str, list[Picture]] = field(default_factory=dict)
    """By a page's name, its captures. Those after the first have the viewport in their own."""

    @classmethod
    def of_folder(
        cls, files: Files, folder: str, suffixes: Sequence[str] = IMAGE_SUFFIXES
    ) -> Catalogue:
        catalogue = cls()
        is_folder = files.is_folder(folder)
        for path in files.below(folder) if is_folder else filter(files.exists, [folder]):
            if path.lower().endswith(tuple(suffixes)):
                name = path.removeprefix(f"{folder if is_folder else posixpath.dirname(folder)}/")
                catalogue.add(Picture(name, path), [name.removesuffix(".npy")])
        if not catalogue._by_key:
            raise InputError(f"{folder} does not exist, or holds no pictures.")
        return catalogue

    @classmethod
    def of_stimuli(cls, store: Store, settings: GazeSettings) -> Catalogue:
        catalogue = cls.of_folder(store.files, settings.stimuli) if settings.stimuli else cls()
        if settings.pages_run:
            run, first_of = finished_run(store, settings.pages_run, "pages"), dict[str, str]()
            columns = ["url", "final_url", "page_id", "screenshot_path", "viewport", "state"]
            # An address stands for the page itself before any state of a journey from it.
            for kind in (col("state").is_null(), col("state").is_not_null()):
                wanted = kind & (col("status") == "ok")
                rows = select_rows(run, PAGES, wanted, columns=[*columns, "width", "pinned"])[0]
                for page in rows.iter_rows(named=True):
                    url, page_id = page["url"], page["page_id"]
                    is_first = url not in first_of
                    other = page_id if page["state"] else f"{redact(url)} ({page['viewport']})"
                    name = redact(url) if is_first else other
                    pinned = tuple(map(tuple, page["pinned"] or ()))
                    picture = Picture(
                        name, store.path(page["screenshot_path"]), page_id, page["width"], pinned
                    )
                    catalogue.add(picture, [page_id, *([url, page["final_url"]] * is_first)])
                    catalogue._by_name[name] = picture
                    if is_first or not page["state"]:
                        catalogue._viewports.setdefault(first_of.setdefault(url, name), []).append(
                            picture
                        )
        return catalogue

    def add(self, picture: Picture, names: Iterable[str | None]) -> None:
        for key in set(map(stimulus_key, filter(None, names))):
            self._by_key.setdefault(key, []).append(picture)

    def only(self) -> Picture | None:
        """The picture, if there is just one."""
        pictures = {picture for found in list(self._by_key.values())[:4] for picture in found}
        return pictures.pop() if len(pictures) == 1 else None

    def pinned_on(self, name: str) -> tuple[tuple[float, ...], ...]:
        return self._by_name[name].pinned if name in self._by_name else ()

    def named(self, name: str) -> Picture | None:
        """By the name that `find` gave it."""
        return (MASK not in name and self._by_name.get(name)) or self._find(name)

    def find(self, name: str, window_px: float | None) -> Picture | None:
        """Of a page's viewports, the one whose width is nearest to that of the viewer's window."""
        picture = self._find(name)
        viewports = self._viewports.get(picture.name, []) if picture else []
        if len(viewports) < 2 or (picture and name == picture.page_id):
            return picture
        if not window_px:
            raise InputError("It was captured at several viewports. Say which with --screen.")
        return min(viewports, key=lambda own: abs(own.width - window_px))

    def _find(self, name: str) -> Picture | None:
        """By file name, in any case. Endings and folders count only where they must."""
        found, path = self._by_key.get(stimulus_key(name), []), _as_path(name)
        if len(found) < 2:
            return next(iter(found), None)
        alike = [
            own
            for own in found
            if path.endswith(_as_path(own.name)) or _as_path(own.name).endswith(path)
        ]
        exact = [own for own in alike if _as_path(own.name) == path] or alike
        if len(exact) != 1 or MASK in redact(name):
            raise InputError(
                f"It could be {found[0].name} or {found[1].name}. Give them other names."
            )
        return exact[0]


def _as_path(name: str) -> str:
    return "/" + name.replace("\\", "/").lower().lstrip("/")
