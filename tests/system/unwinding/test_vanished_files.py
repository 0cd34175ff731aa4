"""A module keeps its names though its file is out of reach before its first sample."""

import os
import shutil

import pytest
from harness import folded, record, report, run
from service import profd

# A new user namespace may chroot, and may not open /proc/PID/map_files.
UNPRIVILEGED = ("unshare", "--map-root-user")
needs_namespace = pytest.mark.skipif(
    run(*UNPRIVILEGED, "true", status=None).returncode != 0, reason="user namespaces are denied"
)


def plugin_copy(program, folder, *flags):
    built = program("unwind_plugin.c", "-shared", "-fPIC", "-DNAME=toil", "-DFRAME_SIZE=8", *flags)
    return shutil.copy(built, folder / "plugin.so")


def share_named(source):
    stacks = folded(source)
    named = sum(weight for stack, weight in stacks.items() if "toil" in stack)
    return named / sum(stacks.values())


@needs_namespace
@pytest.mark.parametrize("how", ["deleted", "replaced", "memfd", "closed-memfd", "chroot"])
def test_recording_has_the_exported_names(program, folder, how):
    command = (*UNPRIVILEGED, program("unwind_vanished.c"), how, plugin_copy(program, folder))
    record(folder / "profile", *command)
    assert share_named(folder / "profile") > 0.7


@needs_namespace
def test_store_has_them_too(program, folder):
    command = (program("unwind_vanished.c"), "replaced", plugin_copy(program, folder))
    with profd(folder) as daemon:
        run(*UNPRIVILEGED, *command, env=daemon.environment())
        daemon.stop()
    assert share_named(daemon.store) > 0.7


def may_open_mappings():
    folder = "/proc/self/map_files"
    return os.access(f"{folder}/{os.listdir(folder)[0]}", os.R_OK)


@pytest.mark.parametrize("how", ["memfd", "deleted"])
def test_whole_file_is_read_where_it_can_be_had(program, folder, how):
    if how == "deleted" and not may_open_mappings():
        pytest.skip("opening /proc/PID/map_files takes CAP_SYS_ADMIN")
    (folder / "map").write_text("{ global: work; local: *; };")
    plugin = plugin_copy(program, folder, f"-Wl,--version-script={folder / 'map'}")
    record(folder / "profile", program("unwind_vanished.c"), how, plugin)
    assert share_named(folder / "profile") > 0.7
    assert "unwind_plugin.c" in str(report(folder / "profile", "--by", "line"))
