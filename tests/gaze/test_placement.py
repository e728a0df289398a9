import pytest

from gazeline import InputError, Screen
from gazeline.gaze.export import Shown
from gazeline.gaze.placement import place

SCREEN, PICTURE = Screen(2000, 1000), (400, 400)


@pytest.mark.parametrize(
    ("unit", "screen", "shown", "fit", "recorded"),
    [
        ("px", None, None, None, (100, 300)),
        ("px", SCREEN, None, "top_left", (100, 300)),
        ("px", SCREEN, None, "centre", (900, 600)),
        ("px", SCREEN, None, "contain", (750, 750)),
        ("px", SCREEN, None, "stretch", (500, 750)),
        ("px", SCREEN, Shown(50, 60, 800, 800), "centre", (250, 660)),
        ("fraction", None, None, None, (0.25, 0.75)),
        ("fraction", SCREEN, None, "centre", (0.45, 0.6)),
    ],
)
def test_the_same_point_of_a_picture_however_it_was_shown(unit, screen, shown, fit, recorded):
    it = place(unit, screen, shown, fit, PICTURE)
    x, y = recorded
    assert ((x * it.unit_x - it.left) * it.zoom_x, (y * it.unit_y - it.top) * it.zoom_y) == (
        100,
        300,
    )


@pytest.mark.parametrize(
    ("unit", "screen", "fit", "message"),
    [
        ("px", SCREEN, None, "The picture is 400x400 and the screen 2000x1000"),
        ("px", None, "centre", "needs the screen's size"),
        ("fraction", None, "contain", "--screen"),
        ("href", SCREEN, "centre", "href units"),
    ],
)
def test_how_it_was_shown_is_never_guessed(unit, screen, fit, message):
    with pytest.raises(InputError, match=message):
        place(unit, screen, None, fit, PICTURE)
