"""What profiling costs real programs, in time and in bytes."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from framework import LIBPROF, WATCHDOG_SECONDS, Figure, Series, benchmark
from instruments import stopwatch_variables
from profilers import (
    PROFILERS,
    WORKLOADS,
    Command,
    CompressedPerf,
    Gperftools,
    Perf,
    Prof,
    ProfWithStore,
    Unprofiled,
    on_one_core,
    python,
)

ROUNDS = 9
STORE_ROUNDS = 400


class EmptyHandler(Prof):
    """The same clock, for what the signals alone cost."""

    name = "an empty handler"

    def variables(self) -> dict[str, object]:
        return super().variables() | stopwatch_variables(self, LIBPROF, "e")


KINDS = (Unprofiled, EmptyHandler, *PROFILERS)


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
        turns = [turn % len(KINDS) for turn in range(ROUNDS)]
        rounds = [[side_by_side(folder, c, turn) for c in (command, ["true"])] for turn in turns]
        cpu = {k: Series(whole[k].cpu - start[k].cpu for whole, start in rounds) for k in KINDS}
        added = {kind: (cpu[kind] / cpu[Unprofiled] - 1) * 100 for kind in KINDS}
        yield Figure(f"{name} under {EmptyHandler.name}", added[EmptyHandler], "%")
        for kind in PROFILERS:
            rate = rounds[-1][0][kind].samples() / cpu[kind].values[-1]
            what = f"  under {kind.name}, which achieved {rate:.0f} Hz"
            yield Figure(what, added[kind], "%", at_most=0.5 if kind is Prof else None)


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


@benchmark
def store_size(folder: Path) -> Iterator[Figure]:
    """Bytes a sample of a minute or more of python3 in a store at 99 Hz, less the kept binaries."""
    run = ProfWithStore(folder, 99).run(python(STORE_ROUNDS))
    samples, (segment,) = run.samples(), run.profile.glob("*.prof")
    yield Figure("as it is written", segment.stat().st_size / samples, "B")
    unmerged, long_ago = segment.stat().st_ino, time.time() - 3600
    os.utime(segment, (long_ago, long_ago))
    with run.collecting():
        deadline = time.monotonic() + WATCHDOG_SECONDS
        while segment.stat().st_ino == unmerged and time.monotonic() < deadline:
            time.sleep(0.1)
    yield Figure("once the segment is merged", segment.stat().st_size / samples, "B", at_most=18)
