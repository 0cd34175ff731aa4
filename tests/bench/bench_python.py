"""What Python's frames add."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from framework import HERE, Figure, Series, Unavailable, benchmark, rotate
from instruments import by_perf_clock, median_handler, spin, time_signals
from profilers import Command, Prof, Unprofiled

SCRIPT = sys.executable, HERE / "workloads" / "thirty_frames.py"


class NativeOnly(Prof):
    def variables(self) -> dict[str, object]:
        return super().variables() | {"PROF_PYTHON": "no"}


class PySpy(Unprofiled):
    name = "py-spy"

    def prefix(self) -> Command:
        return "py-spy", "record", "--rate", self.rate, "--format", "raw", "-o", self.profile, "--"


@benchmark
def python_frames(folder: Path) -> Iterator[Figure]:
    """A sample under thirty Python frames at 999 Hz, with those frames and without."""
    kinds: list[type[Prof]] = [Prof, NativeOnly]
    runs = rotate(5, kinds, lambda kind: by_perf_clock(time_signals(kind(folder, 999), SCRIPT)))
    ours, native = (Series(map(median_handler, runs[kind])) for kind in kinds)
    empty = [
        by_perf_clock(time_signals(Prof(folder, 999), spin(folder, 0.3), "pe")) for _ in range(5)
    ]
    signal = Series(
        Series(timing.lost for timing in run if timing.lost and timing.turn == "e").median
        for run in empty
    )
    yield Figure("the handler with them", ours, "µs")
    yield Figure("the handler without", native, "µs")
    yield Figure(
        "the whole sample, with against without",
        (signal + ours) / (signal + native),
        "x",
        at_most=1.25,
    )
    sized = [Prof(folder, 999).run(SCRIPT) for _ in range(3)]
    yield Figure(
        "bytes a sample", Series(run.size() / run.samples() for run in sized), "B", at_most=20
    )


@benchmark
def python_peer(folder: Path) -> Iterator[Figure]:
    """How long that script takes by its own clock, at 999 Hz."""
    if not shutil.which("py-spy"):
        raise Unavailable("it needs py-spy on the PATH, which conda-forge has")
    kinds: list[type[Unprofiled]] = [Unprofiled, Prof, PySpy]
    runs = rotate(3, kinds, lambda kind: kind(folder, 999).run(SCRIPT))

    def seconds(run: Unprofiled) -> float:
        return next(float(line) for line in run.output().splitlines() if line[:1].isdigit())

    plain = Series(map(seconds, runs[Unprofiled]))
    for kind in kinds[1:]:
        yield Figure(
            f"{kind.name} against unprofiled", Series(map(seconds, runs[kind])) / plain, "x"
        )
