"""The settings of reading an export, and of finding fixations in it."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from gazeline.gaze.screen import Screen
from gazeline.inputs.options import Options, Texts, setting

TimeUnit = Literal["s", "ms", "us", "ns"]
Fit = Literal["centre", "contain", "stretch", "top_left"]


def _screen(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    found = re.fullmatch(
        r"(\d+)x(\d+)(?:,([\d.]+)x([\d.]+),([\d.]+))?", re.sub(r"\s|px|mm", "", value.lower())
    )
    if not found:
        raise ValueError("write it as 1920x1080, or with millimetres as 1920x1080,531x299,650")
    return Screen(*(float(number) for number in found.groups() if number))


def _pairs(value: Any) -> Any:
    if isinstance(value, list) and not all("=" in str(pair) for pair in value):
        raise ValueError("--column takes ROLE=NAME, such as x=PosX")
    return dict(str(pair).split("=", 1) for pair in value) if isinstance(value, list) else value


def _has_participant(pattern: str | None) -> str | None:
    if pattern is not None and (pattern.count("{participant}") != 1 or pattern.count("*") > 3):
        raise ValueError(
            "it needs {participant} once, and may have three stars: {participant}/*.tsv"
        )
    return pattern


class ReadOptions(Options):
    """What an export may not say for itself."""

    TITLE = "Reading"

    screen: Annotated[Screen | None, BeforeValidator(_screen)] = setting(None, "SIZE")
    """`1920x1080`, or with its size and distance in millimetres `1920x1080,531x299,650`."""
    columns: Annotated[dict[str, str], BeforeValidator(_pairs)] = setting(
        {}, "ROLE=NAME", flag="--column"
    )
    """For a plain table, the column of each role, such as `x` = `PosX`."""
    rows: Literal["samples", "fixations"] | None = None
    """What the rows of a plain table are."""
    time_unit: TimeUnit | None = None
    """The unit of a plain table's times, where their names give none."""
    unit: Literal["px", "fraction", "deg"] | None = None
    """The unit of a plain table's gaze."""
    origin: Literal["top_left", "bottom_left", "centre"] | None = setting(None, "PLACE")
    """A plain table's 0, 0: `top_left`, or with y upwards `bottom_left` or `centre`."""
    lost: list[float] = setting([], "VALUE")
    """A value that a plain table has for lost gaze, besides the usual ones."""
    valid: Texts = setting([], "CODE")
    """A code that marks good gaze in a plain table's column of validity. Any other is lost."""
    participant_from: Annotated[str | None, AfterValidator(_has_participant)] = setting(
        None, "PATTERN"
    )
    """Take the participant from the end of the path, as in `{participant}/*.tsv`."""


class DetectionOptions(Options):
    TITLE = "Fixations"

    detector: Literal["adaptive", "ivt", "idt", "vendor"] = setting("adaptive", "NAME")
    """What finds fixations in samples: `adaptive`, `ivt`, `idt` or `vendor`."""
    min_duration_ms: float = setting(50, ge=0, le=5000)
    """The shortest fixation that is detected."""
    velocity_deg_s: float = setting(30, gt=0)
    """The threshold of `ivt`."""
    dispersion_deg: float = setting(1, gt=0)
    """The threshold of `idt`, for width plus height."""
