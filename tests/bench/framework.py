"""What a benchmark needs. One is a function in a bench_*.py file that yields its figures:

@benchmark
def startup(folder: Path) -> Iterator[Figure]:
    'What it measures.'
    runs = interleave(21, ours=lambda: measure(...).wall, peer=lambda: measure(...).wall)
    yield Figure("ours against the peer", runs["ours"] / runs["peer"], "x", at_most=0.1)

`folder` is scratch space, which is shared by the benchmarks of one run.
"""

import json
import operator
import os
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
BUILD = Path(os.environ.get("PROF_BUILD", SOURCE / "build")).resolve()
PROF = BUILD / "bin" / "prof"
PROFD = BUILD / "bin" / "profd"
LIBPROF = BUILD / "lib" / "libprof.so"
LINK_LIBPROF = (f"-I{SOURCE}/libprof", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lprof")
WATCHDOG_SECONDS = 600

Variables = Mapping[str, object]
Variant = TypeVar("Variant")
Result = TypeVar("Result")


class Series:
    """One value for each round. Arithmetic pairs the rounds, so slow drift cancels out."""

    def __init__(self, values: Iterable[float]):
        self.values = list(values)

    def _combine(self, how: Callable[[float, float], float], other: "Series | float") -> "Series":
        others = other.values if isinstance(other, Series) else [other] * len(self.values)
        return Series(how(*pair) for pair in zip(self.values, others, strict=True))

    def __add__(self, other: "Series | float") -> "Series":
        return self._combine(operator.add, other)

    def __sub__(self, other: "Series | float") -> "Series":
        return self._combine(operator.sub, other)

    def __mul__(self, other: "Series | float") -> "Series":
        return self._combine(operator.mul, other)

    def __truediv__(self, other: "Series | float") -> "Series":
        return self._combine(operator.truediv, other)

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    @property
    def quartiles(self) -> tuple[float, float]:
        low, _, high = statistics.quantiles(self.values, method="inclusive")
        return low, high


@dataclass(frozen=True)
class Figure:
    """A result. With a target, its median is printed as having met or missed it."""

    what: str
    value: Series | float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None


@dataclass(frozen=True)
class Cost:
    """Seconds that a command took. `cpu` counts every descendant that was waited for."""

    wall: float
    cpu: float
    output: str


class Unavailable(Exception):
    """This machine lacks something that the benchmark needs."""


Benchmark = Callable[[Path], Iterator[Figure]]
BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(function: Benchmark) -> Benchmark:
    BENCHMARKS[function.__name__.replace("_", "-")] = function
    return function


def rotate(
    rounds: int, variants: Sequence[Variant], run: Callable[[Variant], Result]
) -> dict[Variant, list[Result]]:
    """Runs each variant once a round, in an order that turns."""
    results: dict[Variant, list[Result]] = {variant: [] for variant in variants}
    for turn in range(rounds):
        first = turn % len(variants)
        for variant in [*variants[first:], *variants[:first]]:
            results[variant].append(run(variant))
    return results


def interleave(rounds: int, **variants: Callable[[], float]) -> dict[str, Series]:
    """The same, for functions that each give a number."""
    results = rotate(rounds, list(variants), lambda name: variants[name]())
    return {name: Series(values) for name, values in results.items()}


def environment(extra: Variables | None = None) -> dict[str, str]:
    """The caller's, without whatever could point a benchmark at a real daemon or server."""
    unwanted = ("PROF_", "LD_PRELOAD", "DEBUGINFOD_", "XDG_RUNTIME_DIR", "CPUPROFILE")
    kept = [item for item in os.environ.items() if not item[0].startswith(unwanted)]
    return {name: str(value) for name, value in [*kept, *(extra or {}).items()]}


def measure(*command: object, env: Variables | None = None, cwd: Path | None = None) -> Cost:
    """Runs a command, which must succeed."""
    words, variables = [str(word) for word in command], environment(env)
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(
        words,
        env=variables,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=WATCHDOG_SECONDS,
        check=True,
    )
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(wall, cpu, done.stdout.decode(errors="replace"))


def peak_mebibytes(folder: Path, *command: object) -> float:
    """Through GNU time, since a child of ours would start from this interpreter's peak."""
    measure("time", "-f", "%M", "-o", folder / "peak", *command)
    return int((folder / "peak").read_text()) / 1024


def compile_program(folder: Path, source: str, *flags: object) -> Path:
    """Builds a file of this folder, or one named relative to it."""
    output = folder / Path(source).stem
    common = ("-O2", "-g", "-D_GNU_SOURCE", "-pthread", f"-I{SOURCE}", f"-I{SOURCE}/tests/programs")
    measure("gcc", *common, HERE / source, "-o", output, *flags)
    return output


def report(*arguments: object) -> Any:
    return json.loads(measure(PROF, "report", "--json", *arguments).output)
