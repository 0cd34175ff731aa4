"""Runs a command under prof or one of its peers, and counts the collector's CPU time too."""

import array
import contextlib
import functools
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from framework import HERE, LIBPROF, PROFD, Unavailable, Variables, environment, measure, report

GPERFTOOLS = Path("/usr/lib/x86_64-linux-gnu/libprofiler.so.0")
COMMON_RATE = 250  # the most that gperftools achieves where the kernel ticks at 250 Hz

Command = Sequence[object]


def python(rounds: int) -> Command:
    return sys.executable, HERE / "workloads" / "python.py", rounds


WORKLOADS: dict[str, Command] = {
    "python3": python(12),
    "sqlite3": ("sqlite3", ":memory:", f".read {HERE / 'workloads' / 'sqlite.sql'}"),
    "xz": ("xz", "--threads=4", "--block-size=1MiB", "-3", "--stdout", sys.executable),
    "g++": ("g++", "-O2", "-S", "-o", "-", HERE / "workloads" / "compile.cpp"),
}


def reap(process: "subprocess.Popen[bytes]") -> float:
    """Waits for a process, which must succeed, and gives its CPU time and its descendants'."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return float(usage.ru_utime + usage.ru_stime)


@dataclass
class Unprofiled:
    """One run, in a folder of its own. The profilers differ in how they begin and end it."""

    scratch: Path
    rate: int = COMMON_RATE
    cpu: float = 0  # of the command and the collector
    processes: list["subprocess.Popen[bytes]"] = field(default_factory=list)

    name = "unprofiled"

    def __post_init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=self.scratch))
        self.profile = self.folder / "profile"

    def prefix(self) -> Command:
        return ()

    def variables(self) -> dict[str, object]:
        return {}

    def samples(self) -> int:
        return 0

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.folder.glob("profile*"))

    def output(self) -> str:
        return (self.folder / "output").read_text()

    def spawn(self, command: Command, variables: Variables, output: str) -> None:
        words, env = [str(word) for word in command], environment(variables)
        with (self.folder / output).open("wb") as stdout:
            quiet = subprocess.DEVNULL
            child = subprocess.Popen(words, env=env, stdin=quiet, stdout=stdout, stderr=quiet)
        self.processes.append(child)

    @contextlib.contextmanager
    def collecting(self) -> Iterator[None]:
        yield

    @contextlib.contextmanager
    def running(self, command: Command, extra: Variables | None = None) -> Iterator[None]:
        """The command is started on the way in, and waited for on the way out."""
        variables: Variables = {"PYTHONHASHSEED": 0, **self.variables(), **(extra or {})}
        try:
            with self.collecting():
                self.spawn([*self.prefix(), *command], variables, "output")
                yield
                self.cpu += reap(self.processes[-1])
        finally:
            for process in self.processes:
                process.kill()
                process.wait()

    def run(self, command: Command, extra: Variables | None = None) -> "Unprofiled":
        with self.running(command, extra):
            return self


class Prof(Unprofiled):
    name = "prof"
    destination = "--output"

    def variables(self) -> dict[str, object]:
        socket = self.folder / "socket"
        return {"LD_PRELOAD": LIBPROF, "PROF_SOCKET": socket, "PROF_FREQUENCY": self.rate}

    def samples(self) -> int:
        summary = report(self.profile)
        if summary["lost_samples"]:
            raise Unavailable(f"prof lost {summary['lost_samples']} samples: is the machine busy?")
        return int(summary["samples"])

    @contextlib.contextmanager
    def collecting(self) -> Iterator[None]:
        socket = self.folder / "socket"
        self.spawn((PROFD, "--socket", socket, self.destination, self.profile), {}, "log")
        daemon = self.processes[-1]
        while not socket.exists():
            if daemon.poll() is not None:
                raise Unavailable("profd did not start")
            time.sleep(0.002)
        yield
        daemon.send_signal(signal.SIGTERM)
        self.cpu += reap(daemon)


class ProfWithStore(Prof):
    destination = "--store"


class Gperftools(Unprofiled):
    name = "gperftools"

    def variables(self) -> dict[str, object]:
        if not GPERFTOOLS.exists():
            raise Unavailable("it needs the package libgoogle-perftools-dev")
        rate = {"CPUPROFILE_FREQUENCY": self.rate}
        return {"LD_PRELOAD": GPERFTOOLS, "CPUPROFILE": self.profile, **rate}

    def samples(self) -> int:
        """After a header, each record is a count, a depth and the frames. Count 0 ends them."""
        total = 0
        for file in self.folder.glob("profile*"):
            data = file.read_bytes()
            words, at = array.array("Q", data[: len(data) // 8 * 8]), 5
            while at < len(words) and words[at]:
                total, at = total + words[at], at + 2 + words[at + 1]
        return total


class Perf(Unprofiled):
    """With DWARF stacks, since these programs have no frame pointers, and its quickest start."""

    name = "perf"
    flags: Command = ()

    def prefix(self) -> Command:
        quick = ("--no-buildid", "--no-buildid-cache", "--no-bpf-event")
        event = ("-e", "task-clock:u", "-c", 10**9 // self.rate, "--call-graph", "dwarf")
        return ("perf", "record", "-q", *quick, *event, *self.flags, "-o", self.profile, "--")

    def samples(self) -> int:
        stats = measure("perf", "report", "--stats", "-i", self.profile).output
        return int(re.findall(r"SAMPLE events: +(\d+)", stats)[0])


class CompressedPerf(Perf):
    name = "perf -z"
    flags = ("-z",)


PROFILERS = (Prof, Gperftools, Perf)


@functools.cache
def fixed_cpu(profiler: type[Unprofiled], folder: Path) -> float:
    """What a run costs however short it is."""
    return statistics.median(profiler(folder).run(["/bin/true"]).cpu for _ in range(7))


@contextlib.contextmanager
def on_one_core() -> Iterator[None]:
    """For the processes that are started meanwhile."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
