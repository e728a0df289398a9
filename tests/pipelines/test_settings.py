from pathlib import Path

import pytest

from gazeline.errors import InputError
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.pipelines.pages.settings import PagesSettings


def test_flags_come_before_variables_and_variables_before_the_file(monkeypatch):
    Path("gazeline.toml").write_text("workers = 1\ndepth = 1\ntabs = 1")
    monkeypatch.setenv("GAZELINE_DEPTH", "2")
    monkeypatch.setenv("GAZELINE_TABS", "2")
    settings = PagesSettings.load({"tabs": 3, "depth": None})
    assert (settings.workers, settings.depth, settings.tabs) == (1, 2, 3)


def test_the_most_specific_site_wins_over_the_general_settings():
    Path("gazeline.toml").write_text(
        'depth = 1\ndelay_s = 5\n[sites."*.a.example"]\ndepth = 2\n'
        '[sites."Shop.a.example"]\ndepth = 3'
    )
    settings = PagesSettings.load({})
    hosts = ["b.example", "www.a.example", "shop.a.example", "nota.example"]
    sites = [settings.site_for(f"https://{host}/") for host in hosts]
    assert [(site.depth, site.delay_s) for site in sites] == [(1, 5), (2, 5), (3, 5), (1, 5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ful_page = true", "no setting `ful_page`. Did you mean `full_page`"),
        ("timeout_s = -1", "`timeout_s` is wrong"),
        ("viewports = 'watch'", "'watch' is not a viewport"),
        ("model = 'best'", "no model 'best'"),
        ("depth =", "not valid TOML"),
        ('[sites."a.example"]\nheaders = {A = "SECRET\\nB: c"}', "HTTP does not allow"),
        ('[sites."a.example"]\nheaders = {A = "${UNSET_TOKEN}"}', "UNSET_TOKEN is not set"),
    ],
)
def test_a_wrong_setting_is_named(text, message):
    Path("gazeline.toml").write_text(text)
    with pytest.raises(InputError, match=message) as error:
        PagesSettings.load({})
    assert "SECRET" not in str(error.value)


def test_one_file_serves_every_pipeline():
    Path("gazeline.toml").write_text("workers = 3\ndepth = 1\nfit = 'centre'\n[gaze]\nworkers = 5")
    pages, gaze = PagesSettings.load({}), GazeSettings.load({})
    assert (pages.workers, pages.depth, gaze.workers, gaze.fit) == (3, 1, 5, "centre")
