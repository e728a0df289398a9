"""The stimuli that the user has given, found by the names that exports call them."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.images import IMAGE_SUFFIXES
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.pipelines.pages.tables import PAGES
from gazeline.redaction import MASK, redact
from gazeline.regions.files import stimulus_key
from gazeline.store.reading import finished_run, read_chunks
from gazeline.store.store import Store


@dataclass(frozen=True)
class Picture:
    name: str
    location: str
    page_id: str | None = None


@dataclass
class Catalogue:
    _by_key: dict[str, list[Picture]] = field(default_factory=dict)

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
        """Of a page with several viewports, the first is taken."""
        catalogue = cls.of_folder(store.files, settings.stimuli) if settings.stimuli else cls()
        if settings.pages_run:
            run, taken = finished_run(store, settings.pages_run, "pages"), set()
            for chunk in read_chunks(
                run, PAGES, ["url", "final_url", "page_id", "screenshot_path", "status"]
            ):
                for url, final_url, page_id, path in (
                    chunk.filter(status="ok").drop("status").rows()
                ):
                    if url in taken:  # Another viewport, or a state of a journey.
                        catalogue.add(Picture(page_id, store.path(path), page_id), [page_id])
                    else:
                        taken.add(url)
                        catalogue.add(
                            Picture(redact(url), store.path(path), page_id),
                            [url, final_url, page_id],
                        )
        return catalogue

    def add(self, picture: Picture, names: Iterable[str | None]) -> None:
        for key in set(map(stimulus_key, filter(None, names))):
            self._by_key.setdefault(key, []).append(picture)

    def only(self) -> Picture | None:
        """The picture, if there is just one."""
        pictures = {picture for found in list(self._by_key.values())[:4] for picture in found}
        return pictures.pop() if len(pictures) == 1 else None

    def find(self, name: str) -> Picture | None:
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
