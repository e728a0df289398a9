"""Every table of the store."""

from types import ModuleType

from gazeline.store.tables import gaze, pages, runs, stimuli
from gazeline.store.tables.declaration import Table


def declared_in(module: ModuleType) -> list[Table]:
    return [value for value in vars(module).values() if isinstance(value, Table)]


TABLES = {it.name: it for module in (runs, pages, gaze, stimuli) for it in declared_in(module)}
