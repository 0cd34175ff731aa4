"""Programs that own SIGPROF, block it, wait for it, or have little stack to spare."""

import random
import re
import signal

import pytest
from harness import LIBPROF, PROGRAMS, run, seconds_in
from hazard import Outcome, beside_control, both_clocks, preloaded


@pytest.fixture
def signals(program):
    return program("hazards/signals.c", "-Wl,-z,now")


@pytest.mark.parametrize("when", ["early", "late"])
def test_a_program_with_its_own_sigprof_timer_counts_only_its_own(folder, signals, when):
    outcome = beside_control(folder, signals, "own_timer", when)
    outcome.assert_sampled("own_timer")
    # Its timer counts ticks, which on a loaded machine are only roughly its time.
    assert outcome.measured["own_seconds"] == pytest.approx(0.6, rel=0.5)


def test_resetting_every_signal_is_survived(folder, signals):
    beside_control(folder, signals, "reset_everything").assert_sampled("reset_everything")


def test_a_sigprof_of_the_programs_own_is_still_fatal(folder, signals):
    assert beside_control(folder, signals, "die_of_sigprof", status=-signal.SIGPROF).summary


@both_clocks
def test_the_borrowed_signal_behaves_as_the_kernel_would_have_it(folder, signals, clock):
    beside_control(folder, signals, "sigprof_semantics", clock=clock).assert_seen(
        "sigprof_semantics"
    )


def test_a_signal_that_the_program_raises_is_not_merged_with_ours(folder, signals):
    env = {"PROF_FREQUENCY": 10000}
    assert beside_control(folder, signals, "raise_and_wait", env=env).summary["samples"]


def test_the_programs_handler_has_its_whole_stack_and_leaves_no_mask(folder, signals):
    beside_control(folder, signals, "demanding_handler").assert_sampled("demanding_handler")


def test_the_programs_handler_can_switch_between_green_threads(folder, signals):
    summary = beside_control(folder, signals, "preempt_green_threads").summary
    assert seconds_in(summary, "count_for_ever") and seconds_in(summary, "preempt_green_threads")


@pytest.mark.parametrize("ours", ["PROF", "RTMIN+3"])
def test_time_behind_a_raw_mask_is_counted(folder, signals, ours):
    outcome = beside_control(folder, signals, "block_behind_libc", env={"PROF_SIGNAL": ours})
    uncovered = outcome.summary["losses"]["uncovered_seconds"]
    assert uncovered == pytest.approx(outcome.measured["block_behind_libc"], rel=0.1)


def test_gnu_sort_with_its_fatal_handler_runs(folder):
    numbers = random.Random(1).sample(range(10**9), 300_000)
    (folder / "numbers").write_text("\n".join(map(str, numbers)))
    assert beside_control(folder, "sort", "--parallel=2", "-g", "numbers").summary["samples"] > 100


@both_clocks
@pytest.mark.parametrize("waiter", ["sigwait", "sigtimedwait", "signalfd"])
def test_blocked_workers_are_sampled_and_a_waiter_sees_nothing(folder, signals, waiter, clock):
    outcome = beside_control(folder, signals, "block_everything", waiter, clock=clock)
    outcome.assert_seen("blocked_worker")


@pytest.mark.parametrize("ours_first", [True, False])
def test_another_library_can_wrap_the_same_functions(folder, program, signals, ours_first):
    other = program("hazards/other_wrapper.c", "-shared", "-fPIC")
    command = (signals, "block_everything", "sigwait")
    control = run(*command, env={"LD_PRELOAD": other})
    libraries = f"{LIBPROF} {other}" if ours_first else f"{other} {LIBPROF}"
    profiled = run(*command, env=preloaded(folder / "profile", LD_PRELOAD=libraries))
    assert "saw 3 threads" in control.stdout and profiled.stdout == control.stdout
    Outcome(folder / "profile", profiled.stderr).assert_sampled("blocked_worker")


def test_a_small_signal_stack_is_not_overflowed(folder, signals):
    beside_control(folder, signals, "small_signal_stack").assert_seen("small_signal_stack")


@pytest.mark.parametrize("scenario", ["smallest_thread", "tiny_coroutine"])
def test_a_small_stack_is_not_overflowed(folder, signals, scenario):
    beside_control(folder, signals, scenario).assert_sampled("on_small_stack")


def test_rust_still_reports_its_stack_overflow(folder):
    run("rustc", "-O", "-o", folder / "overflow", PROGRAMS / "hazards/overflow.rs")
    outcome = beside_control(folder, folder / "overflow", status=-signal.SIGABRT)
    assert "has overflowed its stack" in outcome.stderr
    assert outcome.summary["samples"]


def test_a_cgo_program_is_sampled_in_both_languages(folder):
    cache = {"GOCACHE": folder / "cache", "GOPATH": folder / "go", "GOFLAGS": "-buildvcs=false"}
    run("go", "build", "-o", folder / "cgo", PROGRAMS / "hazards/cgo.go", env=cache)
    # Go exits by a raw system call, so only profd can save the last samples.
    summary = beside_control(folder, folder / "cgo", daemon=True).summary
    assert seconds_in(summary, "main.workInGo") > 0.02 and seconds_in(summary, "work_in_c") > 0.02


@pytest.mark.parametrize("libraries", [(), ("-Wl,--no-as-needed", "-lm")])
def test_gprof_and_we_both_get_a_right_profile(folder, program, libraries):
    # A library's start-up code can start gprof's timer, and then does so before we are loaded.
    built = program("hazards/gprof.c", "-pg", *libraries)
    beside_control(folder, built, "split").assert_sampled("larger_part", "smaller_part")
    flat = run("gprof", "-b", "-p", built, folder / "gmon.out").stdout
    share, _, seconds = re.search(r"([\d.]+) +([\d.]+) +([\d.]+) .* larger_part", flat).groups()
    assert float(share) == pytest.approx(75, abs=12)
    assert float(seconds) == pytest.approx(0.9, rel=0.5)
