"""Programs that exec, fork and leave in unusual ways."""

import pytest
from harness import PROF, run
from hazard import beside_control, both_clocks


@pytest.fixture
def processes(program):
    return program("hazards/processes.c")


@both_clocks
@pytest.mark.parametrize(
    "call, sigprof",
    [
        ("execv", "untouched"),
        ("execle", "blocked"),
        ("fexecve", "blocked_raw"),
        ("execlp", "ignored"),
    ],
)
def test_the_next_program_gets_the_signal_as_it_was_left(folder, processes, call, sigprof, clock):
    outcome = beside_control(folder, processes, "burn_then_exec", call, sigprof, clock=clock)
    outcome.assert_seen("burn_then_exec")


def test_an_exec_that_passes_by_libc_leaves_no_clock_running(folder, processes):
    command = (processes, "burn_then_exec", "raw", "untouched")
    beside_control(folder, *command, daemon=True).assert_seen("burn_then_exec")


@both_clocks
@pytest.mark.parametrize("sigprof", ["untouched", "blocked", "ignored"])
def test_spawned_programs_get_the_signal_as_it_was_left(folder, processes, sigprof, clock):
    outcome = beside_control(folder, processes, "burn_then_spawn", sigprof, clock=clock)
    outcome.assert_seen("burn_then_spawn")


def test_sampling_resumes_after_a_failed_exec(folder, processes):
    beside_control(folder, processes, "fail_to_exec").assert_sampled("fail_to_exec")


@pytest.mark.parametrize("daemon", [False, True])
def test_each_forked_worker_has_one_stream_and_no_sample_twice(folder, processes, daemon):
    outcome = beside_control(folder, processes, "fork_workers", daemon=daemon)
    outcome.assert_sampled("parent_thread", "worker")
    pids = [process["pid"] for process in outcome.summary["processes"]]
    assert len(pids) == len(set(pids)) == 7
    run(PROF, "check", outcome.profile)


@both_clocks
def test_a_child_never_waits_for_a_lock_of_its_parents(folder, processes, clock):
    assert beside_control(folder, processes, "fork_amid_churn", clock=clock).summary["samples"]


@pytest.mark.parametrize("daemon", [False, True])
def test_a_double_forked_daemon_is_sampled(folder, processes, daemon):
    outcome = beside_control(folder, processes, "become_daemon", daemon=daemon)
    outcome.assert_sampled("parent_thread", "worker", within=0.15)


def test_a_user_namespace_can_still_be_made(folder, processes):
    beside_control(folder, processes, "unshare_user", daemon=True).assert_sampled("unshare_user")


@both_clocks
def test_the_process_ends_after_its_main_thread_has_exited(folder, processes, clock):
    beside_control(folder, processes, "main_thread_exits", clock=clock).assert_seen("parent_thread")


def test_exit_handlers_are_sampled(folder, processes):
    beside_control(folder, processes, "burn_at_exit").assert_sampled("at_exit")
