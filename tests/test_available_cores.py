import os

import pytest

from svnorm import parallel

V1_MOUNT = "37 36 0:33 {root} {directory} rw,relatime shared:9 - cgroup cgroup rw,cpu,cpuacct"
V2_MOUNT = "46 36 0:42 {root} {directory} rw,relatime - cgroup2 cgroup2 rw,nsdelegate"


@pytest.fixture(autouse=True)
def host_with_16_cores(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)), raising=False)
    monkeypatch.setattr(parallel, "PROC_SELF", tmp_path, raising=False)
    for name in ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NSLOTS", "SVNORM_CONCURRENT_JOBS"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("mount_root", "quotas", "expected"),
    [
        ("/", {"a/b": 3}, 3),
        ("/", {"a": 2.5, "a/b": None}, 3),
        ("/", {".": 6, "a": 4, "a/b": 8, "a/sibling": 1}, 4),
        ("/a/b", {".": 0.5}, 1),
        ("/a", {"b": 5}, 5),
        ("/other", {".": 2}, 16),
        ("/", {"a/b": None}, 16),
    ],
)
def test_smallest_quota_of_cgroup_and_ancestors_applies(tmp_path, version, mount_root, quotas, expected):
    mount_point = tmp_path / "mount"
    mount = (V1_MOUNT if version == 1 else V2_MOUNT).format(root=mount_root, directory=mount_point)
    (tmp_path / "mountinfo").write_text(f"27 1 254:0 / / rw - ext4 /dev/vda rw\n{mount}\n")
    (tmp_path / "cgroup").write_text("3:cpuset:/\n2:cpu,cpuacct:/a/b\n0::/\n" if version == 1 else "0::/a/b\n")
    for name, cores in quotas.items():
        directory = mount_point / name
        directory.mkdir(parents=True, exist_ok=True)
        quota = cores and int(cores * 50000)
        if version == 1:
            (directory / "cpu.cfs_quota_us").write_text(f"{quota or -1}\n")
            (directory / "cpu.cfs_period_us").write_text("50000\n")
        else:
            (directory / "cpu.max").write_text(f"{quota or 'max'} 50000\n")
    assert parallel.available_cores() == expected


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"SLURM_CPUS_ON_NODE": "4"}, 4),
        ({"SLURM_CPUS_ON_NODE": "8", "SLURM_CPUS_PER_TASK": "2"}, 2),
        ({"SLURM_CPUS_ON_NODE": "8", "SVNORM_CONCURRENT_JOBS": "3"}, 2),
        ({"SVNORM_CONCURRENT_JOBS": "40"}, 1),
        ({"SLURM_CPUS_ON_NODE": "", "NSLOTS": "0"}, 16),
    ],
)
def test_launcher_variables_limit_cores(monkeypatch, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert parallel.available_cores() == expected
