"""A saliency network in an ONNX file: one of ours, one that a user has trained, or any other."""

import json
from dataclasses import dataclass, field

import cv2
import numpy as np

from gazeline.errors import InputError
from gazeline.inputs.images import Rgb
from gazeline.inputs.screens import is_for_phone
from gazeline.saliency.maps import Map
from gazeline.saliency.runtime import as_input, open_session, size_for

CARD_KEY = "gazeline"
NARROW_PX = 1210
PHONE_SHAPE, TALLEST_PHONE = 844 / 390, 2.4  # height over width
DESKTOP_SHAPE, TALLEST_DESKTOP = 900 / 1280, 1.5


@dataclass(frozen=True)
class ModelCard:
    """What a file of ours says of itself."""

    area_px: int = 512 * 288
    """The size at which it sees a picture."""
    scroll_decay: float | None = None
    """For pages: the attention on each screenful of a tall one, as a share of the one above."""
    trained_on: dict[str, str] = field(default_factory=dict)
    """The stimuli whose fixations it has seen: each `fingerprint`, and its name."""


class Network:
    def __init__(self, model: bytes, name: str) -> None:
        self._session, self._name = open_session(model, name), name
        inputs = self._session.get_inputs()
        if (
            len(inputs) != 1
            or len(inputs[0].shape) != 4
            or inputs[0].shape[1] != 3
            or inputs[0].type != "tensor(float)"
        ):
            raise InputError(
                f"{name} must have one float input, of the shape (1, 3, height, width)."
            )
        self._input = inputs[0]
        fields = json.loads(self._session.get_modelmeta().custom_metadata_map.get(CARD_KEY, "{}"))
        self.card = ModelCard(**{name: fields[name] for name in fields.keys() & vars(ModelCard())})

    def predict(self, image: Rgb) -> Map:
        step = screen_height(image) if self.card.scroll_decay else len(image)
        if step >= len(image):
            return self._predict(image)
        # Windows overlap by half and fade into each other, so that no seam shows.
        tops = np.linspace(0, len(image) - step, int(np.ceil(2 * (len(image) / step - 1))) + 1)
        maps = [self._predict(image[top : top + step]) for top in tops.round().astype(int)]
        rows, columns = maps[0].shape
        total = np.zeros((round(rows * len(image) / step), columns), np.float32)
        fade, weights = np.hanning(rows + 2)[1:-1, None], np.zeros((len(total), 1))
        for top, window in zip((tops * rows / step).round().astype(int), maps, strict=True):
            top = min(top, len(total) - rows)
            total[top : top + rows] += window / window.sum() * fade
            weights[top : top + rows] += fade
        depth = np.maximum(np.arange(len(total))[:, None] / rows - 0.5, 0)
        return np.asarray(total / weights * (self.card.scroll_decay or 1) ** depth, np.float32)

    def _predict(self, image: Rgb) -> Map:
        wanted = zip(self._input.shape[:1:-1], size_for(image, self.card.area_px), strict=True)
        width, height = (fixed if isinstance(fixed, int) else free for fixed, free in wanted)
        output = self._session.run(None, {self._input.name: as_input(image, width, height)})[0]
        values = np.squeeze(output).astype(np.float32)
        if values.ndim != 2 or not np.isfinite(values).all():
            raise InputError(f"{self._name} must give one map of numbers, and gave {output.shape}.")
        if values.min() < 0:  # It is the logarithm of a density.
            values = np.exp(values - values.max())
        return np.asarray(values)


def screen_height(image: Rgb) -> int:
    """How much of a picture a viewer would see at once. A phone's screenshot is seen whole."""
    height, width = map(int, image.shape[:2])
    if width <= NARROW_PX or is_for_phone(width, height):
        return max(200, round(width * PHONE_SHAPE)) if height > TALLEST_PHONE * width else height
    return round(width * DESKTOP_SHAPE) if height > TALLEST_DESKTOP * width else height


def fingerprint(image: Rgb) -> str:
    """256 bits that outlast resizing and JPEG: whether each cell is brighter than its neighbour."""
    cells = cv2.resize(
        cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (17, 16), interpolation=cv2.INTER_AREA
    )
    return np.packbits(np.diff(cells.astype(int)) > 1).tobytes().hex()


def is_among(image: Rgb, fingerprints: dict[str, str]) -> bool:
    own = int(fingerprint(image), 16)
    return any(
        (own ^ int(fingerprint, 16)).bit_count() <= own.bit_count() // 6
        for fingerprint in fingerprints
    )
