"""What heap and lock profiles cost, beside heaptrack, gperftools and jemalloc's profiler."""

import contextlib
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from framework import BUILD, LIBPROF, Figure, Series, Unavailable, benchmark, measure, report
from instruments import built
from profilers import WORKLOADS, Command, Prof, Unprofiled, on_one_core, python

ROUNDS = 3
RATE = 99
LIBRARIES = Path("/usr/lib") / measure("gcc", "-print-multiarch").output.strip()
MIB = 1 << 20

Kind = type[Unprofiled]


def library(name: str, package: str) -> Path:
    if not (LIBRARIES / name).exists():
        raise Unavailable(f"it needs the package {package}")
    return LIBRARIES / name


class Heap(Prof):
    name = "prof --alloc"
    wrappers = "libprof-alloc.so"

    def variables(self) -> dict[str, object]:
        return super().variables() | {"LD_PRELOAD": f"{BUILD / 'lib' / self.wrappers}:{LIBPROF}"}


class SparseHeap(Heap):
    name = "prof --alloc=2M"

    def variables(self) -> dict[str, object]:
        return super().variables() | {"PROF_ALLOC_INTERVAL": "2M"}


class Locks(Heap):
    name = "prof --locks"
    wrappers = "libprof-locks.so"


class Heaptrack(Unprofiled):
    name = "heaptrack"

    def prefix(self) -> Command:
        if not shutil.which("heaptrack"):
            raise Unavailable("it needs the package heaptrack")
        return "heaptrack", "-o", self.profile


class GperftoolsHeap(Unprofiled):
    name = "gperftools"

    def variables(self) -> dict[str, object]:
        tcmalloc = library("libtcmalloc.so.4", "libgoogle-perftools4")
        return {"LD_PRELOAD": tcmalloc, "HEAPPROFILE": self.profile}


class Jemalloc(Unprofiled):
    def variables(self) -> dict[str, object]:
        return {"LD_PRELOAD": library("libjemalloc.so.2", "libjemalloc2")}


class JemallocProfiler(Jemalloc):
    name = "jemalloc's profiler, against jemalloc"

    def variables(self) -> dict[str, object]:
        settings = f"prof:true,prof_final:true,prof_prefix:{self.profile}"
        return super().variables() | {"MALLOC_CONF": settings}


def race(
    folder: Path,
    kinds: Sequence[Kind],
    command: Callable[[Unprofiled], Command],
    meanwhile: Callable[[list[Unprofiled]], None] = lambda _: None,
    rounds: int = ROUNDS,
) -> dict[Kind, list[Unprofiled]]:
    """All at once on one core, so that whatever slows the machine slows each of them alike."""
    results: dict[Kind, list[Unprofiled]] = {kind: [] for kind in kinds}
    for turn in range(rounds):
        first = turn % len(kinds)
        runs = [kind(folder, RATE) for kind in [*kinds[first:], *kinds[:first]]]
        with contextlib.ExitStack() as stack:
            with on_one_core():
                for run in runs:
                    stack.enter_context(run.running(command(run), {"PYTHONMALLOC": "malloc"}))
                    results[type(run)].append(run)
            meanwhile(runs)
    return results


def cpu(runs: list[Unprofiled]) -> Series:
    return Series(run.cpu for run in runs)


def redis_server(run: Unprofiled) -> Command:
    return "redis-server", "--port", 0, "--unixsocket", run.folder / "redis", "--save", ""


def load_redis(runs: list[Unprofiled]) -> None:
    sockets = [run.folder / "redis" for run in runs]
    while not all(path.exists() for path in sockets):
        time.sleep(0.01)
    load = "-t set,get,lpush,lpop -d 200 -r 100000 -n 100000 -P 16 -q".split()
    quiet = subprocess.DEVNULL
    clients = [
        subprocess.Popen(["redis-benchmark", "-s", s, *load], stdout=quiet, stderr=quiet)
        for s in sockets
    ]
    for client in clients:
        client.wait()
    for path in sockets:
        measure("redis-cli", "-s", path, "shutdown", "nosave")


def loop(folder: Path, what: str, pairs: int, threads: int) -> Command:
    return built(folder, "heap_loops.c"), what, pairs, threads


