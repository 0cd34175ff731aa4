"""What profiling costs real programs, in time and in bytes."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from framework import Figure, Series, benchmark
from profilers import (
    PROFILERS,
    WORKLOADS,
    Command,
    CompressedPerf,
    Gperftools,
    Perf,
    Prof,
    Unprofiled,
    fixed_cpu,
    on_one_core,
    python,
)

KINDS = (Unprofiled, *PROFILERS)


def side_by_side(folder: Path, command: Command, first: int) -> dict[type[Unprofiled], Unprofiled]:
    """All at once on one core, so that whatever slows the machine slows each of them alike."""
    runs = {kind: kind(folder, 99) for kind in KINDS[first:] + KINDS[:first]}
    with on_one_core(), contextlib.ExitStack() as stack:
        for run in runs.values():
            stack.enter_context(run.running(command))
    return runs


@benchmark
def overhead(folder: Path) -> Iterator[Figure]:
    """CPU time added at 99 Hz, the collector's included, and apart from the cost of starting."""
    for name, command in WORKLOADS.items():
        rounds = [side_by_side(folder, command, turn % len(KINDS)) for turn in range(7)]
        cpu = {
            kind: Series(runs[kind].cpu for runs in rounds) - fixed_cpu(kind, folder)
            for kind in KINDS
        }
        for kind in PROFILERS:
            rate = rounds[-1][kind].samples() / cpu[kind].values[-1]
            added = (cpu[kind] / cpu[Unprofiled] - 1) * 100
            what = f"{name} under {kind.name}, which achieved {rate:.0f} Hz"
            yield Figure(what, added, "%", at_most=0.5 if kind is Prof else None)


@benchmark
def size(folder: Path) -> Iterator[Figure]:
    """Stored bytes a sample of python3. gperftools keeps no times and no threads."""
    for rate, kinds in (
        (999, (Prof, Perf, CompressedPerf)),
        (250, (Prof, Gperftools)),
        (99, (Prof,)),
    ):
        for kind in kinds:
            runs = [kind(folder, rate).run(python(8)) for _ in range(3 if kind is Prof else 1)]
            target = 14 if kind is Prof and rate == 999 else None
            sizes = Series(run.size() / run.samples() for run in runs)
            yield Figure(f"{kind.name} at {rate} Hz", sizes, "B", at_most=target)
