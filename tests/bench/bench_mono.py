"""The Mono agent beside Mono's own sampler, `log:sample`, while mcs compiles a large file."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from framework import (
    BUILD,
    PROF,
    SOURCE,
    Cost,
    Figure,
    Series,
    Unavailable,
    benchmark,
    interleave,
    measure,
    report,
)

MCS = "/usr/lib/mono/4.5/mcs.exe"
LARGE = 1000  # classes, of 25 lines each
RATE = 250  # the most that log:sample achieves where the kernel ticks at 250 Hz
OURS = f"--profile=stat:sample={RATE},output=ours.prof"
PEER = f"--profile=log:sample={RATE},output=peer.mlpd"


def mono(folder: Path, *arguments: object) -> Cost:
    """Always off the network, since the log profiler listens on every interface."""
    if not (BUILD / "lib" / "libmono-profiler-stat.so").exists():
        raise Unavailable("the agent was not built: it needs the package libmono-2.0-dev")
    variables = {"LD_LIBRARY_PATH": BUILD / "lib"}
    return measure("unshare", "-r", "-n", "mono", *arguments, env=variables, cwd=folder)


def remove_outputs(folder: Path) -> None:
    for output in "ours.prof", "peer.mlpd":
        (folder / output).unlink(missing_ok=True)


def total(pattern: str, text: str) -> int:
    return sum(int(number) for number in re.findall(pattern, text))


def compilation(folder: Path, classes: int = LARGE) -> tuple[str, ...]:
    generator = SOURCE / "tests" / "programs" / "mono" / "large_source.py"
    source = measure(sys.executable, generator, classes).output
    (folder / "large.cs").write_text(source)
    return MCS, "-target:library", "large.cs"


@benchmark
def mono_startup(folder: Path) -> Iterator[Figure]:
    """Time added to the start and exit of `mcs --version`."""

    def milliseconds(*profiler: str) -> float:
        remove_outputs(folder)
        return 1000 * mono(folder, *profiler, MCS, "--version").wall

    runs = interleave(
        11, plain=milliseconds, ours=lambda: milliseconds(OURS), peer=lambda: milliseconds(PEER)
    )
    ours, peer = runs["ours"] - runs["plain"], runs["peer"] - runs["plain"]
    yield Figure("added by the agent", ours, "ms")
    yield Figure("added by log:sample", peer, "ms")
    yield Figure("the agent against log:sample", ours / peer, "x", at_most=1 / 20)


@benchmark
def mono_overhead(folder: Path) -> Iterator[Figure]:
    """CPU time of mcs when it is sampled at the same rate, against an unprofiled run."""
    mcs = compilation(folder)

    def seconds(*profiler: str) -> float:
        remove_outputs(folder)
        return mono(folder, *profiler, *mcs).cpu

    runs = interleave(11, plain=seconds, ours=lambda: seconds(OURS), peer=lambda: seconds(PEER))
    yield Figure("with the agent", runs["ours"] / runs["plain"], "x")
    yield Figure("with log:sample", runs["peer"] / runs["plain"], "x")
    yield Figure("the agent against log:sample", runs["ours"] / runs["peer"], "x", at_most=1)


@benchmark
def mono_size(folder: Path) -> Iterator[Figure]:
    """Bytes a sample of mcs, with names. log:sample's hits on idle threads count as samples."""
    mcs = compilation(folder)
    remove_outputs(folder)
    mono(folder, PEER, *mcs)
    hits = measure("mprof-report", "--reports=sample", folder / "peer.mlpd").output
    peer = (folder / "peer.mlpd").stat().st_size / total(r"anaged hits: +(\d+)", hits)

    def bytes_a_sample(profile: Path) -> float:
        return profile.stat().st_size / int(report(profile)["samples"])

    mono(folder, OURS, *mcs)
    measure(PROF, "record", "-F", RATE, "-o", "packed.prof", "--", "mono", *mcs, cwd=folder)
    packed = bytes_a_sample(folder / "packed.prof")
    yield Figure("log:sample", peer, "B")
    alone = bytes_a_sample(folder / "ours.prof")
    yield Figure("the agent with no daemon", alone, "B")
    yield Figure("with no daemon against log:sample", alone / peer, "x", at_most=1 / 2)
    yield Figure("the agent through profd", packed, "B")
    yield Figure("through profd against log:sample", packed / peer, "x", at_most=1 / 3)
    files = (folder / "packed.prof").stat().st_size / (folder / "peer.mlpd").stat().st_size
    yield Figure("the same for the whole file, so idle hits do not count", files, "x")


def naming_cost(folder: Path, classes: int) -> tuple[Series, Series]:
    """Microseconds for each method, and percent of the run."""
    command = ("mono", "--stats", *compilation(folder, classes))
    costs, shares = [], []
    for _ in range(5):
        stats = measure(PROF, "record", "-F", 4000, "--", *command, cwd=folder).output
        summary = report(folder / "prof.data")
        seconds = sum(
            row["total_seconds"]
            for row in summary["functions"]
            if row["module"].startswith("libmono-profiler-stat") and row["name"].startswith("on_")
        )
        if not seconds:
            raise Unavailable("the agent's callbacks have no symbols: was it stripped?")
        costs.append(1e6 * seconds / total(r"(?:Compiled methods|from AOT) +: (\d+)", stats))
        shares.append(100 * seconds / summary["seconds"])
    return Series(costs), Series(shares)


@benchmark
def mono_naming(folder: Path) -> Iterator[Figure]:
    """Time that mcs spends in the agent's callbacks, by its own profile."""
    cost, share = naming_cost(folder, LARGE)
    yield Figure("for each method that is compiled or loaded", cost, "µs")
    yield Figure("of a run on a large file", share, "%", at_most=3)
    yield Figure("of a run on a tiny file, which is all start-up", naming_cost(folder, 1)[1], "%")
