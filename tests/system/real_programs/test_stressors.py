"""stress-ng's stressors pass their own checks. Those chosen touch only their own processes."""

import re

import pytest
from privileges import IS_ROOT
from trials import AS_NOBODY, NOBODY_MAY_CONNECT, RUNS_PER_MODE

SIGNALS = """
    alarm bad-altstack fp-error itimer priv-instr sigabrt sigchld sigfd sigfpe sigio signal signest
    sigpending sigpipe sigq sigrt sigsegv sigsuspend sigtrap timer usersyscall
"""
PROCESSES = "context daemon dynlib exit-group fork longjmp pthread seccomp vfork wait zombie"
WAITS = "epoll eventfd futex msg mutex nanosleep pipe poll sem sem-sysv sockpair splice timerfd"
RESOURCES = "dup fcntl mprotect prctl rseq vdso"
STRESSORS = f"{SIGNALS} {PROCESSES} {WAITS} {RESOURCES}".split()

# Never as the machine's root, whose stressors could damage it. Only a profd can take the samples.
STRESS_NG = (*AS_NOBODY * IS_ROOT, "stress-ng")
OPTIONS = {"profd_flags": NOBODY_MAY_CONNECT * IS_ROOT}
daemon_modes = pytest.mark.parametrize("mode", ["profd", "wall"])


def complaints(one):
    said = re.findall(
        r"(?m)^stress-ng: (?:fail|error|warn): +\[\d+\] (.*)", one.stdout + one.stderr
    )
    return one.status, {re.sub(r"\d+", "N", line) for line in said}


def stress(trial, mode, stressor, operations, runs=1):
    """It ends after so many operations, or after a second."""
    flags = (f"--{stressor}", 1, f"--{stressor}-ops", operations, "--timeout", 1, "--verify")
    return trial.compare(mode, *STRESS_NG, *flags, runs=runs, view=complaints, **OPTIONS)


@pytest.mark.soak
@daemon_modes
@pytest.mark.parametrize("stressor", STRESSORS)
def test_a_stressor(trial, stressor, mode):
    stress(trial, mode, stressor, 20_000, runs=-(-RUNS_PER_MODE // len(STRESSORS)))


@pytest.mark.soak
@daemon_modes
def test_a_stressor_that_leaves_no_memory_for_samples(trial, mode):
    command = (*STRESS_NG, "--rlimit", 1, "--timeout", 1, "--verify")
    control, one = (trial.run(each, *command, **OPTIONS) for each in (None, mode))
    assert complaints(one) == complaints(control) == (0, set())


@pytest.mark.parametrize("stressor, mode", [("sigsegv", "profd"), ("signest", "wall")])
def test_a_stressor_briefly(trial, stressor, mode):
    (one,) = stress(trial, mode, stressor, 5000)
    assert one.seen_seconds > 0
