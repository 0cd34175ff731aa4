"""Waits are neither cut short nor missed."""

import json

import pytest
from harness import PROF, run, seconds_in, started, wait_until
from hazard import beside_control, preloaded


@pytest.fixture
def waits(program):
    return program("hazards/waits.c")


def test_the_cpu_clock_interrupts_no_wait(folder, waits):
    beside_control(folder, waits, "wait_in_every_call").assert_sampled("wait_in_every_call")


@pytest.mark.parametrize("frequency", [99, 4000])
@pytest.mark.parametrize("flags", [(), ("-D_FORTIFY_SOURCE=2",)])
def test_every_wait_returns_as_it_would_and_shows_its_length(folder, program, flags, frequency):
    command = (program("hazards/waits.c", *flags), "wait_in_every_call")
    outcome = beside_control(folder, *command, clock="wall", env={"PROF_FREQUENCY": frequency})
    waiters = [name for name in outcome.measured if name.startswith("in_")]
    assert len(waiters) == 15
    outcome.assert_sampled(*waiters)


def test_a_lone_poll_is_recorded_as_a_second(folder, waits):
    outcome = beside_control(folder, waits, "poll_alone", clock="wall", daemon=True)
    waited = pytest.approx(outcome.measured["in_poll"], rel=0.1)
    assert seconds_in(outcome.summary, "poll", "self") == waited
    assert outcome.summary["off_cpu_seconds"] == waited


def test_epoll_is_never_interrupted_at_the_highest_rate(folder, waits):
    env = {"PROF_FREQUENCY": 10000}
    assert beside_control(folder, waits, "many_epolls", clock="wall", env=env).summary["samples"]


def test_a_terminals_timeout_still_expires(folder, waits):
    beside_control(folder, waits, "terminal_alone", clock="wall").assert_sampled("in_terminal")


def test_large_reads_of_zeros_and_random_bytes_are_whole(folder, waits):
    assert beside_control(folder, waits, "fill_large_buffers", clock="wall").summary["samples"]


def test_a_wait_that_never_ends_is_written_while_it_lasts(folder, waits):
    profile = folder / "profile"

    def seconds_written():
        result = run(PROF, "report", "--json", profile, status=None)
        return 0 if result.returncode else seconds_in(json.loads(result.stdout), "hang")

    with started(waits, "hang", env=preloaded(profile, PROF_CLOCK="wall")):
        wait_until(lambda: seconds_written() > 1.5)


def test_the_programs_own_signals_and_cancellation_still_end_a_wait(folder, waits):
    assert beside_control(folder, waits, "be_interrupted", clock="wall").summary["samples"]


def test_a_thread_that_moves_between_waits_is_followed(folder, waits):
    outcome = beside_control(folder, waits, "change_waits", clock="wall")
    outcome.assert_sampled("resting", "resting_again", within=0.15)
    outcome.assert_sampled("working", within=0.25)


def test_idle_threads_are_sampled_without_being_woken(folder, waits):
    env = {"PROF_FREQUENCY": 99}
    outcome = beside_control(folder, waits, "thousand_idle_threads", 2, clock="wall", env=env)
    outcome.assert_sampled("idle")
    assert outcome.measured["wakings"] < 1000


@pytest.fixture
def interruptions(program):
    return program("hazards/interruptions.c")


def test_no_alarm_is_lost_among_our_own_signals(folder, interruptions):
    env = {"PROF_FREQUENCY": 10000}
    outcome = beside_control(folder, interruptions, "one_alarm_each", clock="wall", env=env)
    assert outcome.summary["off_cpu_seconds"] > 1


@pytest.mark.parametrize("scenario", ["bad_pointers", "cancel_waiters"])
def test_a_wait_fails_and_is_cancelled_as_it_would_be(folder, interruptions, scenario):
    beside_control(folder, interruptions, scenario, clock="wall").assert_seen(scenario)


def test_a_long_jump_out_of_a_wait_leaves_no_mask_and_no_parked_thread(folder, interruptions):
    outcome = beside_control(folder, interruptions, "jump_out_of_waits", clock="wall")
    outcome.assert_sampled("rest_afterwards")
