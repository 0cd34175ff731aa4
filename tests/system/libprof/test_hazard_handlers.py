"""The program's handlers and masks are as the kernel alone would have them, and no signal kills."""

import signal

import pytest
from hazard import beside_control, both_clocks


@pytest.fixture
def handlers(program):
    return program("hazards/handlers.c", "-Wl,-z,now")


def test_sigprof_is_the_signal_while_the_program_leaves_it_alone(folder, handlers):
    assert beside_control(folder, handlers, "name_our_signal").measured["signal"] == signal.SIGPROF


@both_clocks
def test_a_handler_with_no_signal_stack_runs_on_the_threads_own(folder, handlers, clock):
    beside_control(folder, handlers, "large_handler", clock=clock).assert_seen("large_handler")


def test_a_handler_on_its_signal_stack_is_sampled_without_spending_it(folder, handlers):
    beside_control(folder, handlers, "painted_stack").assert_sampled("busy_handler")


def test_a_handler_that_never_returns_leaves_our_signal_unblocked(folder, handlers):
    beside_control(folder, handlers, "leave_handler").assert_sampled("leave_handler")


@both_clocks
@pytest.mark.parametrize("stack", ["on_stack", "in_place"])
def test_a_handler_that_ends_a_wait_sees_the_programs_masks(folder, handlers, stack, clock):
    outcome = beside_control(folder, handlers, "masks_in_waits", stack, clock=clock)
    outcome.assert_seen("masks_in_waits")


@pytest.mark.parametrize("seed", range(5))
def test_any_sequence_of_masks_reads_back_as_it_was_set(folder, handlers, seed):
    beside_control(folder, handlers, "juggle_masks", seed)


@pytest.mark.parametrize("number", [signal.SIGPROF, signal.SIGURG])
def test_a_long_jump_restores_the_mask(folder, handlers, number):
    outcome = beside_control(folder, handlers, "jump_out_of_block", int(number))
    outcome.assert_sampled("jump_out_of_block", within=0.15)


@pytest.mark.parametrize("how", ["ignored", "blocked"])
def test_a_sigprof_that_the_program_does_not_want_ends_no_sleep(folder, handlers, how):
    beside_control(folder, handlers, "sleep_through_sigprof", how).assert_seen(
        "sleep_through_sigprof"
    )


@both_clocks
def test_a_program_that_handles_every_signal_gets_only_its_own(folder, handlers, clock):
    outcome = beside_control(folder, handlers, "handle_everything", clock=clock)
    outcome.assert_seen("handle_everything")


@both_clocks
def test_a_program_that_reads_sigurg_is_sampled_by_another_signal(folder, handlers, clock):
    outcome = beside_control(folder, handlers, "read_sigurg_from_descriptor", clock=clock)
    outcome.assert_seen("read_sigurg_from_descriptor")


@pytest.mark.parametrize("way", ["syscall", "instruction"])
def test_a_child_that_resets_its_signals_behind_libc_lives(folder, handlers, way):
    beside_control(folder, handlers, "reset_in_children", way).assert_sampled("work_in_parent")


def test_a_program_that_resets_its_signals_by_number_is_still_sampled(folder, handlers):
    beside_control(folder, handlers, "reset_through_syscall").assert_sampled(
        "reset_through_syscall"
    )


@both_clocks
def test_no_sample_strikes_after_sigprof_is_handed_back(folder, handlers, clock):
    env = {"PROF_FREQUENCY": 10000}
    outcome = beside_control(folder, handlers, "claim_amid_threads", clock=clock, env=env)
    outcome.assert_seen("burn_through_the_change")
