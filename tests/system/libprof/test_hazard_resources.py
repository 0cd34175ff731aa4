"""Whatever libprof takes can be refused or taken back: it degrades, and says so."""

import os
import resource
import shutil
from pathlib import Path

import pytest
from harness import LIBPROF, PROF, run
from hazard import Outcome, beside_control, both_clocks, preloaded, text_report
from privileges import (
    IS_ROOT,
    PERF_REFUSAL,
    needs_no_seccomp_filter,
    needs_perf,
    needs_perf_for_all,
    needs_user_namespace,
)

NOBODY = 65534


@pytest.fixture
def resources(program):
    return program("hazards/resources.c")


def limited(limit, value):
    return {"preexec_fn": lambda: resource.setrlimit(limit, (value, value))}


@pytest.mark.parametrize("daemon", [False, True])
@pytest.mark.parametrize("how", ["closefrom", "dup2"])
def test_files_on_our_descriptors_are_untouched(folder, resources, how, daemon):
    command = (resources, "reuse_descriptors", how, "file")
    beside_control(folder, *command, daemon=daemon).assert_sampled("reuse_descriptors")


def test_a_file_in_place_of_standard_error_is_untouched(folder, resources):
    command = (resources, "reuse_standard_error", "file")
    assert beside_control(folder, *command, env={"PROF_DEBUG": 1}).summary["samples"]


def test_errno_never_changes_while_the_ring_is_full(folder, resources):
    env = {"PROF_OUTPUT": "", "PROF_SOCKET": folder / "absent", "PROF_FREQUENCY": 10000}
    assert "watch_errno" in beside_control(folder, resources, "watch_errno", env=env).measured


@needs_perf
def test_with_no_descriptor_left_a_thread_falls_back_to_the_timer(folder, resources):
    outcome = beside_control(folder, resources, "use_all_descriptors")
    outcome.assert_sampled("starved_thread")
    assert "Too many open files" in text_report(outcome.profile)


def test_with_no_memory_left_a_thread_runs_and_is_counted(folder, resources):
    outcome = beside_control(folder, resources, "use_all_memory")
    assert "mmap: Cannot allocate memory" in text_report(outcome.profile)


@pytest.mark.parametrize(
    "call, fate, perf, note",
    [
        ("perf_event_open", "fails", "always", "perf_event_open: Operation not permitted"),
        ("perf_event_open", "kills", "auto", "not tried under a seccomp filter"),
        ("memfd_create", "fails", "always", "memfd_create: Operation not permitted"),
    ],
)
def test_a_refused_system_call_has_a_fallback(folder, resources, call, fate, perf, note):
    if call == "perf_event_open" and PERF_REFUSAL:
        pytest.skip("the kernel refuses perf events before the filter can")
    burn = ("/usr/bin/env", f"PROF_PERF={perf}", resources, "burn", 0.4)
    command = ("env", f"PROF_PERF={perf}", resources, "filter", call, fate, *burn)
    outcome = beside_control(folder, *command, daemon=True)
    outcome.assert_sampled("burn")
    assert note in text_report(outcome.profile)


@needs_no_seccomp_filter
@both_clocks
def test_sampling_stops_before_the_program_enters_a_sandbox(folder, resources, clock):
    outcome = beside_control(folder, resources, "enter_sandbox", clock=clock)
    outcome.assert_seen("enter_sandbox")
    assert "until it installed a seccomp filter" in text_report(outcome.profile)


@both_clocks
def test_a_costly_stack_at_the_highest_rate_does_not_starve_the_program(folder, resources, clock):
    env = {"PROF_FREQUENCY": 10000}
    beside_control(folder, resources, "costly_stack", clock=clock, env=env).assert_seen("descend")


def test_with_no_timer_the_program_runs_and_the_report_says_why(folder, resources):
    command = (resources, "filter", "timer_create", "fails", resources, "burn", 0.1)
    assert "timer_create: Operation" in text_report(beside_control(folder, *command).profile)


@needs_perf_for_all
def test_an_ordinary_user_with_no_locked_memory_keeps_every_thread(folder, program):
    built = shutil.copy(program("hazards/threads.c"), folder)
    env = {"LD_PRELOAD": shutil.copy(LIBPROF, folder)}
    folder.chmod(0o777)
    user = {"user": NOBODY} if IS_ROOT else {}
    options = limited(resource.RLIMIT_MEMLOCK, 0) | user
    # Each event locks a page, and a user may lock this many for perf whatever the limit is.
    allowed = int(Path("/proc/sys/kernel/perf_event_mlock_kb").read_text()) // 4 * os.cpu_count()
    # The program first takes all but a few of those, so that few threads are needed on any machine.
    command = (built, "many_at_once", 100, allowed - 20)
    outcome = beside_control(folder, *command, env=env, **options)
    assert 60 <= outcome.summary["losses"]["threads_without_perf"] < 100
    outcome.assert_sampled("one_of_many")


@pytest.mark.parametrize(
    "output, cause",
    [
        ("missing/profile", "No such file or directory"),
        ("fifo", "not a regular file"),
        ("/dev/full", "not a regular file"),
        (".", "Is a directory"),
    ],
)
def test_an_unusable_output_gets_one_line(folder, resources, output, cause):
    os.mkfifo(folder / "fifo")
    outcome = beside_control(folder, resources, "burn", 0.05, env={"PROF_OUTPUT": output})
    assert len(outcome.messages) == 1 and cause in outcome.messages[0]


@needs_perf
def test_the_limit_on_file_size_gets_one_line_and_no_signal(folder, resources):
    outcome = beside_control(
        folder, resources, "burn", 0.6, **limited(resource.RLIMIT_FSIZE, 30000)
    )
    assert len(outcome.messages) == 1 and "File too large" in outcome.messages[0]
    run(PROF, "check", outcome.profile)


def test_the_limit_on_file_size_does_not_stop_sampling_to_a_daemon(folder, resources):
    command = ("sh", "-c", f"ulimit -f 1; exec {resources} burn 0.3")
    beside_control(folder, *command, daemon=True).assert_sampled("burn")


@needs_user_namespace
@needs_perf
def test_a_full_disk_gets_one_line_and_keeps_what_was_written(folder, resources):
    (folder / "disk").mkdir()
    variables = " ".join(f"{name}={value}" for name, value in preloaded("disk/profile").items())
    script = f"mount -t tmpfs -o size=32k none disk && {variables} {resources} burn 0.8"
    result = run("unshare", "-rm", "sh", "-c", f"{script} && cp disk/profile .", cwd=folder)
    outcome = Outcome(folder / "profile", result.stderr)
    assert len(outcome.messages) == 1 and "No space left" in outcome.messages[0]
    assert outcome.summary["samples"] > 100
