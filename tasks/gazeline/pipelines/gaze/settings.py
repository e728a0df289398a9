"""The settings of the `gaze` pipeline."""

import posixpath
from typing import Self

from pydantic import model_validator

from gazeline.engine.settings import Settings, Unused
from gazeline.gaze.options import DetectionOptions, Fit, ReadOptions
from gazeline.inputs.options import Location, Locations, Texts, setting
from gazeline.metrics import SIGMA_PX

PRIOR, HUMAN = "fitted_prior", "human"


class GazeSettings(DetectionOptions, ReadOptions, Settings):
    TITLE = "Stimuli and models"

    stimuli: Location | None = setting(None, "DIR")
    """A folder of the pictures that were shown, or one picture."""
    pages_run: str | None = setting(None, "ID")
    """A `pages` run in the same store. Its screenshots are stimuli, and its elements regions."""
    regions: Location | None = setting(None, "FILE")
    """A file of boxes, ellipses and polygons on the stimuli, or EyeLink's `.ias`."""
    interest_areas: bool = setting(False)
    """Use each trial's own `IAREA` messages as its regions."""
    bin_ms: int | None = setting(None, ge=10)
    """Follow the looks at each region over time, in bins of this length."""
    detect_elements: bool = setting(False)
    """On a stimulus without regions, find a page's elements and use those."""
    marks: Location | None = setting(None, "FILE")
    """A file of the points that people marked as most striking."""
    models: Texts = setting(["web"], "NAME", flag="--model", alias="model")
    """The saliency models to evaluate. Without it, a general `model` serves."""
    maps: Locations = setting([], "DIR")
    """Folders of your own maps to evaluate, each map named like its stimulus."""
    sigma_px: float = setting(SIGMA_PX, gt=0, le=1000)
    """The blur of measured maps, in the stimulus's pixels. It should be about a degree."""
    fit: Fit | None = setting(None, "HOW")
    """How pictures were shown, if no export says: `centre`, `contain`, `stretch` or `top_left`."""
    from_s: float = setting(0, ge=0)
    """Analyse from this long after each stimulus's onset."""
    to_s: float | None = setting(None, gt=0)
    """Analyse up to this long after it."""
    from_message: str | None = setting(None, "TEXT")
    """Each trial's onset is its first message that begins so. One without it is excluded."""
    to_message: str | None = setting(None, "TEXT")
    """Analyse up to the next message that begins so. A trial without it is excluded."""
    participants: Location | None = setting(None, "FILE")
    """A table of participants. Its other columns become variables of their trials."""
    by: str | None = setting(None, "NAME")
    """Split the figures of regions by this variable, and contrast its groups."""
    max_loss: float = setting(1, "SHARE", ge=0, le=1)
    """Exclude a trial that has lost a greater share of its samples."""
    max_precision_deg: float | None = setting(None, gt=0)
    """Exclude a recording that is noisier."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        from gazeline.saliency.models import named_models

        self.models = list(named_models(self.models).values())
        names = [*named_models(self.models), *self.map_folders, PRIOR, HUMAN]
        if len(set(names)) < len(self.models) + len(self.maps) + 2:
            raise ValueError("Each folder of maps needs a name that no model has")
        if self.to_s is not None and self.to_s <= self.from_s:
            raise ValueError("The time window must end after it starts")
        has_regions = self.regions or self.pages_run or self.detect_elements or self.interest_areas
        if self.bin_ms and not has_regions:
            raise ValueError("--bin needs regions, such as those of --regions")
        if self.by and not self.has_stimuli:
            raise ValueError("--by needs stimuli or regions")
        if (self.maps or self.marks) and not (self.stimuli or self.pages_run):
            raise ValueError("Maps and marks need --stimuli or --pages-run")
        return self

    @property
    def map_folders(self) -> dict[str, str]:
        return {posixpath.basename(folder): folder for folder in self.maps}

    @property
    def has_stimuli(self) -> bool:
        return bool(self.stimuli or self.pages_run or self.regions or self.interest_areas)

    def unused(self) -> Unused:
        yield from super().unused()
        for method, threshold in (("ivt", "velocity_deg_s"), ("idt", "dispersion_deg")):
            if self.detector != method:
                yield [threshold], f"unless `detector` is `{method}`"
        if not (self.stimuli or self.pages_run):
            yield ["models", "sigma_px", "detect_elements"], "without `stimuli` or `pages_run`"
