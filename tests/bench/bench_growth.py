"""How cost grows with the program."""

from collections.abc import Iterator
from pathlib import Path

from framework import Figure, Series, benchmark, rotate
from instruments import mean_handler, spin, spun, time_signals
from profilers import Command, Gperftools, Perf, Prof, Unprofiled


def costs(folder: Path, command: Command, idle: Command) -> Iterator[Figure]:
    def timed(kind: type[Unprofiled]) -> tuple[Unprofiled, float]:
        run = kind(folder)
        return run, mean_handler(time_signals(run, command))

    control = Unprofiled(folder)
    time_signals(control, idle)
    resident_anyway = spun(control, "resident")
    for kind, results in rotate(3, (Prof, Gperftools), timed).items():
        runs = [run for run, _ in results]
        samples = Series(run.samples() for run in runs)
        resident = Series(spun(run, "resident") for run in runs) - resident_anyway
        yield Figure(f"{kind.name}: handler", Series(mean for _, mean in results), "µs")
        yield Figure(f"{kind.name}: memory", resident, "KiB")
        yield Figure(f"{kind.name}: a sample", Series(run.size() for run in runs) / samples, "B")
    run = Perf(folder).run(command)
    yield Figure("perf: a sample", run.size() / run.samples(), "B")


@benchmark
def growth(folder: Path) -> Iterator[Figure]:
    """At 250 Hz: 1 thread, 50 frames, 4 libraries and 0.4 s, and then ten times each of these."""
    cases = {
        "base": (0.4, 1, 50, 4),
        "10 threads": (0.4, 10, 50, 4),
        "500 frames": (0.4, 1, 500, 4),
        "40 libraries": (0.4, 1, 50, 40),
        "4 s": (4, 1, 50, 4),
    }
    for case, (seconds, *shape) in cases.items():
        for figure in costs(folder, spin(folder, seconds, *shape), spin(folder, 0, *shape)):
            yield Figure(f"{case:<14}{figure.what}", figure.value, figure.unit)
