"""What an export says of its trials besides gaze: variables, and messages that set their window."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from gazeline.errors import InputError
from gazeline.gaze.export import Viewing
from gazeline.gaze.formats.plain import PLAIN
from gazeline.gaze.formats.sheet import headers, plain_name
from gazeline.gaze.source import Source
from gazeline.redaction import redact_text

Participants = Mapping[str, Mapping[str, str]]


def read_participants(source: Source) -> Participants:
    """Each one's other columns, by `participant_key`."""
    pattern = re.compile("|".join(["id", *PLAIN.columns["participant"].split()]))
    for header in headers(source):
        places = [at for at, name in enumerate(header.names) if pattern.fullmatch(plain_name(name))]
        if not places:
            continue
        found: dict[str, dict[str, str]] = {}
        for row in (
            row for block in header.blocks(range(len(header.names))) for row in block.rows()
        ):
            cells = [str(cell).strip() if cell is not None else "" for cell in row]
            if "\ufffd" in "".join(cells):
                raise InputError(f"{source.location} is not UTF-8. Save it as UTF-8.")
            who, cells[places[0]] = cells[places[0]], ""
            own = {
                name.strip(): cell for name, cell in zip(header.names, cells, strict=True) if cell
            }
            if who and found.setdefault(participant_key(who), own) != own:
                raise InputError(f"{source.location} has two different rows for {who}.")
        return found
    raise InputError(f"{source.location} needs a column called participant, and at least one more.")


def participant_key(name: str) -> str:
    """BIDS puts `sub-` in front, and a spreadsheet drops the zeros of 007."""
    key = name.lower().removeprefix("sub-")
    return key.lstrip("0") if key.isdigit() else key


def variable_rows(viewings: Sequence[Viewing], participants: Participants) -> pl.DataFrame:
    """The export's own come before the participant's."""
    rows = [
        (number, name, redact_text(value))
        for number, own in enumerate(viewings)
        for name, value in {
            **participants.get(participant_key(own.participant or own.recording), {}),
            **own.variables,
        }.items()
    ]
    return pl.DataFrame(rows, {"viewing": pl.UInt32, "name": str, "value": str}, orient="row")


def message_rows(viewings: Sequence[Viewing]) -> pl.DataFrame:
    """A trial's are listed with the first of its viewings."""
    first = {id(own.messages): number for number, own in reversed(list(enumerate(viewings)))}
    rows = [
        (number, place, time_ms, redact_text(text))
        for number in sorted(first.values())
        for place, (time_ms, text) in enumerate(viewings[number].messages, 1)
    ]
    schema = {"viewing": pl.UInt32, "message": pl.Int32, "time_ms": pl.Float64, "text": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def window_of(
    viewing: Viewing, start: str | None, end: str | None
) -> tuple[float | None, float | None, bool]:
    """Its onset, its end, and whether it lacks a message that was asked for."""

    def first(text: str, since_ms: float | None) -> float | None:
        times = (time_ms for time_ms, own in viewing.messages if own.startswith(text))
        return min((own for own in times if since_ms is None or own > since_ms), default=None)

    onset_ms = first(start, None) if start else viewing.onset_ms
    until_ms = first(end, onset_ms) if end else None
    return onset_ms, until_ms, bool((start and onset_ms is None) or (end and until_ms is None))
