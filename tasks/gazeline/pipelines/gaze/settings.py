"""The settings of the `gaze` pipeline."""

import posixpath
import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic_settings import NoDecode

from gazeline.gaze.detection import Detector
from gazeline.gaze.export import ReadOptions, TimeUnit
from gazeline.gaze.placement import Fit
from gazeline.gaze.screen import Screen
from gazeline.inputs.fields import Location, Locations, Texts
from gazeline.metrics.fixation_maps import SIGMA_PX
from gazeline.pipelines.settings import Settings
from gazeline.saliency.models import named_models

PRIOR, HUMAN = "fitted_prior", "human"


def _screen(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    found = re.fullmatch(
        r"(\d+)x(\d+)(?:,([\d.]+)x([\d.]+),([\d.]+))?", re.sub(r"\s|px|mm", "", value.lower())
    )
    if not found:
        raise ValueError("write it as 1920x1080, or with millimetres as 1920x1080,531x299,650")
    return Screen(*(float(it) for it in found.groups() if it))


class GazeSettings(Settings):
    SECTION: ClassVar[str] = "gaze"

    stimuli: Location | None = None
    """A folder of the pictures that were shown, or one picture."""
    pages_run: str | None = None
    """A `pages` run in the same store. Its screenshots are stimuli, and its elements regions."""
    regions: Location | None = None
    """A file of boxes on the stimuli."""
    marks: Location | None = None
    """A file of the points that people marked as most striking."""
    models: Texts = ["web"]  # noqa: RUF012 (pydantic copies it)
    """The saliency models to evaluate."""
    maps: Locations = []  # noqa: RUF012
    """Folders of your own maps to evaluate, each map named like its stimulus."""
    sigma_px: float = Field(SIGMA_PX, gt=0, le=1000)
    """The blur of measured maps, in the stimulus's pixels. It should be about a degree."""
    screen: Annotated[Screen | None, NoDecode, BeforeValidator(_screen)] = None
    """`1920x1080`, or with its size and distance in millimetres `1920x1080,531x299,650`."""
    fit: Fit | None = None
    """How pictures lay on the screen, where the export does not say."""
    detector: Literal["adaptive", "ivt", "idt", "vendor"] = "adaptive"
    """What finds fixations in samples."""
    min_duration_ms: float = Field(Detector.min_duration_ms, ge=0, le=5000)
    """The shortest fixation that is detected."""
    velocity_deg_s: float = Field(Detector.velocity_deg_s, gt=0)
    """The threshold of `ivt`."""
    dispersion_deg: float = Field(Detector.dispersion_deg, gt=0)
    """The threshold of `idt`, for width plus height."""
    from_s: float = Field(0, ge=0)
    """Analyse from this long after each stimulus's onset."""
    to_s: float | None = Field(None, gt=0)
    """Analyse up to this long after it."""
    max_loss: float = Field(1, ge=0, le=1)
    """Exclude a trial that has lost a greater share of its samples."""
    max_precision_deg: float | None = Field(None, gt=0)
    """Exclude a recording that is noisier."""
    columns: dict[str, str] = Field(default_factory=dict)
    """For a plain table, the column of each role, such as `{ x = "PosX" }`."""
    rows: Literal["samples", "fixations"] | None = None
    """What the rows of a plain table are."""
    time_unit: TimeUnit | None = None
    """The unit of a plain table's times, where their names give none."""
    unit: Literal["px", "fraction", "deg"] | None = None
    """The unit of a plain table's gaze."""
    origin: Literal["top_left", "bottom_left", "centre"] | None = None
    """Where a plain table's 0, 0 lies. From the last two, y counts upwards."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.models = list(named_models(self.models).values())
        names = [*named_models(self.models), *self.map_folders, PRIOR, HUMAN]
        if len(set(names)) < len(self.models) + len(self.maps) + 2:
            raise ValueError("Each folder of maps needs a name that no model has")
        if self.to_s is not None and self.to_s <= self.from_s:
            raise ValueError("The time window must end after it starts")
        if (self.maps or self.marks) and not (self.stimuli or self.pages_run):
            raise ValueError("Maps and marks need --stimuli or --pages-run")
        return self

    @property
    def map_folders(self) -> dict[str, str]:
        return {posixpath.basename(folder): folder for folder in self.maps}

    @property
    def has_stimuli(self) -> bool:
        return bool(self.stimuli or self.pages_run or self.regions)

    def read_options(self) -> ReadOptions:
        return ReadOptions(
            self.columns, self.time_unit, self.unit, self.origin, self.rows, self.screen
        )

    def sample_detector(self) -> Detector:
        """With the vendor's fixations, precision is still measured within our own."""
        method = Detector.method if self.detector == "vendor" else self.detector
        return Detector(method, self.min_duration_ms, self.velocity_deg_s, self.dispersion_deg)
