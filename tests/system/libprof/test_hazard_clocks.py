"""Time that a clock could miss, or charge to the wrong function."""

import pytest
from harness import record, report, seconds_in
from hazard import Outcome, beside_control
from privileges import needs_perf


@pytest.fixture
def clocks(program):
    return program("hazards/clocks.c")


def recorded(folder, *command, frequency=999):
    result = record(folder / "profile", *command, flags=("-F", frequency))
    return Outcome(folder / "profile", result.stderr)


@pytest.mark.parametrize("frequency", [199, 999])
@pytest.mark.parametrize("place", ["in_system_calls", "in_page_faults", "in_vdso"])
def test_time_outside_the_programs_code_goes_to_its_caller(folder, clocks, place, frequency):
    outcome = recorded(folder, clocks, "half_elsewhere", place, frequency=frequency)
    outcome.assert_sampled(place, "in_own_code")


@needs_perf
def test_work_in_step_with_the_tick_is_seen_by_the_perf_clock(folder, clocks):
    outcome = recorded(folder, clocks, "in_step_with_tick", frequency=3989)
    summary, measured = outcome.summary, outcome.measured
    seen = seconds_in(summary, "between_ticks") / summary["seconds"]
    assert seen == pytest.approx(measured["between_ticks"] / sum(measured.values()), abs=0.03)
    assert seen > 0.2


@needs_perf
def test_the_wall_timer_never_hides_the_perf_clock(folder, clocks):
    record(
        folder / "profile",
        clocks,
        "threads_in_turn",
        flags=("-F", 4000, "--wall", "--sampler", "inside"),
    )
    summary = report(folder / "profile", "--on-cpu", "--by", "thread")
    seconds = sorted(group["total_seconds"] for group in summary["groups"])[-30:]
    assert seconds[0] > 0.075 and sum(seconds) == pytest.approx(3, rel=0.1)


def test_time_with_the_signal_really_blocked_is_counted_and_not_charged(folder, clocks):
    outcome = beside_control(folder, clocks, "block_by_system_call")
    outcome.assert_sampled("in_own_code", within=0.15)
    summary = outcome.summary
    assert summary["losses"]["uncovered_seconds"] == pytest.approx(0.4, rel=0.1)
