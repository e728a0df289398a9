"""What must hold in the deployment files. No test starts a container."""

import re

import yaml

from tests.rig.command import ROOT

INFRA = ROOT / "infra"


def test_the_image_does_not_run_as_root():
    assert re.findall(r"^USER (\S+)", (INFRA / "Dockerfile").read_text(), re.MULTILINE) == ["1000"]


def test_compose_opens_only_loopback_and_has_no_default_password():
    services = yaml.safe_load((INFRA / "compose.yaml").read_text())["services"].values()
    ports = [port for service in services for port in service.get("ports", [])]
    assert {port.partition(":")[0] for port in ports} == {"127.0.0.1"}
    secrets = [
        value
        for service in services
        for name, value in service.get("environment", {}).items()
        if re.search("SECRET|PASSWORD|_CONN", name)
    ]
    assert {bool(re.search(r"\$\{\w+:\?", value)) for value in secrets} == {True}


def test_kubernetes_keeps_the_scheduler_inside_and_runs_one_image():
    cluster, policy = yaml.safe_load_all((INFRA / "kubernetes/dask-cluster.yaml").read_text())
    parts = cluster["spec"]
    assert parts["scheduler"]["service"]["type"] == "ClusterIP"
    assert len({part["spec"]["containers"][0]["image"] for part in parts.values()}) == 1
    assert list(policy["spec"]["podSelector"]["matchLabels"].values()) == ["gazeline"]


def test_a_worker_is_told_its_memory_and_does_not_guess_it_from_the_node():
    cluster, _ = yaml.safe_load_all((INFRA / "kubernetes/dask-cluster.yaml").read_text())
    (worker,) = cluster["spec"]["worker"]["spec"]["containers"]
    limit = worker["args"][worker["args"].index("--memory-limit") + 1]
    assert limit == worker["resources"]["limits"]["memory"] + "B"
