import pytest

from gazeline.errors import InputError
from gazeline.inputs.aws_connection import s3_options
from gazeline.inputs.files import Files
from gazeline.store.store import Store


def test_a_connections_own_endpoint_for_s3_and_its_config_are_honoured(s3, bucket, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
    extra = {
        "endpoint_url": "http://127.0.0.1:1",
        "service_config": {"s3": {"endpoint_url": s3.endpoint}},
        "config_kwargs": {"user_agent_extra": "our-team", "retries": {"max_attempts": 1}},
    }
    agents = []
    s3.intercept = lambda request: agents.append(request["HTTP_USER_AGENT"])
    Store.at(bucket, Files(s3_options("dummy", "dummy", extra))).put("a", b"data")
    assert {"our-team" in agent for agent in agents} == {True}


def test_a_connections_wrong_config_is_named():
    with pytest.raises(InputError, match=r"config_kwargs.*colour"):
        s3_options(None, None, {"config_kwargs": {"colour": "red"}})
