from dataclasses import dataclass

import polars as pl

from gazeline.engine.items import to_frame
from gazeline.engine.processor import Processor
from gazeline.engine.round import Plan, Round, failure_row, in_batches
from gazeline.inputs.locations import absolute


@dataclass(frozen=True)
class File:
    given: str
    location: str


class LineCounter(Processor):
    def __init__(self, run, settings):
        self._files, self._shortest = run.store.files, settings.shortest

    def process(self, item, timer):
        lines = self._files.read_text(item.location).splitlines()
        count = sum(len(line) >= self._shortest for line in lines)
        return {"line_counts": pl.DataFrame({"file": [item.given], "lines": [count]})}


def plan(request):
    files = (File(given, absolute(given)) for given in request.sources)
    return Plan(in_batches(to_frame(File, files)))


def failure_rows(item, stage, failure):
    return failure_row(item.location, item.given, stage, failure)


ROUND = Round(("file", "files"), File, plan, LineCounter, failure_rows)
