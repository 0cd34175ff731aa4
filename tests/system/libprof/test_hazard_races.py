"""The program is unharmed by what it does at the worst moment, or in a child that we never saw."""

import pytest
from hazard import beside_control, both_clocks


@pytest.fixture
def races(program):
    return program("hazards/races.c", "-Wl,-z,now")


@both_clocks
def test_a_sample_just_after_the_programs_handler_does_not_prolong_a_wait(folder, races, clock):
    beside_control(folder, races, "end_wait_by_busy_handler", clock=clock)


@pytest.mark.parametrize(
    "scenario",
    ["reset_while_another_blocks", "reset_while_another_enters_sandbox", "enter_sandboxes_at_once"],
)
def test_a_thread_waits_while_another_stops_the_clocks(folder, races, scenario):
    beside_control(folder, races, scenario, clock="wall", env={"PROF_FREQUENCY": 10000})


@pytest.mark.parametrize("scenario", ["handle_signal_in_sandbox", "wait_in_sandboxed_clone"])
def test_a_sandbox_may_forbid_changing_the_mask(folder, races, scenario):
    beside_control(folder, races, scenario)


@pytest.mark.parametrize(
    "scenario, clones",
    [
        ("clone_through_libc", True),
        ("wait_in_sandboxed_clone", True),
        ("wait_inside_a_wait", False),
    ],
)
def test_a_report_says_that_a_bare_clone_is_missing(folder, races, scenario, clones):
    notes = beside_control(folder, races, scenario).summary["notes"]
    assert any("made by clone" in note for note in notes) == clones


def test_the_timers_of_a_bare_clone_are_left_alone(folder, races):
    beside_control(folder, races, "catch_alarm_in_clone", clock="wall", env={"PROF_FREQUENCY": 499})


def test_a_handler_that_waits_does_not_expose_the_call_that_it_interrupted(folder, races):
    beside_control(folder, races, "wait_inside_a_wait", clock="wall")


def test_the_filter_of_a_child_of_vfork_is_not_taken_for_the_parents(folder, races):
    beside_control(folder, races, "sandbox_child_of_vfork").assert_sampled("later_program")
