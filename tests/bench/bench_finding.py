"""Finding a spike in a full store, passing it on, and telling a slowdown from a busy machine."""

import itertools
import json
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from framework import PROF, Figure, Unavailable, benchmark, compile_program, environment
from framework import interleave, measure, peak_mebibytes
from full_store import DEFAULT_SIZE, SPIKE_SERVICE, full_store

RUNS = 12
SOURCE = "#include <regex>\nbool matches(const char *s) { return regex_match(s, std::regex(s)); }\n"


@benchmark
def by_time(folder: Path) -> Iterator[Figure]:
    """`prof report --by time` on a store of the default size, and a slice of its spike."""
    store, tenth = full_store(folder), full_store(folder, DEFAULT_SIZE // 10)
    command = (PROF, "report", "--by", "time")
    first, *others = json.loads(measure(*command, "--json", store.path).output)["unusual"]
    found = [datetime.fromisoformat(first[end]).timestamp() for end in ("start", "end")]
    assert [first["service"], *found] == [SPIKE_SERVICE, store.spike_start, store.spike_end]
    yield Figure("samples", store.samples)
    yield Figure("false alarms", len(others), at_most=0)

    runs = interleave(
        3,
        ours=lambda: measure(*command, store.path).cpu,
        read=lambda: measure(PROF, "check", store.path).cpu,
    )
    yield Figure("CPU time", runs["ours"], "s", at_most=10)
    yield Figure("against prof check, which only reads", runs["ours"] / runs["read"], "x")
    peaks = [peak_mebibytes(folder, *command, each.path) for each in (tenth, store)]
    yield Figure("memory", peaks[1], "MiB", at_most=256)
    yield Figure("ten times the samples: memory", peaks[1] / peaks[0], "x", at_most=1.25)

    piece = folder / "spike.prof"
    window = (f"--since=@{store.spike_start}", f"--until=@{store.spike_end}")
    cost = measure(PROF, "export", "-o", piece, "--service", SPIKE_SERVICE, *window, store.path)
    yield Figure("a slice of the spike's five minutes", piece.stat().st_size / 2**20, "MiB")
    yield Figure("writing it", cost.cpu, "s")


def failures(old: Sequence[Path], new: Sequence[Path], *options: str) -> list[str]:
    command = [
        PROF,
        "diff",
        "--json",
        "--no-inlines",
        "--fail-above=5",
        *options,
        *old,
        "--vs",
        *new,
    ]
    done = subprocess.run([*map(str, command)], env=environment(), capture_output=True, check=False)
    return list(json.loads(done.stdout)["failures"])


@benchmark
def diff_verdicts(folder: Path) -> Iterator[Figure]:
    """`prof diff --fail-above 5` on runs of clang++ that share the machine with one another."""
    if not shutil.which("clang++"):
        raise Unavailable("it needs the package clang")
    (folder / "regex.cpp").write_text(SOURCE)
    slowdown = compile_program(folder, "slowdown.c", "-shared", "-fPIC")

    def start(profile: Path, preload: object) -> subprocess.Popen[bytes]:
        compiler = ("clang++", "-O1", "-c", folder / "regex.cpp", "-o", profile.with_suffix(".o"))
        command = [PROF, "record", "-q", "-o", profile, "--", *compiler]
        return subprocess.Popen([*map(str, command)], env=environment({"LD_PRELOAD": preload}))

    same = [folder / f"same-{number}.prof" for number in range(RUNS)]
    slower = [folder / f"slower-{number}.prof" for number in range(RUNS // 2)]
    waiting = [(path, "") for path in same] + [(path, slowdown) for path in slower]
    for at_once in itertools.cycle((1, 3, 2)):
        batch, waiting = waiting[:at_once], waiting[at_once:]
        if not batch:
            break
        assert not any([run.wait() for run in [start(*each) for each in batch]])

    for count in 1, 3:
        sides = [(same + same)[first : first + count] for first in range(RUNS)]
        pairs = [(a, b) for a in sides for b in sides if not set(a) & set(b)][::2][:50]
        passed = sum(not failures(old, new) for old, new in pairs)
        yield Figure(
            f"{count} a side: equal pairs that pass", 100 * passed / len(pairs), "%", at_least=98
        )
        strict = sum(not failures(old, new, "--same-speed") for old, new in pairs)
        yield Figure("the same with no allowance for the machine", 100 * strict / len(pairs), "%")
        planted = [(slower + slower)[first % len(slower) :][:count] for first in range(RUNS)]
        caught = sum(failures(old, new) == ["added_work"] for old, new in zip(sides, planted))
        yield Figure(
            f"{count} a side: 10% in one function is named", 100 * caught / RUNS, "%", at_least=100
        )
