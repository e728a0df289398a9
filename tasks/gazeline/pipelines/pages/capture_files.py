"""Store a capture's files with few requests. On S3, looking for a file costs a request too."""

from gazeline.inputs.locations import is_s3
from gazeline.pipelines.pages.items import PageItem
from gazeline.store.content import ContentFiles, content_name, digest
from gazeline.store.store import Store


class CaptureFiles:
    """They are held until the last, the capture's record, shows if the page is unchanged."""

    def __init__(self, store: Store, item: PageItem) -> None:
        self._store, self._baseline = store, item.baseline
        self._held: dict[str, tuple[bytes, str]] = {}
        self.may_be_known = bool(item.baseline or item.capture_path) or not is_s3(store.url)
        """Whether it pays to look for a file of this page before making it."""

    def add(self, data: bytes, ending: str) -> str:
        self._held[name := content_name(digest(data), ending)] = data, ending
        return name

    def write(self) -> None:
        held, self._held = self._held, {}
        if is_s3(self._store.url) and self._baseline and self._baseline.capture_path in held:
            # The screenshot stands for the others. A bucket that expires files loses it first.
            screenshot, (data, _) = next(iter(held.items()))
            if self._store.size(screenshot) == len(data):
                return
        for name, (data, ending) in held.items():
            if self.may_be_known:
                ContentFiles(self._store).add(data, ending)
            else:
                self._store.put(name, data)
