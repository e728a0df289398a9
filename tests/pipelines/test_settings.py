from pathlib import Path

import pytest

from gazeline.errors import InputError
from gazeline.pipelines import PIPELINES
from gazeline.pipelines.config import load_settings

PAGES, GAZE, DRIVES = (PIPELINES[name] for name in ("pages", "gaze", "drives"))


def test_flags_come_before_variables_and_variables_before_the_file(monkeypatch):
    Path("gazeline.toml").write_text("workers = 1\ndepth = 1\ntabs = 1")
    monkeypatch.setenv("GAZELINE_DEPTH", "2")
    monkeypatch.setenv("GAZELINE_TABS", "2")
    settings = load_settings(PAGES, {"tabs": 3, "depth": None})
    assert (settings.workers, settings.depth, settings.tabs) == (1, 2, 3)


def test_the_most_specific_site_wins_over_the_general_settings():
    Path("gazeline.toml").write_text(
        'depth = 1\ndelay_s = 5\n[sites."*.a.example"]\ndepth = 2\n'
        '[sites."Shop.a.example"]\ndepth = 3'
    )
    settings = load_settings(PAGES, {})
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
        load_settings(PAGES, {})
    assert "SECRET" not in str(error.value)


def test_one_file_serves_every_pipeline():
    Path("gazeline.toml").write_text("workers = 3\ndepth = 1\nfit = 'centre'\n[gaze]\nworkers = 5")
    pages, gaze = load_settings(PAGES, {}), load_settings(GAZE, {})
    assert (pages.workers, pages.depth, gaze.workers, gaze.fit) == (3, 1, 5, "centre")


@pytest.mark.parametrize("place", ["variable", "file"])
def test_a_detector_goes_to_the_pipeline_that_can_use_it(place, monkeypatch, caplog):
    def detectors(value):
        if place == "file":
            Path("gazeline.toml").write_text(f"detector = '{value}'")
        else:
            monkeypatch.setenv("GAZELINE_DETECTOR", value)
        return [load_settings(pipeline, {}).detector for pipeline in (GAZE, DRIVES)]

    assert detectors("ivt") == ["ivt", "billboards"]
    assert detectors("/own.onnx") == ["adaptive", "/own.onnx"]
    assert caplog.messages == []
    with pytest.raises(InputError, match="`detector` is wrong"):
        detectors("itv")


def test_a_general_model_serves_gaze_and_is_named_by_drives(caplog):
    Path("gazeline.toml").write_text("model = 'itti'")
    assert (load_settings(PAGES, {}).model, load_settings(GAZE, {}).models) == ("itti", ["itti"])
    assert load_settings(GAZE, {"models": ["web"]}).models == ["web"]
    assert caplog.messages == []
    assert load_settings(DRIVES, {}).models == ["road"]
    assert "`model` is not a setting of drives, which takes `models`" in caplog.text


def test_a_variable_for_one_pipeline_reaches_no_other(monkeypatch):
    monkeypatch.setenv("GAZELINE_MODELS", "spectral")
    monkeypatch.setenv("GAZELINE_GAZE_MODELS", '["itti", "web"]')
    monkeypatch.setenv("GAZELINE_GAZE_OFFSET_S", "2")
    monkeypatch.setenv("GAZELINE_WATCHES", '[{"selector": "h1"}]')
    gaze, drives = load_settings(GAZE, {}), load_settings(DRIVES, {})
    assert (gaze.models, drives.models, drives.gaze_offset_s) == (["itti", "web"], ["spectral"], 2)
    assert load_settings(PAGES, {}).watches[0].selector == "h1"


def test_the_setting_gaze_is_not_taken_for_the_table_of_gaze():
    Path("gazeline.toml").write_text("gaze = '/driver.csv'")
    assert load_settings(DRIVES, {}).gaze == "/driver.csv"
    assert load_settings(GAZE, {}).stimuli is None


@pytest.mark.parametrize(
    ("pipeline", "given", "variables", "warning"),
    [
        (PAGES, {}, {"GAZELINE_TIMEOUT": "5"}, "GAZELINE_TIMEOUT names no setting"),
        (PAGES, {}, {"GAZELINE_GAZE_DEPTH": "1"}, "GAZELINE_GAZE_DEPTH names no setting"),
        (PAGES, {}, {"GAZELINE_MODELS": "itti"}, "`models` is not a setting of pages"),
        (DRIVES, {}, {"GAZELINE_MODELS": "web"}, "`models` is for gaze too"),
        (PAGES, {"from_run": "a", "viewports": "phone"}, {}, "`viewports` has no effect with"),
        (GAZE, {"velocity_deg_s": 40}, {}, "no effect unless `detector` is `ivt`"),
        (GAZE, {"scheduler": "tcp://a", "workers": 2}, {}, "`workers` has no effect"),
    ],
)
def test_no_setting_is_passed_over_in_silence(
    pipeline, given, variables, warning, monkeypatch, caplog
):
    for name, value in {"GAZELINE_OUT": "a", "GAZELINE_SERVICE_HOST": "a", **variables}.items():
        monkeypatch.setenv(name, value)
    load_settings(pipeline, given)
    [message] = caplog.messages
    assert warning in message
