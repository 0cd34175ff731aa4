"""What one sample costs."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from framework import BUILD, Figure, Series, benchmark, measure, rotate
from instruments import (
    Timing,
    built,
    by_perf_clock,
    mean_handler,
    median_handler,
    spin,
    spun,
    time_signals,
)
from profilers import COMMON_RATE, PROFILERS, WORKLOADS, Gperftools, Prof, Unprofiled


@benchmark
def walk(folder: Path) -> Iterator[Figure]:
    """One walk of the stack with warm caches, beside libunwind's unw_backtrace."""
    program = built(folder, "walk.c", BUILD / "tests" / "libunwinder.a", "-lunwind")
    for frames in 32, 320:
        rows = [line.split() for line in measure(program, frames).output.splitlines()]
        ours, peer = (Series(map(float, column)) for column in zip(*rows))
        yield Figure(f"{frames} frames", ours, "ns")
        yield Figure(f"{frames} frames, against unw_backtrace", ours / peer, "x")


@benchmark
def handler(folder: Path) -> Iterator[Figure]:
    """Time in the whole signal handler, while it takes turns with unw_backtrace alone."""
    for name in "python3", "sqlite3":
        command = WORKLOADS[name]
        runs = [by_perf_clock(time_signals(Prof(folder, 999), command, "pu")) for _ in range(5)]
        ours, peer = (Series(median_handler(run, turn) for run in runs) for turn in "pu")
        our_mean, peer_mean = (Series(mean_handler(run, turn) for run in runs) for turn in "pu")
        yield Figure(
            f"{name} at 999 Hz, median", ours, "µs", at_most=3 if name == "python3" else None
        )
        yield Figure("  against unw_backtrace", ours / peer, "x", at_most=1)
        yield Figure("  mean, with first sights and sending", our_mean, "µs")
        yield Figure("  against unw_backtrace", our_mean / peer_mean, "x", at_most=1)
        equal = rotate(3, (Prof, Gperftools), lambda kind: time_signals(kind(folder), command))
        ours, peer = (Series(map(mean_handler, equal[kind])) for kind in (Prof, Gperftools))
        yield Figure("  mean at 250 Hz", ours, "µs")
        yield Figure("  against gperftools' handler", ours / peer, "x", at_most=1)


def mean_lost(timings: list[Timing], turn: str) -> float:
    return statistics.mean(timing.lost for timing in timings if timing.turn == turn and timing.lost)


@benchmark
def sample(folder: Path) -> Iterator[Figure]:
    """Mean time that one sample of 32 frames takes from the program, the interrupt included."""
    for rate, seconds, target in (999, 4, 1.07), (250, 8, 1.15), (99, 12, 1.15):
        # prof has most turns: it sends by the clock, so its few samples would bear all the sending.
        command, turns, warm_up = spin(folder, seconds), "ppppepppup", 2 * rate
        runs = [time_signals(Prof(folder, rate), command, turns)[warm_up:] for _ in range(5)]
        samples = [by_perf_clock(run) for run in runs] if rate > 250 else runs
        ours, empty, peer = (Series(mean_lost(run, turn) for run in samples) for turn in "peu")
        yield Figure(f"at {rate} Hz, with an empty handler", empty, "µs")
        yield Figure("  prof against that", ours / empty, "x", at_most=target)
        yield Figure("  unw_backtrace alone against that", peer / empty, "x")
        if rate > 250:
            ticks = [[timing for timing in run if not timing.from_perf] for run in runs]
            handled = Series(map(median_handler, ticks))
            yield Figure("  median handler for each of the CPU timer's signals", handled, "µs")


def collectors_share(run: Unprofiled) -> float:
    """Of a core, in the middle of a run, since the cost of starting perf varies by more."""

    def spent() -> float:
        files = Path(f"/proc/{run.processes[0].pid}/task").glob("*/schedstat")
        return sum(int(file.read_text().split()[0]) for file in files) / 1e9

    with run.running(spin(run.scratch, 2.5)):
        time.sleep(1)
        before = spent()
        time.sleep(1)
        return spent() - before


@benchmark
def sample_peers(folder: Path) -> Iterator[Figure]:
    """Time that one sample of 32 frames costs the program and the collector, all at 250 Hz."""
    runs = rotate(15, (Unprofiled, *PROFILERS), lambda kind: kind(folder).run(spin(folder, 0.7)))
    lost_anyway = Series(spun(run, "lost") for run in runs[Unprofiled])
    for kind in PROFILERS:
        samples = Series(run.samples() for run in runs[kind])
        lost, cpu = (Series(spun(run, what) for run in runs[kind]) for what in ("lost", "cpu"))
        yield Figure(f"{kind.name}: rate achieved", samples / cpu, "Hz")
        yield Figure("  taken from the program", (lost - lost_anyway) / samples * 1e6, "µs")
        if kind is not Gperftools:
            shares = Series(collectors_share(kind(folder)) for _ in range(5))
            yield Figure("  spent by the collector", shares / COMMON_RATE * 1e6, "µs")
