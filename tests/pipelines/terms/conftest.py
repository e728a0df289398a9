import pytest

from tests.rig.command import run


@pytest.fixture
def terms(cluster, store):
    def command(*arguments, out=store, status=0):
        return run("terms", *arguments, "--out", out, "--scheduler", cluster.address, status=status)

    return command
