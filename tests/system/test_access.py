"""A new system is private, and later writes keep the access that it was given."""

import errno
import os
import shutil
import stat
import struct
import tempfile
from pathlib import Path

import pytest

from svnorm import api
from tests.stored.experiment import record_people
from tests.support import spawn, svnorm
from tests.system.scenarios import TEST, build_rebuild_command, create_default_system

pytestmark = pytest.mark.usefixtures("exp")
# Root ignores permission bits unless it loses this capability.
WITHOUT_PRIVILEGES = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)


@pytest.fixture
def set_umask():
    previous = os.umask(0o022)
    yield os.umask
    os.umask(previous)


def read_modes(directory):
    """Return the distinct (is_directory, mode) pairs."""
    return {
        (path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in [Path(directory), *Path(directory).rglob("*")]
    }


def iter_writes(system):
    record_people("unlabeled", takes=1)
    for command in (
        f"enroll {system} newcomer audio/s4-test0.wav",
        f"enroll --add {system} newcomer audio/s4-test1.wav",
        f"cluster-speakers {system}",
        f"adapt-system {system} unlabeled",
        f"enroll {system} b0 audio/b0-cohort0.wav",
        f"remove-speaker {system} b0",
        f"set-threshold --threshold 3 {system}",
        build_rebuild_command(system),
    ):
        svnorm(command)
        yield command


@pytest.mark.parametrize("exists", [False, True])
def test_made_system_is_private(set_umask, exists):
    if exists:
        Path("private").mkdir()
    svnorm(build_rebuild_command("private"))
    assert read_modes("private") == {(True, 0o700), (False, 0o600)}


def test_new_system_is_private(set_umask, shared):
    api.enroll(create_default_system("private"), "reader", [shared / "awkward/plain.wav"])
    assert read_modes("private") == {(True, 0o700), (False, 0o600)}


@pytest.mark.parametrize(
    ("umask", "change", "modes"),
    [(0o022, "go=", (0o700, 0o600)), (0o077, "go=rX", (0o755, 0o644)), (0o022, "g=rwX,o=", (0o770, 0o660))],
)
def test_writes_keep_the_mode_and_group(set_umask, umask, change, modes):
    group_id = 4321 if os.geteuid() == 0 else os.getgroups()[-1]
    spawn("chgrp", "-R", group_id, "systems/gmm")
    spawn("chmod", "-R", change, "systems/gmm")
    set_umask(umask)
    for command in iter_writes("systems/gmm"):
        assert read_modes("systems/gmm") == {(True, modes[0]), (False, modes[1])}, command
        assert {path.stat().st_gid for path in Path("systems/gmm").rglob("*")} == {group_id}, command
    assert read_modes("systems/gmm.old1") == read_modes("systems/gmm")


def test_new_files_are_no_more_open_than_the_speaker_directory():
    spawn("chmod", "-R", "go=rX", "systems/gmm")
    spawn("chmod", "-R", "go=", "systems/gmm/speakers")
    svnorm("cluster-speakers systems/gmm")
    assert read_modes("systems/gmm/index.h5") == {(False, 0o600)}
    svnorm(build_rebuild_command("systems/gmm"))
    assert read_modes("systems/gmm/speakers") == {(True, 0o700), (False, 0o600)}


def test_read_only_system_verifies_and_refuses_writes():
    expected = svnorm("verify systems/gmm s0", TEST)
    spawn("chmod", "-R", "a-w", "systems/gmm")
    assert spawn(*WITHOUT_PRIVILEGES, "svnorm", "verify", "systems/gmm", "s0", TEST).stdout == expected
    stderr = spawn(*WITHOUT_PRIVILEGES, "svnorm", "enroll", "systems/gmm", "new", TEST, status=1).stderr
    assert "systems/gmm" in stderr and os.strerror(errno.EACCES) in stderr


def test_writes_need_no_links_owners_or_modes(monkeypatch):
    """exFAT refuses all these calls."""
    refused_calls = []

    def refuse_call(*arguments, **_):
        refused_calls.append(arguments)
        raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))

    for name in ("link", "symlink", "chown", "chmod"):
        monkeypatch.setattr(os, name, refuse_call)
    for command in iter_writes("systems/gmm"):
        assert refused_calls, command
        refused_calls.clear()
    assert "newcomer" in api.list_speakers(api.System("systems/gmm"))


def run_as(user_id, function):
    """Return whether `function` succeeds in a child with this user and group id. It must import nothing new."""
    if (pid := os.fork()) == 0:
        try:
            os.setgroups([])
            os.setgid(user_id)
            os.setuid(user_id)
            function()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
def test_write_by_another_user_keeps_everyone_else_in_and_out():
    owner, writer, reader, stranger = range(2001, 2005)
    directory = Path(shutil.copytree("systems/gmm", Path(tempfile.mkdtemp(), "shared")))
    directory.parent.chmod(0o755)
    for path in [directory, *directory.rglob("*")]:
        os.chown(path, owner, owner)
        execute, no_id = int(path.is_dir()), 0xFFFFFFFF
        entries = [(1, 6 | execute, no_id), (2, 6 | execute, writer), (2, 4 | execute, reader)]
        entries += [(4, 0, no_id), (16, 7, no_id), (32, 0, no_id)]
        packed = b"".join(struct.pack("<HHI", *entry) for entry in entries)
        os.setxattr(path, "system.posix_acl_access", struct.pack("<I", 2) + packed)

    def read_manifest():
        (directory / "system.json").read_bytes()

    def set_threshold():
        api.set_threshold(api.System(directory), 5)

    try:
        set_threshold()
        assert run_as(writer, set_threshold) and (directory / "system.json").stat().st_uid == writer
        assert run_as(reader, read_manifest) and not run_as(reader, set_threshold)
        assert run_as(owner, set_threshold) and run_as(writer, read_manifest)
        directory.chmod(0o777)
        assert not run_as(stranger, read_manifest)
    finally:
        shutil.rmtree(directory.parent)
