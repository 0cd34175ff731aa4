"""Stacks are whole and right: by glibc's own unwinder, and by programs whose stacks are known."""

import json
import sys

import pytest
from harness import BUILD, SOURCE, folded, record, report, run
from processor import IS_ARM, STEPPING, skip_unless_it_describes_each_instruction
from privileges import PERF_REFUSAL

LINK_UNWINDER = (f"-I{SOURCE}", BUILD / "tests" / "libunwinder.a")
WORKLOADS = SOURCE / "tests" / "bench" / "workloads"
DEPTH_MAX = 2048
PROTECTION = "-mbranch-protection=pac-ret+leaf" if IS_ARM else "-fcf-protection"
BUILDS = [f"{compiler} -O{level}" for compiler in ("gcc", "clang") for level in range(4)] + [
    "gcc -fno-omit-frame-pointer -fno-pie -no-pie",
    f"gcc -Os {PROTECTION} -fstack-clash-protection",
]


@pytest.mark.parametrize("build", BUILDS)
def test_frames_equal_backtrace_at_every_instruction(program, build):
    compiler, *flags = build.split()
    skip_unless_it_describes_each_instruction(compiler)
    done = run(program("unwind_steps.c", *flags, *LINK_UNWINDER, compiler=compiler), env=STEPPING)
    counts = json.loads(done.stdout)
    assert counts["steps"] > (3000 if IS_ARM else 5000) and counts["deepest"] > 20
    assert (counts["differing"], counts["incomplete"]) == (0, 0), done.stderr


@pytest.mark.parametrize(
    "command",
    [
        (sys.executable, WORKLOADS / "python.py", 4),
        ("sqlite3", ":memory:", f".read {WORKLOADS / 'sqlite.sql'}"),
        ("xz", "--threads=2", "--block-size=1MiB", "-2", "--stdout", sys.executable),
    ],
    ids=["python3", "sqlite3", "xz"],
)
def test_stacks_of_distribution_programs_reach_the_root(folder, command):
    record(folder / "profile", *command, flags=("-F", 4000), text=False)
    summary = report(folder / "profile")
    assert summary["samples"] > (10 if PERF_REFUSAL else 100)
    assert summary["complete_stacks"] >= 0.995 * summary["samples"]


def stacks_through(name, folder, *command):
    record(folder / "profile", *command)
    stacks = [stack for stack in folded(folder / "profile") if name in stack]
    assert stacks
    return stacks


def share_complete(folder):
    summary = report(folder / "profile", "--focus", "^leaf$")
    return summary["complete_stacks"] / summary["samples"]


@pytest.mark.parametrize("depth", [512, DEPTH_MAX - 16])
def test_deep_stack_is_whole(program, folder, depth):
    for stack in stacks_through("leaf", folder, program("unwind_shapes.c"), "recursion", depth):
        assert (stack[0], stack.count("recurse")) == ("_start", depth)
    assert share_complete(folder) == 1


def test_deeper_stack_keeps_its_leaf_end_and_is_marked(program, folder):
    for stack in stacks_through("leaf", folder, program("unwind_shapes.c"), "recursion", 50000):
        assert DEPTH_MAX - 8 < stack.count("recurse") < DEPTH_MAX and "main" not in stack
    assert share_complete(folder) == 0


def test_walk_crosses_nested_signal_frames_and_stacks(program, folder):
    expected = ["_start", "main", "interrupted", "outer_handler", "inner_handler", "leaf"]
    for stack in stacks_through("leaf", folder, program("unwind_shapes.c"), "signals"):
        assert [name for name in stack if name in expected] == expected
    assert share_complete(folder) == 1


def test_time_in_the_vdso_has_its_callers(program, folder):
    stacks_through("read_clock", folder, program("unwind_shapes.c"), "vdso")
    everything = report(folder / "profile")
    under_caller = report(folder / "profile", "--focus", "^read_clock$")

    def in_vdso(summary):
        return sum(row["self_seconds"] for row in summary["functions"] if "vdso" in row["module"])

    assert in_vdso(under_caller) == pytest.approx(in_vdso(everything), abs=0.005)
    assert in_vdso(under_caller) > 0.02
    assert under_caller["complete_stacks"] == under_caller["samples"]


def test_coroutine_is_complete_at_its_own_root(program, folder):
    for stack in stacks_through("leaf", folder, program("unwind_shapes.c"), "coroutine"):
        assert stack[1:6] == ("coroutine", "recurse", "recurse", "recurse", "leaf")
    assert share_complete(folder) == 1


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_frame_pointers_stand_in_for_missing_tables(program, folder, compiler):
    flags = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fno-omit-frame-pointer")
    shapes = program("unwind_shapes.c", *flags, compiler=compiler)
    for stack in stacks_through("leaf", folder, shapes, "recursion", 30):
        assert (stack[0], stack.count("main"), stack.count("recurse")) == ("_start", 1, 30)
