"""CPython's own tests of signals, processes and threads end as they do unprofiled."""

import re
from xml.etree import ElementTree

import pytest
from trials import MODES, assert_books_balance

PYTHON = "/usr/bin/python3"
WATCHDOG_SECONDS = 1200
SUITES = ("signal", "threadsignals", "subprocess", "threading", "os", "select")


def run_suite(trial, mode, *arguments):
    """Gives the run, and for each test None if it passed or else what it said."""
    command = (PYTHON, "-B", "-m", "test", "--junit-xml", "results.xml", *arguments)
    one = trial.run(mode, *command, timeout=WATCHDOG_SECONDS)
    results = trial.work / "results.xml"
    assert results.exists(), f"it ended {one.status}: {one.stdout[-2000:]}{one.stderr[-2000:]}"
    outcomes = {
        re.sub(r"^test\.", "", case.get("name")): next(
            (f"{part.tag}: {part.text}" for part in case if not part.tag.startswith("system")), None
        )
        for case in ElementTree.parse(results).iter("testcase")
        if case.get("name")
    }
    return one, outcomes


def compare_suite(trial, mode, *arguments):
    _, control = run_suite(trial, None, *arguments)
    passed = [name for name, complaint in control.items() if complaint is None]
    assert len(passed) > len(control) / 2, control

    one, outcomes = run_suite(trial, mode, *arguments)
    said = {name: outcomes.get(name, "it did not run") for name in passed}
    broken = "\n".join(f"{name}\n{text}" for name, text in said.items() if text)
    assert not broken, broken
    assert_books_balance([one])


@pytest.mark.soak
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("suite", SUITES)
def test_a_whole_suite(trial, suite, mode):
    compare_suite(trial, mode, f"test_{suite}")


@pytest.mark.soak
@pytest.mark.parametrize("suite", SUITES)
def test_a_whole_suite_at_10_khz(trial, suite):
    """The handler reads the interpreter's frames, and so should meet them in every state."""
    trial.frequency = 10_000
    compare_suite(trial, "profd", f"test_{suite}")


def test_interrupted_locks_under_the_wall_clock(trial):
    compare_suite(trial, "wall", "test_threadsignals")


def test_signal_masks_and_timers(trial):
    chosen = ("*.test_pthread_sigmask", "*.test_sigpending", "*.test_itimer_prof", "*.test_sigwait")
    compare_suite(trial, "profd", "test_signal", *(f"--match={name}" for name in chosen))
