"""Find the line that names a table's columns, below any title, and whatever separates them."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

SEPARATORS = ",;\t|"


def header_candidates(lines: Iterable[str], most: int) -> Iterator[tuple[int, str, list[str]]]:
    """Each early line's index, with each separator and its cells by that, the likeliest first."""
    filled = (pair for pair in enumerate(lines) if pair[1].strip(f'{SEPARATORS} "\r\n'))
    for index, line in itertools.islice(filled, most):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            yield index, separator, split_cells(line, separator)


def split_cells(line: str, separator: str) -> list[str]:
    plain = " ".join(line.replace("\0", "")[: csv.field_size_limit()].splitlines())
    return next(csv.reader([plain], delimiter=separator, skipinitialspace=True), [])


def place_columns(names: Sequence[str], patterns: Mapping[str, Iterable[str]]) -> dict[str, int]:
    """For each role that has one, the first column that fits the best of its patterns."""
    places: dict[str, int] = {}
    for role, own in patterns.items():
        for pattern in map(re.compile, own):
            for at, name in enumerate(names):
                if role not in places and pattern.fullmatch(name):
                    places[role] = at
    return places
