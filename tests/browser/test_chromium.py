import pytest

from gazeline.browser.chromium import launch_command


@pytest.mark.parametrize(("user", "sandboxed"), [(1000, True), (0, False)])
def test_the_sandbox_is_on_for_everyone_but_root(monkeypatch, user, sandboxed):
    monkeypatch.setattr("os.geteuid", lambda: user)
    assert ("--no-sandbox" not in launch_command("chromium", sandbox=True)) == sandboxed
