"""libprof stands down where it cannot be safe, and keeps the workers that it can."""

import os
import resource

import pytest
from harness import PROF, run
from hazard import Outcome, beside_control, both_clocks, preloaded, text_report
from privileges import needs_root


@pytest.fixture
def confined(program):
    return program("hazards/confined.c", "-Wl,-z,now")


@both_clocks
@pytest.mark.parametrize("way", ["prctl", "seccomp"])
def test_no_system_call_of_ours_follows_a_seccomp_filter(folder, confined, way, clock):
    outcome = beside_control(folder, confined, "live_in_sandbox", way, clock=clock)
    outcome.assert_seen("live_in_sandbox")
    assert "until it installed a seccomp filter" in text_report(outcome.profile)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="only x86 can forbid the counter")
@both_clocks
def test_no_clock_is_read_once_the_counter_is_forbidden(folder, confined, clock):
    outcome = beside_control(folder, confined, "forbid_counter", clock=clock)
    outcome.assert_seen("forbid_counter")
    assert "time stamp counter" in text_report(outcome.profile)


@pytest.mark.parametrize("frequency", [99, 4000])
def test_a_runtime_may_take_the_thread_pointer(folder, confined, frequency):
    env = {"PROF_FREQUENCY": frequency}
    outcome = beside_control(folder, confined, "take_thread_pointer", env=env)
    outcome.assert_sampled("take_thread_pointer", within=0.15)
    assert "its runtime" in text_report(outcome.profile)


@pytest.mark.parametrize("daemon", [False, True])
@pytest.mark.parametrize(
    "way",
    [
        pytest.param("user", marks=needs_root),
        pytest.param("closed_then_user", marks=needs_root),
        pytest.param("root", marks=needs_root),
        "descriptors",
    ],
)
def test_a_worker_that_could_no_longer_connect_is_kept(folder, confined, way, daemon):
    outcome = beside_control(folder, confined, "confine_worker", way, daemon=daemon)
    outcome.assert_sampled("worker")
    assert len(outcome.summary["processes"]) == 2


@pytest.mark.parametrize("daemon", [False, True])
@pytest.mark.parametrize("limit", [40, 1024])
def test_our_descriptors_lie_above_the_programs_limit(folder, confined, limit, daemon):
    def set_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, 2048))

    outcome = beside_control(
        folder, confined, "list_descriptors", daemon=daemon, preexec_fn=set_limit
    )
    assert outcome.summary["samples"]


@pytest.mark.parametrize(
    "socket, cause", [("absent", "No such file or directory"), ("file/socket", "Not a directory")]
)
def test_a_client_that_cannot_connect_says_why_once(folder, program, socket, cause):
    (folder / "file").touch()
    env = preloaded("", PROF_SOCKET=folder / socket)
    said = Outcome(None, run(program("hazards/resources.c"), "burn", 0.6, env=env).stderr).messages
    assert len(said) == 1 and str(folder / socket) in said[0] and cause in said[0]


def test_a_thread_with_no_timer_is_counted_once(folder, program):
    def no_timers():
        resource.setrlimit(resource.RLIMIT_SIGPENDING, (0, 0))

    env = preloaded(folder / "profile", PROF_CLOCK="wall")
    run(program("hazards/interruptions.c"), "many_sleeps", env=env, preexec_fn=no_timers)
    result = run(PROF, "report", "--json", folder / "profile")
    assert '"threads_without_clock": 1,' in " ".join(result.stdout.split())
