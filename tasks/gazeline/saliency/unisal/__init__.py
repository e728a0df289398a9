"""UNISAL (Droste, Jiao and Noble 2020), from its authors' checkpoint, for stills and video."""

import json
import uuid
from collections.abc import Callable
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from gazeline.errors import GazelineError
from gazeline.inputs.cache import cache_folder
from gazeline.inputs.files import describe_error
from gazeline.inputs.images import Rgb
from gazeline.saliency.maps import Map
from gazeline.saliency.runtime import as_input, open_session
from gazeline.saliency.unisal.checkpoint import authors_checkpoint, read_weights

CELL_PX = 32
GRIDS = [(w, h) for h in range(7, 14) for w in range(7, 14) if 100 <= w * h <= 120]  # the authors'
PRIOR_HEIGHT = 6
STATE_CHANNELS = 256


class Unisal:
    def __init__(self) -> None:
        self._still = open_session(_converted(video=False), "UNISAL")
        facts = self._still.get_modelmeta().custom_metadata_map
        self._gaussians, self._smoothing = (
            np.array(json.loads(facts[name]), np.float32) for name in ("gaussians", "smoothing")
        )

    def still(self, image: Rgb) -> Map:
        return self._finish(*self._still.run(None, self._inputs(image)))

    def start_video(self) -> Callable[[Rgb], Map]:
        """The recurrent state starts empty. It was trained on 6 frames a second."""
        memory: dict[str, Map] = {}

        def next_frame(image: Rgb) -> Map:
            inputs = self._inputs(image)
            empty = np.zeros((1, STATE_CHANNELS, *inputs["priors"].shape[2:]), np.float32)
            logits, memory["state"] = self._video.run(None, inputs | {"state": empty} | memory)
            return self._finish(logits)

        return next_frame

    @cached_property
    def _video(self) -> Any:
        return open_session(_converted(video=True), "UNISAL")

    def _inputs(self, image: Rgb) -> dict[str, Map]:
        shape = image.shape[1] / image.shape[0]
        columns, rows = min(GRIDS, key=lambda grid: abs(np.log(grid[0] / grid[1] / shape)))
        axes = zip((rows, columns), self._gaussians.transpose(1, 2, 0), strict=True)
        down, across = (
            np.exp(
                -0.5 * ((np.linspace(0, 1, count) - mean[:, None]) / np.exp(log_std[:, None])) ** 2
            )
            for count, (mean, log_std) in axes
        )
        priors = (PRIOR_HEIGHT * down[None, :, :, None] * across[None, :, None]).astype(np.float32)
        return {"image": as_input(image, columns * CELL_PX, rows * CELL_PX), "priors": priors}

    def _finish(self, logits: Map) -> Map:
        """OpenCV applies the wide smoothing kernel many times faster than ONNX Runtime would."""
        blocks = logits[0, 0].repeat(8, axis=0).repeat(8, axis=1)
        smooth = cv2.filter2D(blocks, -1, self._smoothing, borderType=cv2.BORDER_REPLICATE)
        half = np.asarray(cv2.resize(smooth, None, fx=0.5, fy=0.5), np.float32)
        return np.asarray(np.exp(half - half.max()))


def _converted(video: bool) -> bytes:
    home = cache_folder()
    paths = {kind: home / f"unisal-1-{'video' if kind else 'still'}.onnx" for kind in (False, True)}
    if not paths[video].exists():
        from gazeline.saliency.unisal.graph import unisal_onnx

        weights = read_weights(authors_checkpoint())
        try:
            home.mkdir(parents=True, exist_ok=True)
            for kind, path in paths.items():
                draft = home / uuid.uuid4().hex
                draft.write_bytes(unisal_onnx(weights, kind))
                draft.replace(path)
        except OSError as error:
            raise GazelineError(
                f"Cannot keep UNISAL in {home}: {describe_error(error)}. Set XDG_CACHE_HOME."
            ) from None
    return paths[video].read_bytes()
