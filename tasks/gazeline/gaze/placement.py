"""From recorded coordinates to the pixels of a stimulus."""

from dataclasses import dataclass

from gazeline.errors import InputError
from gazeline.gaze.export import Shown, Unit
from gazeline.gaze.options import Fit
from gazeline.gaze.screen import Screen

Size = tuple[float, float]

_SAY_HOW = "Say how it was shown with --fit centre, contain, stretch or top_left."


@dataclass(frozen=True)
class Placement:
    """On the stimulus, x is (recorded x * unit_x - left) * zoom_x, and y likewise."""

    unit_x: float = 1
    unit_y: float = 1
    left: float = 0
    top: float = 0
    zoom_x: float = 1
    zoom_y: float = 1


def place(
    unit: Unit, screen: Screen | None, shown: Shown | None, fit: Fit | None, size: Size | None
) -> Placement:
    """`shown` is the export's own word, and comes first. `size` is the picture's, if any."""
    if unit not in ("px", "fraction"):
        raise InputError(f"Its gaze is in {unit} units, which cannot be placed on a picture.")
    if screen:
        display: Size | None = screen.width_px, screen.height_px
    else:  # Fractions of a screen that the picture fills are fractions of the picture.
        display = size if unit == "fraction" and not shown and fit in (None, "stretch") else None
    if unit == "fraction" and display is None:
        raise InputError("Its gaze is in fractions of the screen. Give the size with --screen.")
    shown = shown or _fitted(display, size, fit)
    if shown.centred and not (shown.width or size):
        raise InputError("It was centred on the screen, so its picture is needed, for its size.")
    own = size or (shown.width or 1, shown.height or 1)
    width, height = shown.width or own[0], shown.height or own[1]
    unit_x, unit_y = display if display and unit == "fraction" else (1, 1)
    left, top = shown.x - shown.centred * width / 2, shown.y - shown.centred * height / 2
    return Placement(unit_x, unit_y, left, top, own[0] / width, own[1] / height)


def _fitted(display: Size | None, size: Size | None, fit: Fit | None) -> Shown:
    if fit is None and display and size and display != size:
        sizes = "{:g}x{:g} and the screen {:g}x{:g}".format(*size, *display)
        raise InputError(f"The picture is {sizes}. {_SAY_HOW}")
    if fit in (None, "top_left"):
        return Shown()
    if display is None:
        raise InputError(f"--fit {fit} needs the screen's size. Give it with --screen.")
    if fit == "stretch":
        return Shown(0, 0, *display)
    middle = display[0] / 2, display[1] / 2
    if fit == "centre" or size is None:
        return Shown(*middle, centred=True)
    zoom = min(display[0] / size[0], display[1] / size[1])
    return Shown(*middle, size[0] * zoom, size[1] * zoom, centred=True)
