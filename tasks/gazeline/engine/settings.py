"""The settings that every pipeline has."""

from collections.abc import Iterable, Iterator
from typing import Any

from gazeline.inputs.options import Options, setting
from gazeline.redaction import without_secrets

Unused = Iterator[tuple[Iterable[str], str]]
"""Names of settings, and a condition such as "with `scheduler`" under which they have no effect."""


class Settings(Options):
    TITLE = "Running"

    scheduler: str | None = setting(None, "ADDRESS", shapes_result=False)
    """A Dask scheduler's address. Without it, a cluster is started on this machine."""
    workers: int | None = setting(None, ge=1, shapes_result=False)
    """Worker processes of that local cluster. Without it, one per core."""
    worker_wait_s: float = setting(300, gt=0, shapes_result=False)
    """How long to wait while the cluster has no worker."""
    max_failure_rate: float = setting(0.1, "SHARE", ge=0, le=1, shapes_result=False)
    """The run fails if a greater share of its items does. Its tables are published all the same."""

    @property
    def threads_per_worker(self) -> int:
        return 1

    @property
    def retries_per_item(self) -> int:
        return 0

    @property
    def holds_sources(self) -> bool:
        """Whether the settings themselves name something to do."""
        return False

    def unused(self) -> Unused:
        """The settings that others make idle. A user who has given one is told so."""
        if self.scheduler:
            yield ["workers"], "with `scheduler`"

    def recorded(self) -> dict[str, Any]:
        """Those that shape the result, without secrets."""
        names = {setting.name for setting in self.declared() if setting.shapes_result}
        return dict(without_secrets(self.model_dump(mode="json", include=names)))
