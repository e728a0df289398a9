"""Hou and Zhang (2007), "Saliency detection: a spectral residual approach", CVPR."""

import cv2
import numpy as np

from gazeline.inputs.images import Rgb
from gazeline.saliency.maps import Map, blurred

# The paper's 64 px suits photographs, but turns the text of a page into flat grey.
LONG_SIDE_PX = 256
AVERAGE_FILTER_SIZE = 3
SMOOTHING_SIGMA_PX = 6
# Flat, rectangular graphics have exact zeros in their spectrum, whose logarithm would swamp it.
AMPLITUDE_FLOOR = 0.01  # of the mean amplitude


def spectral_residual(image: Rgb) -> Map:
    """What is left of the image once the smooth trend of its log spectrum is taken out."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    size = [max(1, round(side * LONG_SIDE_PX / max(grey.shape))) for side in grey.shape[::-1]]
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    if np.ptp(small) == 0:
        return np.zeros_like(small)
    spectrum = np.fft.fftshift(np.fft.fft2(small - small.mean()))
    amplitude = np.abs(spectrum)
    log_amplitude = np.log(amplitude + AMPLITUDE_FLOOR * amplitude.mean())
    trend = cv2.blur(log_amplitude, (AVERAGE_FILTER_SIZE, AVERAGE_FILTER_SIZE))
    residual = np.fft.ifft2(np.fft.ifftshift(spectrum * np.exp(-trend)))
    return blurred((np.abs(residual) ** 2).astype(np.float32), SMOOTHING_SIGMA_PX)
