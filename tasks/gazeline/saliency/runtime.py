"""ONNX Runtime, quiet and within its share of the cores."""

import hashlib
import os
from pathlib import PurePosixPath
from typing import Any

import cv2
import numpy as np

from gazeline.errors import InputError
from gazeline.inputs.images import Rgb
from gazeline.saliency.maps import Map

GPU_PROVIDERS = [f"{name}ExecutionProvider" for name in ("CUDA", "MIGraphX", "ROCM", "Dml")]


def open_session(model: bytes, name: str) -> Any:
    """It takes as many threads as OpenCV does, which on a Dask worker is one."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read on import.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cv2.getNumThreads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    gpus = [
        provider for provider in GPU_PROVIDERS if provider in onnxruntime.get_available_providers()
    ]
    try:
        return onnxruntime.InferenceSession(model, options, [*gpus, "CPUExecutionProvider"])
    except Exception as error:  # Its errors share no other base.
        raise InputError(f"{name} is not a usable ONNX model: {str(error)[:300]}") from None


def version_of(model: bytes, name: str) -> str:
    return f"{PurePosixPath(name).stem}-{hashlib.sha256(model).hexdigest()[:8]}"


def shrunk(image: Rgb, width: int, height: int) -> Rgb:
    """Halving is exact and quick, and what is left is too little for text to alias."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        even = image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2]
        image = np.asarray(
            cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8
        )
    if image.shape[1] > 1.45 * width or image.shape[0] > 1.45 * height:
        return shrunk(
            np.asarray(cv2.resize(image, (2 * width, 2 * height)), np.uint8), width, height
        )
    return np.asarray(cv2.resize(image, (width, height)), np.uint8)


def as_input(image: Rgb, width: int, height: int) -> Map:
    """Shape (1, 3, height, width), from 0 to 1."""
    planes = np.ascontiguousarray(shrunk(image, width, height).transpose(2, 0, 1))
    return np.asarray(planes[None] * np.float32(1 / 255))


def size_for(image: Rgb, area_px: int, step_px: int = 32) -> tuple[int, int]:
    """A width and height of about the image's shape and that area, in whole steps."""
    shape = float(np.clip(image.shape[1] / image.shape[0], 1 / 6, 6))
    width, height = np.sqrt([area_px * shape, area_px / shape]) / step_px
    return round(width) * step_px, round(height) * step_px
