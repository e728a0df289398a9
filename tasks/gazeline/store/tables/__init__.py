"""Every table of the store."""

from gazeline.store.tables.pages import ELEMENTS, PAGES, SCANPATHS
from gazeline.store.tables.runs import FAILURES, RUNS

__all__ = ["ELEMENTS", "FAILURES", "PAGES", "RUNS", "SCANPATHS", "TABLES"]

TABLES = {table.name: table for table in (RUNS, FAILURES, PAGES, ELEMENTS, SCANPATHS)}
