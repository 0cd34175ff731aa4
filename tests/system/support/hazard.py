"""Runs a scenario of tests/programs/hazards under the profiler, beside an unprofiled control."""

import collections
import dataclasses

import pytest
from harness import LIBPROF, record, report, run, seconds_in

both_clocks = pytest.mark.parametrize("clock", ["cpu", "wall"])


@dataclasses.dataclass
class Outcome:
    profile: object
    stderr: str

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
        """Like assert_sampled, where a wall-clock profile adds the wait for a CPU."""
        summary, measured = self.summary, self.measured
        for name in functions:
            assert seconds_in(summary, name) > 0.85 * measured[name], name


def preloaded(profile, frequency=4000, **variables):
    return {"LD_PRELOAD": LIBPROF, "PROF_OUTPUT": profile, "PROF_FREQUENCY": frequency} | variables


def beside_control(folder, *command, status=0, env=None, daemon=False, clock="cpu", **options):
    """Checks that the profiler changes neither the command's output nor how it ends."""
    profile = folder / "profile"
    control = run(*command, status=status, cwd=folder, **options)
    if daemon:
        flags = ["-F", 4000] + ["--wall"] * (clock == "wall")
        profiled = record(profile, *command, flags=flags, env=env, cwd=folder, **options)
    else:
        env = preloaded(profile, PROF_CLOCK=clock) | (env or {})
        profiled = run(*command, status=status, env=env, cwd=folder, **options)
    assert profiled.stdout == control.stdout
    return Outcome(profile, profiled.stderr)
