"""What names in a recording cost, and what they save a report, beside perf."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from framework import HERE, PROF, Figure, Series, Unavailable, benchmark, interleave, measure

ROUNDS = 5
PYTHON = ("/usr/bin/python3", HERE / "workloads" / "python.py")
CLANG = ("clang++", "-O2", "-c", "-o", "/dev/null", HERE / "workloads" / "compile.cpp")

# When the command has ended, it says what time it is, so that its own noise stays out.
STAMPED = ("sh", "-c", '"$@" >/dev/null && date +%s.%N', "sh")


def seconds_after_the_command(
    profile: Path, flags: Sequence[str], command: Sequence[object]
) -> float:
    recorder = (PROF, "record", "-q", "-o", profile, *flags, "--", *STAMPED, *command)
    ended, finished = measure(*STAMPED[:2], '"$@" && date +%s.%N', "sh", *recorder).output.split()
    return float(finished) - float(ended)


def added_bytes(profile: Path) -> int:
    """Names are the only packed blocks of stream 0."""
    data, at, size = profile.read_bytes(), 0, 0
    while at < len(data):
        length = 40 + int.from_bytes(data[at + 32 : at + 36], "little")
        size += length if data[at + 5] == 2 and not any(data[at + 8 : at + 16]) else 0
        at += length
    return size


def report_ratio(folder: Path, command: Sequence[object]) -> Series:
    profile, peer = folder / "names.prof", folder / "names.perf"
    measure(PROF, "record", "-q", "-o", profile, "--", *command)
    measure("perf", "record", "-qN", "-F999", "--call-graph=dwarf", "-o", peer, "--", *command)
    runs = interleave(
        3,
        ours=lambda: measure(PROF, "report", profile).cpu,
        peer=lambda: measure("perf", "report", "--stdio", "-g", "none", "-i", peer).cpu,
    )
    return runs["ours"] / runs["peer"]


def cost(folder: Path, name: str, command: Sequence[object], at_most: float) -> Iterator[Figure]:
    named, bare = folder / "named.prof", folder / "bare.prof"
    runs = interleave(
        ROUNDS,
        named=lambda: seconds_after_the_command(named, (), command),
        bare=lambda: seconds_after_the_command(bare, ("--no-names",), command),
    )
    yield Figure(f"{name}: time added", (runs["named"] - runs["bare"]) * 1000, "ms", at_most)
    yield Figure(f"{name}: size added", added_bytes(named) / 1024, "KiB", at_most=200)
    yield Figure(f"{name}: report against perf's", report_ratio(folder, command), "x", at_most=0.1)


@benchmark
def recorded_names(folder: Path) -> Iterator[Figure]:
    """The time and size that names add to a recording, and its report beside perf report."""
    for tool in "clang++", "perf":
        if not shutil.which(tool):
            raise Unavailable(f"{tool} is not installed")
    yield from cost(folder, "python3", (*PYTHON, 10), at_most=200)
    yield from cost(folder, "clang", CLANG, at_most=3000)
    brief = report_ratio(folder, (PYTHON[0], "-c", "import json"))
    yield Figure("python3, start-up only: report against perf's", brief, "x", at_most=0.1)
