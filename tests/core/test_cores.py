import os

import pytest

from fair_envs.support import cores as module
from fair_envs.support.cores import cores


@pytest.fixture
def sixteen(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)))
    monkeypatch.setattr(module, "_quota", lambda: float("inf"))
    monkeypatch.delenv("FAIR_ENVS_CORES", raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


def test_the_limits_of_the_cores(sixteen, monkeypatch):
    assert cores() == 16
    for name, text, expected in [
        ("OMP_NUM_THREADS", "4,2", 4),
        ("FAIR_ENVS_CORES", "", 4),
        ("FAIR_ENVS_CORES", " 8 ", 8),
        ("FAIR_ENVS_CORES", "64", 16),
    ]:
        monkeypatch.setenv(name, text)
        assert cores() == expected
    monkeypatch.setattr(module, "_quota", lambda: 2.5)
    assert cores() == 3
    monkeypatch.setenv("FAIR_ENVS_CORES", "all")
    with pytest.raises(ValueError, match="FAIR_ENVS_CORES"):
        cores()


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000"}, float("inf")),
        ("0::/jobs/7", {"jobs/cpu.max": "150000 100000", "jobs/7/cpu.max": "400000 100000"}, 1.5),
        ("3:cpu,cpuacct:/docker/a", {"cpu,cpuacct/cpu.cfs_quota_us": "2", "cpu,cpuacct/cpu.cfs_period_us": "1"}, 2),
        ("3:cpu:/\n2:memory:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "1"}, float("inf")),
    ],
)
def test_a_containers_limit(tmp_path, membership, files, expected):
    for name, text in {**files, "cgroup": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert module._quota(tmp_path, tmp_path / "cgroup") == expected
