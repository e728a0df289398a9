"""The items of the three rounds of `gaze`."""

from dataclasses import dataclass

from gazeline.regions.files import Region


@dataclass(frozen=True)
class FileItem:
    item_id: str
    given: str
    """As the user would call it."""
    location: str
    is_marks: bool = False
    participant: str | None = None
    """From its folder, for a file that names none."""


@dataclass(frozen=True)
class Partition:
    """Stimuli whose fixations are few enough to hold at once."""

    stimuli: tuple[str, ...]
    first_number: int
    batches: tuple[int, ...]
    """Those of the first round that have any of them."""
    pool_share: float


@dataclass(frozen=True)
class StimulusRegion(Region):
    rank: int | None = None
    """For an element of a page: its rank on the first screenful."""
    is_ranked: bool | None = None
    """For an element of a page: whether it has a rank on any screenful."""
    text: str | None = None
    """Likewise, its text."""


@dataclass(frozen=True)
class StimulusItem:
    number: int
    stimulus: str
    location: str | None = None
    """Of its picture."""
    page_id: str | None = None
    regions: tuple[StimulusRegion, ...] = ()
    maps: tuple[str, ...] = ()
    """Its file in each of the user's folders of maps."""
    problem: str | None = None
