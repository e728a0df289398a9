"""Itti, Koch and Niebur (1998), "A model of saliency-based visual attention for rapid scene
analysis", IEEE TPAMI 20(11).

No feature map reads a pyramid level finer than 2, so the image is reduced to that level before
intensity and colour are computed. Orientation energy is measured once, at level 1, and the
pyramid is built from that energy: filtering each level anew, as the paper does, loses the strokes
of text and predicts gaze on pages no better than chance. The two signs of each colour contrast
are normalised apart: with only its magnitude, red among green on a grey ground does not pop out.
"""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from gazeline.inputs.images import Rgb
from gazeline.saliency.maps import Map, resized

CENTRE_LEVELS = (2, 3, 4)
SURROUND_OFFSETS = (3, 4)
MAP_LEVEL = 4
ORIENTATIONS_DEG = (0, 45, 90, 135)
HUE_NEEDS_INTENSITY = 0.1  # of the image's maximum: hue is not perceived below it
LOCAL_MAXIMUM_FLOOR = 0.1  # of the map's maximum: smaller peaks are not rivals
NO_CONTRAST = 1e-4  # rounding noise, which normalisation must not blow up

Pyramid = dict[int, Map]


def itti(image: Rgb) -> Map:
    """The saliency map S, at a sixteenth of the image's size."""
    intensity, colour, orientation = conspicuity_maps(image)
    total = normalise(intensity) + normalise(colour) + normalise(orientation)
    return np.asarray(total / 3, np.float32)


def conspicuity_maps(image: Rgb) -> tuple[Map, Map, Map]:
    """The intensity, colour and orientation conspicuity maps."""
    half = cv2.pyrDown(image)
    grey = cv2.cvtColor(half, cv2.COLOR_RGB2GRAY).astype(np.float32) / np.float32(255)
    rgb = cv2.pyrDown(half).astype(np.float32) / np.float32(255)
    red, green, blue = (np.asarray(channel, np.float32) for channel in cv2.split(rgb))
    intensity = gaussian_pyramid(np.asarray((red + green + blue) / 3, np.float32))
    height, width = intensity[MAP_LEVEL].shape

    def conspicuity(features: Iterable[Map]) -> Map:
        return across_scale_addition(map(normalise, features), width, height)

    def unsigned(pyramid: Pyramid) -> Map:
        return conspicuity(map(np.abs, centre_surround(pyramid)))

    opponents = colour_opponents(red, green, blue, intensity[CENTRE_LEVELS[0]])
    orientations = [normalise(unsigned(gabor_pyramid(grey, pair))) for pair in _GABORS]
    contrasts = [
        feature for pair in opponents for feature in centre_surround(gaussian_pyramid(pair))
    ]
    colour = conspicuity(
        np.maximum(sign * contrast, 0) for contrast in contrasts for sign in (1, -1)
    )
    return unsigned(intensity), colour, np.sum(orientations, axis=0)


def gaussian_pyramid(finest: Map) -> Pyramid:
    pyramid = {CENTRE_LEVELS[0]: finest}
    for level in range(CENTRE_LEVELS[0], CENTRE_LEVELS[-1] + SURROUND_OFFSETS[-1]):
        pyramid[level + 1] = np.asarray(cv2.pyrDown(pyramid[level]))
    return pyramid


def colour_opponents(red: Map, green: Map, blue: Map, intensity: Map) -> tuple[Map, Map]:
    """R - G and B - Y, from the broadly tuned channels with hue decoupled from intensity."""
    bright = intensity > HUE_NEEDS_INTENSITY * intensity.max()
    gain = bright / np.maximum(intensity, np.float32(NO_CONTRAST))
    r, g, b = red * gain, green * gain, blue * gain
    tuned_red = np.maximum(r - (g + b) / 2, 0)
    tuned_green = np.maximum(g - (r + b) / 2, 0)
    tuned_blue = np.maximum(b - (r + g) / 2, 0)
    tuned_yellow = np.maximum(np.minimum(r, g) - b, 0)  # = (r + g)/2 - |r - g|/2 - b
    return tuned_red - tuned_green, tuned_blue - tuned_yellow


def gabor_pyramid(grey: Map, pair: tuple[Map, Map]) -> Pyramid:
    """The energy of one orientation at each level, from the intensity at level 1."""
    energy = cv2.magnitude(*(cv2.filter2D(grey, -1, kernel) for kernel in pair))
    return gaussian_pyramid(np.asarray(cv2.pyrDown(energy)))


def centre_surround(pyramid: Pyramid) -> Iterator[Map]:
    """The six differences, centre - surround, of one channel."""
    for level in CENTRE_LEVELS:
        height, width = pyramid[level].shape
        for offset in SURROUND_OFFSETS:
            surround = resized(pyramid[level + offset], width, height)
            yield np.asarray(cv2.subtract(pyramid[level], surround))


def normalise(feature: Map) -> Map:
    """N(.): scale to 0..1, then by (1 - m)^2, where m is the mean of the other local maxima."""
    low, high, _, _ = cv2.minMaxLoc(feature)
    if high - low < NO_CONTRAST:
        return np.zeros_like(feature)
    scaled = (feature - np.float32(low)) * np.float32(1 / (high - low))
    neighbours = cv2.dilate(scaled, _NEIGHBOURS)
    peaks = scaled[(scaled >= neighbours) & (scaled > LOCAL_MAXIMUM_FLOOR)]
    others = (peaks.sum() - 1) / (len(peaks) - 1) if len(peaks) > 1 else 0
    # Equal peaks would cancel the map entirely; keep a trace, so that it still says where they are.
    return np.asarray(scaled * np.float32(max((1 - others) ** 2, 0.01)))


def across_scale_addition(features: Iterable[Map], width: int, height: int) -> Map:
    total = np.zeros((height, width), np.float32)
    for feature in features:
        total += cv2.resize(feature, (width, height), interpolation=cv2.INTER_AREA)
    return total


def _gabor_pair(angle_deg: float) -> tuple[Map, Map]:
    even, odd = (
        cv2.getGaborKernel((5, 5), 1.1, np.deg2rad(angle_deg), 3.0, 1.0, phase).astype(np.float32)
        for phase in (0, np.pi / 2)
    )
    even -= even.mean()  # so that a plain area gives no response
    return even / np.abs(even).sum(), odd / np.abs(odd).sum()


_GABORS = [_gabor_pair(angle) for angle in ORIENTATIONS_DEG]
_NEIGHBOURS = np.ones((3, 3), np.uint8)
