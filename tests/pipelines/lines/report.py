from gazeline.engine.reports import Report
from gazeline.store.reading import read_rows
from gazeline.terminal import say

from .tables import LINE_COUNTS


def total(run):
    return read_rows(run, LINE_COUNTS)["lines"].sum()


REPORT = Report(
    values=lambda run: {"total": total(run)},
    print_summary=lambda run: say(f"{total(run)} lines"),
    preview=lambda run: (None, read_rows(run, LINE_COUNTS)),
)
