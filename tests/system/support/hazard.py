"""Runs a scenario of tests/programs/hazards under the profiler, beside an unprofiled control."""

import collections
import dataclasses
import math
import resource

import pytest
from harness import LIBPROF, PROF, record, report, run, seconds_in

both_clocks = pytest.mark.parametrize("clock", ["cpu", "wall"])


BESIDE_MEASURED_SECONDS = 0.05


@dataclasses.dataclass
class Outcome:
    profile: object
    stderr: str
    cpu_seconds: float = math.inf  # by the kernel's count; with a daemon, that of prof record too

    @property
    def measured(self):
        totals = collections.defaultdict(float)
        for line in self.stderr.splitlines():
            if line.startswith("measured "):
                totals[line.split()[1]] += float(line.split()[2])
        return dict(totals)

    @property
    def messages(self):
        return [line for line in self.stderr.splitlines() if not line.startswith("measured ")]

    @property
    def summary(self):
        return report(self.profile)

    def assert_sampled(self, *functions, within=0.1):
        """Each function has the time that the program measured for it."""
        summary, measured = self.summary, self.measured
        for name in functions:
            assert seconds_in(summary, name) == pytest.approx(measured[name], rel=within), name

    def assert_seen(self, *functions):
        """Like assert_sampled, for a function that may also wait, or work beside what it measures.

        Only its time on a CPU is judged, and that cannot pass the time of the whole command.
        """
        summary, measured = report(self.profile, "--on-cpu"), self.measured
        for name in functions:
            most = min(
                1.15 * measured[name] + BESIDE_MEASURED_SECONDS, 1.1 * self.cpu_seconds + 0.01
            )
            assert 0.85 * measured[name] < seconds_in(summary, name) < most, name

    def assert_books_balance(self):
        """Sampled and uncovered time add up to what the kernel counted for the command."""
        summary = report(self.profile, "--on-cpu")
        known = summary["seconds"] + summary["losses"]["uncovered_seconds"]
        assert known == pytest.approx(self.cpu_seconds, rel=0.03, abs=0.01)


def text_report(profile):
    result = run(PROF, "report", profile, status=None)
    return " ".join((result.stdout + result.stderr).split())


def cpu_seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def preloaded(profile, frequency=4000, **variables):
    return {"LD_PRELOAD": LIBPROF, "PROF_OUTPUT": profile, "PROF_FREQUENCY": frequency} | variables


def beside_control(folder, *command, status=0, env=None, daemon=False, clock="cpu", **options):
    """Checks that the profiler changes neither the command's output nor how it ends."""
    profile = folder / "profile"
    control = run(*command, status=status, cwd=folder, **options)
    cpu_before = cpu_seconds_of_children()
    if daemon:
        flags = ["-F", 4000] + ["--wall"] * (clock == "wall")
        profiled = record(profile, *command, flags=flags, env=env, cwd=folder, **options)
    else:
        env = preloaded(profile, PROF_CLOCK=clock) | (env or {})
        profiled = run(*command, status=status, env=env, cwd=folder, **options)
    assert profiled.stdout == control.stdout
    return Outcome(profile, profiled.stderr, cpu_seconds_of_children() - cpu_before)
