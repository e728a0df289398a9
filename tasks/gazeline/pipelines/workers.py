"""The cluster that the settings ask for."""

from contextlib import ExitStack

from distributed import Client

from gazeline.engine.cluster import local_cluster, remote_cluster
from gazeline.pipelines.settings import Settings


class Workers(ExitStack):
    """It starts when it is first needed, and then serves every round."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._client: Client | None = None

    def client(self, most_tasks: int | None, is_lone_item: bool) -> Client:
        """A lone item has no others to shield from its crash, so its worker needs no process."""
        settings = self._settings
        self._client = self._client or self.enter_context(
            remote_cluster(settings.scheduler)
            if settings.scheduler
            else local_cluster(
                settings.workers, settings.threads_per_worker, most_tasks, not is_lone_item
            )
        )
        return self._client
