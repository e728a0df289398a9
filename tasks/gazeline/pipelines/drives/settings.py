"""The settings of the `drives` pipeline."""

from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from gazeline.engine.settings import Settings, Unused
from gazeline.gaze.options import ReadOptions
from gazeline.inputs.options import Location, Texts, setting
from gazeline.road import SHIPPED


def _detector(given: str) -> str:
    from gazeline.road.detector import detector_name

    return detector_name(given)


class DrivesSettings(ReadOptions, Settings):
    TITLE = "Drives"

    models: Texts = setting(["road"], "NAME", flag="--model")
    """The saliency models. Tracks are scored by the first."""
    detector: Annotated[str, AfterValidator(_detector)] = setting(SHIPPED, "FILE")
    """Ours, or an ONNX file."""
    confidence: float | None = setting(None, "SHARE", gt=0, le=1)
    """The least confidence of a box. Without it, the detector's own."""
    boxes: Location | None = setting(None, "PATH")
    """YOLO, COCO or CSV boxes to use in place of a detector."""
    fps: float | None = setting(None, gt=0, le=1000)
    """The rate of the frames in a folder. Without it, they are unrelated stills."""
    max_fps: float | None = setting(None, gt=0)
    """Process at most so many frames a second. Without it, all."""
    field_of_view_deg: float | None = setting(None, gt=0, lt=180)
    """The camera's, across the picture. Without it, that of the glasses, or else 90."""
    threshold: float | None = setting(None, "SHARE", ge=0, le=1)
    """The first model's threshold of significance, in place of the stored one."""
    calibration_run: str | None = setting(None, "ID")
    """A `drives` run in the same store, whose billboards give each model's threshold."""
    gaze: Location | None = setting(None, "PATH")
    """An export of gaze in the pictures' coordinates."""
    gaze_offset_s: float | None = setting(None, allow_inf_nan=False)
    """Added to the gaze's clock to give the video's, in place of a recording's own timestamps."""
    tolerance_deg: float | None = setting(None, ge=0, le=30)
    """Gaze this near a board is on it. Without it: 1 on a video, and 0 on stills."""
    boards: Location | None = setting(None, "PATH")
    """A file that gives boards the same id across drives."""
    video: bool = False
    """Write an annotated clip of each drive."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        from gazeline.saliency.models import named_models

        self.models = list(named_models(self.models).values())
        if not self.models:
            raise ValueError("Name at least one model")
        return self

    def unused(self) -> Unused:
        yield from super().unused()
        if self.boxes:
            yield ["detector"], "with `boxes`"
