"""Every table of the store."""

from types import ModuleType

from gazeline.store.tables import drives, gaze, pages, runs, stimuli, terms
from gazeline.store.tables.declaration import Table


def declared_in(module: ModuleType) -> list[Table]:
    return [value for value in vars(module).values() if isinstance(value, Table)]


TABLES = {
    it.name: it
    for module in (runs, pages, gaze, stimuli, drives, terms)
    for it in declared_in(module)
}

PIPELINE_TABLES = {
    "pages": (*declared_in(pages), runs.FAILURES),
    "gaze": (*declared_in(gaze), *declared_in(stimuli), runs.FAILURES),
    "drives": (*declared_in(drives), gaze.FIXATIONS, stimuli.METRICS, runs.FAILURES),
    "terms": (*declared_in(terms), runs.FAILURES),
}
"""What a run of each pipeline writes beside its row in `runs`, even where it has no rows."""
