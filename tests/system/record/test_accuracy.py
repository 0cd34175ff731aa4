"""What prof record reports, against the clocks of the programs that it records.

Time in the kernel is sampled by ticks, so a function can be off by a few of them however long it
runs. The programs run long enough for that to be well inside each bound.
"""

import signal

import pytest
from harness import PROF, folded, record, report, run, seconds_in
from privileges import needs_perf

STAGES = ("simulate", "render", "save")


def measure(profile, *command, **options):
    """The seconds that the program printed for each name, and our report."""
    lines = record(profile, *command, **options).stdout.splitlines()
    return {line.split()[0]: float(line.split()[1]) for line in lines}, report(profile)


def assert_agreement(truth, summary):
    total = sum(truth.values())
    assert summary["seconds"] == pytest.approx(total, rel=0.03)
    for stage in STAGES:
        share = seconds_in(summary, stage) / summary["seconds"]
        assert share == pytest.approx(truth[stage] / total, abs=0.015), stage
    assert summary["lost_samples"] == summary["damaged_blocks"] == 0
    assert summary["complete_stacks"] >= 0.995 * summary["samples"]


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-O3"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_shares_match_the_programs_clock(tmp_path, program, compiler, level):
    split = program("split.c", level, "-fomit-frame-pointer", compiler=compiler)
    truth, summary = measure(tmp_path / "profile", split)
    assert_agreement(truth, summary)
    assert seconds_in(summary, "main") >= 0.99 * summary["seconds"]


@needs_perf
def test_shares_hold_across_threads(tmp_path, program):
    assert_agreement(*measure(tmp_path / "profile", program("split.c"), 2, "threads"))


@needs_perf
def test_shares_hold_across_a_tree_of_processes(tmp_path, program):
    truth, summary = measure(tmp_path / "profile", program("split.c"), 2, "processes")
    assert_agreement(truth, summary)
    by_process = sorted(process["seconds"] for process in summary["processes"])
    assert by_process == pytest.approx(sorted(truth.values()), abs=0.015 * summary["seconds"])


@needs_perf
@pytest.mark.parametrize("flags, hertz", [((), 999), (("-F", "4kHz"), 4000)])
def test_the_rate_is_not_bound_to_the_kernels_tick(tmp_path, program, flags, hertz):
    truth, summary = measure(tmp_path / "profile", program("split.c"), 1.5, flags=flags)
    assert 0.951 * hertz <= summary["samples"] / sum(truth.values()) <= 1.05 * hertz


def test_recursion_counts_once_in_a_total(tmp_path, program):
    truth, summary = measure(tmp_path / "profile", program("recursion.c"))
    for name in "ping", "pong":
        assert seconds_in(summary, name) == pytest.approx(truth["ping"], rel=0.03)
    assert seconds_in(summary, "main") == pytest.approx(sum(truth.values()), rel=0.03)
    deepest = max(folded(tmp_path / "profile"), key=len)
    assert deepest[deepest.index("main") + 1 :][:600] == ("ping", "pong") * 300


def test_time_in_system_calls_is_charged_to_their_caller(tmp_path, program):
    truth, summary = measure(tmp_path / "profile", program("system_time.c"))
    for name, seconds in truth.items():
        assert seconds_in(summary, name) == pytest.approx(seconds, rel=0.05), name
    assert summary["seconds"] == pytest.approx(sum(truth.values()), rel=0.03)


ENDINGS = {
    "kill": 128 + signal.SIGKILL,
    "segv": 128 + signal.SIGSEGV,
    "abort": 128 + signal.SIGABRT,
    "_exit": 7,
    "exec": 8,
}


@needs_perf
@pytest.mark.parametrize("way", ENDINGS)
def test_a_sudden_end_keeps_the_samples_and_the_status(tmp_path, program, way):
    profile = tmp_path / "profile"
    done = record(profile, program("last_words.c"), way, status=ENDINGS[way])
    spent = sum(map(float, done.stdout.split()))
    summary = report(profile)
    assert 0.97 * spent <= seconds_in(summary, "work") <= 1.03 * spent
    run(PROF, "check", profile)
