"""The outside sampler, beside perf with DWARF stacks."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from framework import (
    PROF,
    Figure,
    Series,
    Unavailable,
    benchmark,
    compile_program,
    measure,
    peak_mebibytes,
    report,
    rotate,
)

SECONDS = 10
ROUNDS = 3
PERF = ("perf", "record", "-q", "--call-graph", "dwarf", "-e", "task-clock", "-F", 999, "-N")

WORK = """
import json
while True:
    json.loads(json.dumps([{"key": str(i)} for i in range(2000)]))
"""

# Reads the clock in a tight loop, and adds up the gaps that an interrupt could be: longer than a
# turn of the loop, and shorter than another process's turn on the CPU.
GAPS = """
import sys, time
print(flush=True)
sys.stdin.readline()
clock, began, lost = time.perf_counter_ns, time.thread_time(), 0
last = clock()
end = last + 2 * 10**9
while last < end:
    now = clock()
    if 2000 < now - last < 200000:
        lost += now - last
    last = now
print(lost / 1e7 / (time.thread_time() - began), flush=True)
sys.stdin.readline()
"""


@contextlib.contextmanager
def running(*command: object) -> Iterator["subprocess.Popen[str]"]:
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield child
        finally:
            child.kill()


def recorder(tool: str, folder: Path, pid: int, seconds: float) -> tuple[object, ...]:
    if tool == "perf":
        return *PERF, "-o", folder / "perf.data", "-p", pid, "--", "sleep", seconds
    return PROF, "record", "-q", "-o", folder / "out.prof", "-p", pid, "--duration", f"{seconds}s"


def share_taken(tool: str, folder: Path) -> float:
    with running("/usr/bin/python3", "-c", GAPS) as target:
        assert target.stdin and target.stdout
        target.stdout.readline()
        with running(*recorder(tool, folder, target.pid, 4)) as tool_process:
            measure("sleep", 1.5)
            print(file=target.stdin, flush=True)
            share = float(target.stdout.readline())
            tool_process.wait()
    return share


@benchmark
def attach(folder: Path) -> Iterator[Figure]:
    """prof record -p on python3 at 999 Hz, against perf record --call-graph dwarf."""
    if not shutil.which("perf"):
        raise Unavailable("perf is not installed")
    reports = {
        "ours": (PROF, "report", folder / "out.prof"),
        "perf": ("perf", "report", "--stdio", "-i", folder / "perf.data"),
    }
    with running("/usr/bin/python3", "-c", WORK) as target:

        def cpu_seconds(tool: str) -> float:
            recording = measure(*recorder(tool, folder, target.pid, SECONDS))
            return recording.cpu + measure(*reports[tool]).cpu

        cpu = {tool: Series(runs) for tool, runs in rotate(ROUNDS, [*reports], cpu_seconds).items()}
        peak = peak_mebibytes(folder, *recorder("ours", folder, target.pid, SECONDS))
        named, samples = (folder / "out.prof").stat().st_size, report(folder / "out.prof")[
            "samples"
        ]
    yield Figure("samples in a recording", samples)
    yield Figure("CPU time of recording and report", cpu["ours"], "s")
    yield Figure("against perf's", cpu["ours"] / cpu["perf"], "x", at_most=0.1)
    yield Figure("bytes a sample, names included", named / samples, "B", at_most=14)
    yield Figure("peak memory", peak, "MiB", at_most=64)

    taken = rotate(ROUNDS, [*reports], lambda tool: share_taken(tool, folder))
    yield Figure("time taken from the target", Series(taken["ours"]), "%")
    yield Figure("against perf's", Series(taken["ours"]) / Series(taken["perf"]), "x", at_most=1)


@benchmark
def attach_busy(folder: Path) -> Iterator[Figure]:
    """prof record -p with twice as many busy processes as cores."""
    with contextlib.ExitStack() as stack:
        count = 2 * len(os.sched_getaffinity(0))
        targets = [
            stack.enter_context(running("/usr/bin/python3", "-c", WORK)) for _ in range(count)
        ]
        pids = ",".join(str(target.pid) for target in targets)
        measure(PROF, "record", "-o", folder / "out.prof", "-p", pids, "--duration", f"{SECONDS}s")
    yield Figure("samples dropped", report(folder / "out.prof")["lost_samples"], at_most=0)


@benchmark
def attach_idle(folder: Path) -> Iterator[Figure]:
    """prof record -p --wall on a thousand waiting threads."""
    with running(
        compile_program(folder, "../programs/outside/sleepers.c"), "crowd", 1000
    ) as target:
        assert target.stdout
        target.stdout.readline()
        short, long = (
            measure(*recorder("ours", folder, target.pid, seconds), "--wall").cpu
            for seconds in (2, 12)
        )
    yield Figure("CPU time of the first 2 s, with attaching and naming", short, "s")
    yield Figure("from then on", 100 * (long - short) / 10, "% of a core", at_most=2)
