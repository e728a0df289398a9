from pathlib import Path

import numpy as np
import pytest

from gazeline import InputError
from gazeline.inputs.files import Files
from gazeline.road.video import read_frames, read_timeline
from tests.rig.clips import HEIGHT, WIDTH, scene, write_clip

UNEVEN_S = np.r_[np.arange(0, 3, 0.1), np.arange(3, 8, 0.25)].round(3)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("a.mp4", {"rotation": 90}),
        ("a.mov", {"rotation": 180}),
        ("a.mp4", {"rotation": -90}),
        ("a.mkv", {"start_s": 3}),
        ("a.ts", {"start_s": 100}),
    ],
)
def test_any_frame_comes_upright_and_with_its_true_time(name, options):
    write_clip(name, UNEVEN_S, **options)
    timeline = read_timeline(Files(), name)
    assert timeline.times_s == pytest.approx(UNEVEN_S)
    assert (timeline.size, timeline.damage) == ((WIDTH, HEIGHT), None)
    for wanted in ([0, 1], [13, 14], [25, 26, 40], [49]):
        frames = dict(read_frames(Files(), name, timeline, np.array(wanted), timeline.size))
        assert list(frames) == wanted
        for number, image in frames.items():
            errors = [np.abs(image.astype(int) - scene(it)).sum() for it in UNEVEN_S]
            assert errors[number] == min(errors)


def test_a_playlist_is_not_followed(site):
    Path("a.mp4").write_text(
        f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{site.origin}/a.ts\n#EXT-X-ENDLIST\n"
    )
    with pytest.raises(InputError, match="not a readable video"):
        read_timeline(Files(), "a.mp4")
    assert site.hits == []


def test_anamorphic_video_is_as_wide_as_it_is_shown():
    write_clip("a.mp4", [0, 0.1], pixel_shape=1.5)
    assert read_timeline(Files(), "a.mp4").size == (480, 180)
