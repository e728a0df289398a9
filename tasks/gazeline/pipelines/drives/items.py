"""The items of the three rounds of `drives`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DriveItem:
    drive: str
    location: str
    is_video: bool = False
    own_gaze: str | None = None
    """The gaze that a recording of glasses comes with."""
    number: int = 0
    is_alone: bool = False


@dataclass(frozen=True)
class SegmentItem:
    drive: str
    number: int
    first: int
    """Its first row in the drive's `frames`."""
    length: int


@dataclass(frozen=True)
class TrackingItem:
    drive: str
    number: int
    batches: tuple[int, ...]
    """Those of its segments."""
