"""The spinning program and the stopwatch, which see a microsecond on a noisy machine."""

import functools
import json
import shutil
import statistics
from dataclasses import dataclass
from pathlib import Path

from framework import Unavailable, compile_program
from profilers import Command, Unprofiled

# In a signal that passes both of these, another process had the CPU.
MICROSECONDS_MAX = 500
MEDIANS_MAX = 5

built = functools.cache(compile_program)


def spin(
    folder: Path, seconds: float, threads: int = 1, frames: int = 32, modules: int = 0
) -> Command:
    libraries = [folder / f"step-{number}.so" for number in range(modules)]
    for library in libraries:
        shutil.copy(built(folder, "step_library.c", "-shared", "-fPIC"), library)
    return built(folder, "spin.c"), threads, frames, seconds, *libraries


def spun(run: Unprofiled, figure: str) -> float:
    return float(json.loads(run.output())[figure])


@dataclass(frozen=True)
class Timing:
    """One signal, in microseconds."""

    turn: str
    from_perf: bool
    in_handler: float
    lost: float


def stopwatch_variables(run: Unprofiled, profiler: object, turns: str) -> dict[str, object]:
    stopwatch = built(run.scratch, "stopwatch.c", "-shared", "-fPIC", "-Wl,-z,now", "-lunwind")
    preload, log = f"{stopwatch} {profiler}", run.folder / "timings"
    signal = {"PROF_SIGNAL": "URG"} if "libprof.so" in str(profiler) else {}
    return {"LD_PRELOAD": preload, "STOPWATCH_TURNS": turns, "STOPWATCH_OUTPUT": log, **signal}


def time_signals(run: Unprofiled, command: Command, turns: str = "p") -> list[Timing]:
    run.run(command, stopwatch_variables(run, run.variables()["LD_PRELOAD"], turns))
    rows = [line.split() for line in (run.folder / "timings").read_text().splitlines()]
    timings = [Timing(row[0], row[1] == "1", int(row[2]) / 1e3, int(row[3]) / 1e3) for row in rows]
    limit = max(MICROSECONDS_MAX, MEDIANS_MAX * median_handler(timings) if timings else 0)
    return [timing for timing in timings if timing.in_handler < limit]


def by_perf_clock(timings: list[Timing]) -> list[Timing]:
    """Leaves out the CPU timer's signals beside that clock, most of which take no sample."""
    if not (chosen := [timing for timing in timings if timing.from_perf]):
        raise Unavailable("the perf clock was refused: see kernel.perf_event_paranoid")
    return chosen


def median_handler(timings: list[Timing], turn: str = "p") -> float:
    return statistics.median(timing.in_handler for timing in timings if timing.turn == turn)


def mean_handler(timings: list[Timing], turn: str = "p") -> float:
    return statistics.mean(timing.in_handler for timing in timings if timing.turn == turn)
