"""A pipeline's declaration. Its command, its DAG and its section of the docs follow from it."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazeline.engine.reports import Report
    from gazeline.engine.round import Round
    from gazeline.engine.settings import Settings
    from gazeline.store.table import Table


@dataclass(frozen=True)
class Pipeline:
    """It loads quickly: the package's other modules are imported only when they are needed."""

    package: str
    summary: str
    sources: str
    """What its sources may be."""
    round_names: tuple[str, ...]
    """Modules of the package, in order. Each has a `ROUND`."""
    main_tables: tuple[str, ...]
    """Each is an Airflow Asset."""
    schedule: str | None = None
    """When its DAG runs, as a cron line."""
    follows: str | None = None
    """Its DAG starts after each run of this pipeline, whose id goes into the setting `NAME_run`."""

    @property
    def name(self) -> str:
        return self.package.rpartition(".")[2]

    @property
    def settings(self) -> type[Settings]:
        """The class in the package's module `settings` that is named like `PagesSettings`."""
        name = f"{self.name.title().replace('_', '')}Settings"
        settings: type[Settings] = getattr(import_module(f"{self.package}.settings"), name)
        return settings

    @property
    def rounds(self) -> list[Round[Any, Any]]:
        return [import_module(f"{self.package}.{name}").ROUND for name in self.round_names]

    @property
    def tables(self) -> dict[str, Table]:
        """All that the package's module `tables` holds, and `failures`."""
        from gazeline.store.run_tables import FAILURES
        from gazeline.store.table import Table

        values = [*vars(import_module(f"{self.package}.tables")).values(), FAILURES]
        return {value.name: value for value in values if isinstance(value, Table)}

    @property
    def report(self) -> Report:
        report: Report = import_module(f"{self.package}.report").REPORT
        return report
