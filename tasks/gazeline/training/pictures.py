"""Pictures that have no labels."""

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.images import IMAGE_SUFFIXES
from gazeline.pipelines.pages.tables import PAGES
from gazeline.store.reading import finished_runs, scan_table
from gazeline.store.store import Store


def picture_paths(files: Files, folder: str) -> list[str]:
    """The pictures in a folder or, if that is a store, its screenshots."""
    store = Store.at(folder, files)
    if finished_runs(store):
        screenshots = (
            scan_table(store, PAGES).filter(status="ok").select("screenshot_path").unique()
        )
        paths = sorted(map(store.path, screenshots.collect().to_series()))
    else:
        paths = [path for path in files.below(store.url) if path.lower().endswith(IMAGE_SUFFIXES)]
    if not paths:
        raise InputError(f"{folder} holds no pictures.")
    return paths
