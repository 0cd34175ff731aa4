"""Runs someone else's program unprofiled and profiled, and holds the profile to the kernel's count.

Each run has its own network, process ids and System V IPC. So it reaches no other host, signals
no other process, and leaves no daemon behind.
"""

import contextlib
import dataclasses
import functools
import math
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import LIBPROF, PROF, PROGRAMS, report, run
from privileges import IS_ROOT, PERF_REFUSAL
from service import profd

REAL = PROGRAMS / "real"
FREQUENCY = 4000
TICK_SECONDS = 0.004
COUNTING_SECONDS = 0.003  # what cpu_time.c spends after it has read the count

# record: `prof record --alloc --locks`. file: preloaded, with no daemon. profd: preloaded, with a
# daemon. wall: as profd, under the wall clock.
MODES = ("record", "file", "profd", "wall")
every_mode = pytest.mark.parametrize("mode", MODES)

# A short program runs this many times in all, shared evenly among the modes.
SOAK_RUNS = int(os.environ.get("SOAK_RUNS", 200))
RUNS_PER_MODE = -(-SOAK_RUNS // len(MODES))

ISOLATED = ("unshare", "--net", "--ipc", "--pid", "--kill-child", "--mount-proc")
ISOLATED += () if IS_ROOT else ("--map-root-user",)

AS_NOBODY = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")
NOBODY_MAY_CONNECT = ("--group", "nogroup")
# The limit on descriptors is that of a login or a service.
PREAMBLE = "ip link set lo up; ulimit -Sn 1024"


def needs(program, package):
    return pytest.mark.skipif(not shutil.which(program), reason=f"it needs {package}")


@functools.cache
def can_isolate():
    return run(*ISOLATED, "true", status=None).returncode == 0


@dataclasses.dataclass
class Run:
    mode: str
    status: int
    stdout: str
    stderr: str
    kernel_seconds: float
    profile: Path

    @functools.cached_property
    def summary(self):
        return report("--no-inlines", self.profile)

    @functools.cached_property
    def on_cpu(self):
        return report("--on-cpu", self.profile)

    @property
    def seen_seconds(self):
        return self.summary["seconds"] - self.summary["off_cpu_seconds"]

    @property
    def uncovered_seconds(self):
        return self.summary["losses"]["uncovered_seconds"]

    @property
    def notes(self):
        return "\n".join(self.summary["notes"])

    @property
    def behaviour(self):
        """prof record speaks on the command's standard error, once that has ended."""
        said = re.sub(r"(?m)^prof: .*\n", "", self.stderr) if self.mode == "record" else self.stderr
        return self.status, self.stdout, said


def assert_books_balance(runs, seen=0.8, exit_seconds=0.02):
    """Seen and uncovered time add up to the kernel's count, and at least a share `seen` is seen."""
    kernel = sum(one.kernel_seconds for one in runs)
    sampled = sum(one.seen_seconds for one in runs)
    uncovered = sum(one.uncovered_seconds for one in runs)
    books = f"{sampled:.3f} s seen and {uncovered:.3f} s uncovered of {kernel:.3f} s"
    # Only a parent, as prof record is, learns what a process spent after its last report: on
    # later exit handlers, and on freeing its memory.
    least = 0.97 * kernel if runs[0].mode == "record" else 0.9 * kernel - exit_seconds * len(runs)
    # A thread's samples can stand for up to a tick more than it ran, which a short run shows.
    threads = sum(len(one.summary["threads"]) for one in runs)
    most = (
        1.03 * kernel
        + COUNTING_SECONDS * len(runs)
        + TICK_SECONDS * min(threads, 2 * math.sqrt(threads))
    )
    assert least < sampled + uncovered < most, f"{books}\n{runs[-1].notes}"
    # With no perf events, brief work is seen only if a tick meets it: three standard deviations.
    by_chance = 3 * math.sqrt(kernel * TICK_SECONDS) if PERF_REFUSAL else 0
    assert sampled >= seen * kernel - by_chance, f"{books}\n{runs[-1].notes}"


def assert_stood_down(runs, reason):
    """prof record samples such a program from outside. Where none can, the report says why."""
    if runs[0].mode == "record" and not PERF_REFUSAL:
        assert_books_balance(runs, seen=0.6)
    else:
        assert all(reason in one.notes for one in runs), runs[0].notes


class Trial:
    """Every run starts in the same folder, emptied, so that paths in its output are the same."""

    def __init__(self, folder, cpu_time):
        self.folder, self.cpu_time = folder, cpu_time
        self.work = folder / "work"
        self.frequency = FREQUENCY
        # Other users may be unable to enter the build's folder.
        self.library = shutil.copy(LIBPROF, folder)

    def run(self, mode, *command, script='"$@"', profd_flags=(), env=None, **options):
        """Mode None is the control. `script` gets the command as "$@", and is not profiled."""
        if not can_isolate():
            pytest.skip("this user may not make namespaces")
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir()
        self.work.chmod(0o777)
        output = self.folder / "output"
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir()
        profile, count = output / "profile", output / "count"

        with contextlib.ExitStack() as stack:
            counted, rate = (self.cpu_time, count), self.frequency
            preload = (*counted, "env", f"LD_PRELOAD={self.library}", f"PROF_FREQUENCY={rate}")
            if mode is None:
                prefix = (*counted, "env")
            elif mode == "record":
                flags = ("-q", "-F", rate, "--alloc", "--locks")
                prefix = (PROF, "record", *flags, "-o", profile, "--", *counted)
            elif mode == "file":
                prefix = (*preload, f"PROF_OUTPUT={profile}")
            else:
                daemon = stack.enter_context(profd(output, *profd_flags))
                stack.callback(daemon.stop)
                profile, clock = daemon.store, "wall" if mode == "wall" else "cpu"
                prefix = (*preload, f"PROF_SOCKET={daemon.socket}", f"PROF_CLOCK={clock}")
            # The shell stays as process 1, which the kernel shields from signals.
            shell = ("sh", "-ec", f"{PREAMBLE}\n{script}\nexit", "sh")
            options |= {"cwd": self.work, "status": None, "errors": "replace"}
            env = {"HOME": self.work, "TMPDIR": self.work, "LC_ALL": "C.UTF-8"} | (env or {})
            ended = run(*ISOLATED, *shell, *prefix, *command, env=env, **options)

        assert count.exists(), ended.stderr
        descendants, own = map(float, count.read_text().split())
        return Run(
            mode,
            ended.returncode,
            ended.stdout,
            ended.stderr,
            descendants + own * (mode == "record"),
            profile,
        )

    def compare(self, mode, *command, runs=1, view=lambda one: one.behaviour, status=0, **options):
        """Gives the profiled runs, in each of which `view` found what it did in the control."""
        control = self.run(None, *command, **options)
        assert control.status == status, f"it fails even unprofiled: {control.stderr}"
        expected, profiled = view(control), []
        for number in range(runs):
            one = self.run(mode, *command, **options)
            assert view(one) == expected, f"run {number + 1} of {runs}: {one.stderr[-2000:]}"
            assert one.summary["lost_samples"] == 0, one.notes
            profiled.append(one)
        return profiled


def quick_and_soak(*quick_modes, share=1):
    """Gives a test `mode` and `runs`: one run of each quick mode, and many of all in the soak.

    A program that is not short gets only a `share` of the soak's runs.
    """
    runs = math.ceil(RUNS_PER_MODE * share)
    cases = [pytest.param(mode, 1, id=f"{mode}-once") for mode in quick_modes]
    cases += [pytest.param(mode, runs, id=mode, marks=pytest.mark.soak) for mode in MODES]
    return pytest.mark.parametrize("mode, runs", cases)
