"""The settings of the `drives` pipeline."""

from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, Field, model_validator

from gazeline.inputs.fields import Location, Texts
from gazeline.pipelines.settings import Settings
from gazeline.road.detector import SHIPPED, detector_name
from gazeline.saliency.models import named_models


class DrivesSettings(Settings):
    SECTION: ClassVar[str] = "drives"

    models: Texts = ["road"]  # noqa: RUF012 (pydantic copies it)
    """The saliency models. Tracks are scored by the first."""
    detector: Annotated[str, AfterValidator(detector_name)] = SHIPPED
    """Ours, or an ONNX file."""
    confidence: float | None = Field(None, gt=0, le=1)
    """The least confidence of a box. Without it, the detector's own."""
    boxes: Location | None = None
    """YOLO, COCO or CSV boxes to use in place of a detector."""
    fps: float | None = Field(None, gt=0, le=1000)
    """The rate of the frames in a folder. Without it, they are unrelated stills."""
    max_fps: float | None = Field(None, gt=0)
    """Process at most so many frames a second. Without it, all."""
    field_of_view_deg: float | None = Field(None, gt=0, lt=180)
    """The camera's, across the picture. Without it: 95 for Glasses 3, or else 90."""
    threshold: float | None = Field(None, ge=0, le=1)
    """The first model's threshold of significance, in place of the stored one."""
    calibration_run: str | None = None
    """A `drives` run in the same store, whose billboards give each model's threshold."""
    gaze: Location | None = None
    """An export of gaze in the pictures' coordinates."""
    gaze_offset_s: float = Field(0, allow_inf_nan=False)
    """Added to the gaze's clock to give the video's."""
    tolerance_deg: float = Field(0, ge=0, le=30)
    """Gaze this near a board is on it."""
    boards: Location | None = None
    """A file that gives boards the same id across drives."""
    video: bool = False
    """Write an annotated clip of each drive."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.models = list(named_models(self.models).values())
        if not self.models:
            raise ValueError("Name at least one model")
        return self
