"""Programs with very many threads, or that load libprof late."""

import shutil

import pytest
from harness import LIBPROF, SOURCE, run, seconds_in
from hazard import Outcome, beside_control


@pytest.fixture
def threads(program):
    return program("hazards/threads.c")


def dlopened(program, profile, *arguments):
    built = program("hazards/dlopened.c", f"-I{SOURCE}/libprof")
    control, profiled = run(built, *arguments), run(built, *arguments, LIBPROF)
    assert profiled.stdout == control.stdout
    return Outcome(profile, profiled.stderr)


def test_brief_threads_leave_nothing_behind_and_keep_their_time(folder, threads):
    outcome = beside_control(folder, threads, "many_brief_threads", daemon=True)
    assert outcome.measured["timers"] == 1
    assert outcome.measured["new_mappings"] < 20
    # Only ticks reach a thread this brief, and on a busy machine it can run in step with them. So
    # it gets what the kernel's ticks gave it, and the rest must be owned up to.
    truth, ticked = outcome.measured["slow_destructor"], outcome.measured["ticked"]
    summary = outcome.summary
    seconds = seconds_in(summary, "slow_destructor")
    assert 0.95 * min(truth, ticked) <= seconds <= 1.05 * max(truth, ticked)
    known = summary["seconds"] + summary["losses"]["uncovered_seconds"]
    assert known == pytest.approx(outcome.measured["process"], rel=0.03)


def test_a_thread_that_libc_started_is_found_and_reclaimed(folder, threads):
    outcome = beside_control(folder, threads, "unannounced_thread")
    assert seconds_in(outcome.summary, "hidden_thread") > 0.5 * outcome.measured["hidden_thread"]
    assert outcome.measured["timers"] == 1


def test_a_thread_that_nobody_was_awake_to_find_is_counted(folder, threads):
    outcome = beside_control(folder, threads, "unseen_thread")
    summary = outcome.summary
    known = seconds_in(summary, "hidden_thread") + summary["losses"]["uncovered_seconds"]
    assert known == pytest.approx(outcome.measured["hidden_thread"], rel=0.1)


def test_a_c11_thread_is_sampled_from_its_start(folder, threads):
    beside_control(folder, threads, "c11").assert_sampled("c11_thread")


def test_a_dlopened_library_never_enters_the_allocator_from_its_handler(folder, program):
    for index in range(64):
        shutil.copy(program("hazards/tls_library.c", "-shared", "-fPIC"), folder / f"tls{index}.so")
    profile = folder / "profile"
    dlopened(program, profile, "load_libraries_with_tls", folder, profile).assert_seen(
        "churn_memory"
    )


def test_ten_thousand_starts_and_stops_and_a_dlclose_leak_nothing(folder, program):
    profile = folder / "profile"
    outcome = dlopened(program, profile, "start_and_stop", profile)
    measured = outcome.measured
    assert (measured["new_pages"], measured["new_descriptors"], measured["timers"]) == (0, 0, 0)
    outcome.assert_seen("after_dlclose")
