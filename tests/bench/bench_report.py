"""Reading profiles, beside `perf report` and `google-pprof`."""

import math
import shutil
import sys
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

from framework import PROF, Figure, Unavailable, benchmark, interleave, measure
from framework import peak_mebibytes, report
from profilers import Gperftools, Perf, Prof, python
from repeat import prof_copy, repeat_gperftools, repeat_perf, repeat_prof

MILLION = 1_000_000
SEGMENT_SECONDS = 300
PROCESSES_A_SEGMENT = 100


class PerfWithoutStacks(Perf):
    """A million DWARF stacks would take 8 GB. This spares perf all the unwinding."""

    def prefix(self) -> tuple[object, ...]:
        event = ("-e", "task-clock:u", "-c", 10**9 // self.rate, "-g", "--no-timestamp")
        return ("perf", "record", "-q", "--no-buildid-cache", *event, "-o", self.profile, "--")


def cpu(*command: object) -> Callable[[], float]:
    return lambda: measure(*command).cpu


def perf_report(profile: Path) -> Callable[[], float]:
    return cpu("perf", "report", "--stdio", "-i", profile)


def pprof_report(profile: Path) -> Callable[[], float]:
    return cpu("google-pprof", "--text", sys.executable, profile)


def compare(ours: Path, peer: float, peer_name: str) -> Iterator[Figure]:
    runs = interleave(
        5, full=cpu(PROF, "report", ours), plain=cpu(PROF, "report", "--no-inlines", ours)
    )
    yield Figure("prof report", runs["full"] * 1000, "ms")
    yield Figure(f"against {peer_name}", runs["full"] / peer, "x", at_most=0.1)
    yield Figure("the same with --no-inlines", runs["plain"] / peer, "x")


def need_peers() -> None:
    for tool, package in (("perf", "linux-perf"), ("google-pprof", "google-perftools")):
        if not shutil.which(tool):
            raise Unavailable(f"it needs the package {package}")


@benchmark
def report_time(folder: Path) -> Iterator[Figure]:
    """CPU time to report a short run of python3 and a longer, recorded at the same rate."""
    need_peers()
    for rounds in 20, 200:
        ours, perf, gperftools = (k(folder).run(python(rounds)) for k in (Prof, Perf, Gperftools))
        pprof = pprof_report(gperftools.profile)
        peers = interleave(5, perf=perf_report(perf.profile), pprof=pprof)
        yield Figure("samples", ours.samples())
        yield Figure("perf report", peers["perf"] * 1000, "ms")
        yield Figure("google-pprof --text", peers["pprof"] * 1000, "ms")
        faster = min(series.median for series in peers.values())
        yield from compare(ours.profile, faster, "the faster")


@benchmark
def report_million(folder: Path) -> Iterator[Figure]:
    """CPU time and memory to report a run of python3, repeated to a million samples and to ten."""
    need_peers()
    ours = Prof(folder, 999).run(python(20))
    perf = PerfWithoutStacks(folder, 999).run(python(20))
    gperftools = Gperftools(folder).run(python(20))
    times = math.ceil(MILLION / ours.samples())
    million, ten_million = repeat_prof(ours.profile, times), repeat_prof(ours.profile, 10 * times)
    yield Figure("samples", report(million)["samples"])

    # google-pprof takes minutes over a million, so it is given a tenth of them.
    perf_seconds = perf_report(repeat_perf(perf.profile, MILLION // perf.samples()))()
    tenth = repeat_gperftools(gperftools.profile, MILLION // 10 // gperftools.samples())
    pprof_seconds = pprof_report(tenth)()
    yield Figure("perf report, with no stacks to unwind", perf_seconds * 1000, "ms")
    yield Figure("google-pprof --text, on a tenth of the samples", pprof_seconds * 1000, "ms")
    yield from compare(million, perf_seconds, "perf report")

    command = (PROF, "report", "--no-inlines")
    runs = interleave(2, one=cpu(*command, million), ten=cpu(*command, ten_million))
    peaks = [peak_mebibytes(folder, *command, path) for path in (million, ten_million)]
    yield Figure("memory without debug information", peaks[0], "MiB", at_most=100)
    yield Figure("ten times the samples: time", runs["ten"] / runs["one"], "x", at_most=10)
    yield Figure("ten times the samples: memory", peaks[1] / peaks[0], "x", at_most=1.25)


def write_store(store: Path, recording: bytes, start: int, segments: int) -> Path:
    store.mkdir()
    for number in range(segments):
        first = start + number * SEGMENT_SECONDS
        with (store / f"{number:010}-{first}-{first + SEGMENT_SECONDS - 1}.prof").open(
            "wb"
        ) as file:
            for process in range(PROCESSES_A_SEGMENT):
                later = (number * SEGMENT_SECONDS + 2 * process) * MILLION
                file.writelines(prof_copy(recording, number * PROCESSES_A_SEGMENT + process, later))
    return store


@benchmark
def store_query(folder: Path) -> Iterator[Figure]:
    """CPU time of a five-minute query, on a store of two hours and on one of twenty."""
    profile = Prof(folder, 99).run(python(20)).profile
    start = int(datetime.fromisoformat(report(profile)["start"]).timestamp())
    small = write_store(folder / "small-store", profile.read_bytes(), start, 24)
    large = write_store(folder / "large-store", profile.read_bytes(), start, 240)
    window = ("--no-inlines", f"--since=@{start + 3700}", f"--until=@{start + 4000}")
    yield Figure("samples in the five minutes", report(*window, large)["samples"])
    runs = interleave(
        21, small=cpu(PROF, "report", *window, small), large=cpu(PROF, "report", *window, large)
    )
    yield Figure("the query", runs["small"] * 1000, "ms")
    yield Figure("on ten times the store", runs["large"] / runs["small"], "x", at_most=1.25)