def costs(title: str, runs: dict[Kind, list[Unprofiled]], target: float) -> Iterator[Figure]:
    yield Figure(f"{title} under {Heap.name}", cpu(runs[Heap]) / cpu(runs[Unprofiled]), "x", target)
    for kind, base in (SparseHeap, Unprofiled), (Prof, Unprofiled), (JemallocProfiler, Jemalloc):
        yield Figure(f"  under {kind.name}", cpu(runs[kind]) / cpu(runs[base]), "x")


@benchmark
def heap_overhead(folder: Path) -> Iterator[Figure]:
    """CPU time against a plain run, with profd's and with CPU sampling at 99 Hz included."""
    kinds = Unprofiled, Prof, Heap, SparseHeap, Jemalloc, JemallocProfiler
    programs = {
        "python3 with PYTHONMALLOC=malloc": (python(6), 1.03),
        "g++": (WORKLOADS["g++"], 1.03),
        "a loop of malloc and free": (loop(folder, "malloc", 60_000_000, 0), 1.15),
        "the loop in 4 threads": (loop(folder, "malloc", 15_000_000, 4), 1.15),
    }
    for title, (command, target) in programs.items():
        yield from costs(title, race(folder, kinds, lambda _: command), target)
    yield from costs("redis", race(folder, kinds, redis_server, load_redis), 1.03)


@benchmark
def heap_peers(folder: Path) -> Iterator[Figure]:
    """CPU time against a plain run, for the profilers that trace every call, on short runs."""
    kinds = Unprofiled, Heap, Heaptrack, GperftoolsHeap
    programs = {
        "python3 with PYTHONMALLOC=malloc": python(1),
        "a loop of malloc and free": loop(folder, "malloc", 3_000_000, 0),
    }
    for title, command in programs.items():
        runs = race(folder, kinds, lambda _: command, rounds=2)
        for kind in kinds[1:]:
            yield Figure(f"{title} under {kind.name}", cpu(runs[kind]) / cpu(runs[Unprofiled]), "x")


def obey(folder: Path, *orders: str) -> Command:
    program = built(folder, "../programs/memory/heap.c")
    return "sh", "-c", f"echo {' '.join(orders)} | {program} obey"


@benchmark
def heap_footprint(folder: Path) -> Iterator[Figure]:
    """Memory that following a heap takes, and what a steady one adds to a store."""
    script = (
        "heap = [{'key': str(i) * 20} for i in range(800_000)];"
        "print(open('/proc/self/statm').read().split()[1])"
    )
    runs = race(folder, (Prof, Heap), lambda _: (python(0)[0], "-c", script), rounds=2)
    pages = {kind: Series(int(run.output()) for run in runs[kind]) for kind in runs}
    added = (pages[Heap] / pages[Prof] - 1) * 100
    yield Figure("resident memory added to python3 with 300 MiB", added, "%", at_most=1)

    seconds = 5
    for sites in 10, 200:
        sizes = []
        for burnt in 1, 1 + seconds:
            command = obey(folder, f"spread {sites}", f"burn {burnt * 1000}")
            start = time.monotonic()
            runs = race(folder, (Prof, Heap), lambda _: command, rounds=1)
            assert report("--metric", "live", runs[Heap][0].profile)["bytes"] >= sites * MIB / 2
            sizes.append((runs[Heap][0].size() - runs[Prof][0].size(), time.monotonic() - start))
        rate = (sizes[1][0] - sizes[0][0]) / (sizes[1][1] - sizes[0][1])
        yield Figure(f"a steady heap of {sites} stacks adds", rate, "B/s", at_most=1024)


@benchmark
def lock_overhead(folder: Path) -> Iterator[Figure]:
    """CPU time added to a lock and unlock that nobody contends."""
    for title, threads in ("with one thread", 0), ("with more", 1):
        runs = race(
            folder, (Unprofiled, Locks), lambda _: loop(folder, "lock", 40_000_000, threads)
        )
        each = {kind: Series(float(run.output()) for run in runs[kind]) for kind in runs}
        what = f"{title}, added to {each[Unprofiled].median:.1f} ns"
        yield Figure(what, each[Locks] - each[Unprofiled], "ns", at_most=3)
