"""A report's seconds and its uncovered seconds add up to the CPU time that the kernel counted."""

import errno
import json

import pytest
from harness import PROF, folded, report, run, seconds_in
from synthetic import ALLOC, NO_RULE, OFF_CPU, START, Process, encode, record, run_record, write

PERF_REFUSED, PERF_FILTERED, PERF_SIGNAL, NO_TIMER, NO_MEMORY, NO_MEMFD, SECCOMP = range(7)
STARTUP = "[exec and loader]"


@pytest.fixture
def saved(tmp_path):
    return lambda *parts: write(tmp_path / "profile", *parts)


def said(*arguments):
    done = run(PROF, "report", *arguments, env={"COLUMNS": ""})
    return done.stdout + done.stderr


def uncovered(*arguments):
    return report(*arguments)["losses"]["uncovered_seconds"]


def test_errors_of_short_processes_cancel(saved):
    over = Process(pid=1).sample("a", 500).balance(cpu=400, charged=500)
    under = Process(pid=2).sample("b", 500).balance(cpu=610, charged=500)
    path = saved(over, under)
    assert [uncovered(path), uncovered(path, "--pid=1"), uncovered(path, "--pid=2")] == [
        0.01,
        0,
        0.11,
    ]
    assert "none lost" in said(path)
    assert "saw 500 ms of 610 ms" in said(path, "--pid=2")
    assert "none lost" not in said(path, "--pid=2")


def test_a_filter_on_stacks_leaves_the_gap_as_it_is(saved):
    path = saved(Process().sample("a", 100).sample("b", 400).balance(cpu=1000, charged=500))
    assert "saw 500 ms of 1.00 s" in said(path, "--focus=a")


def test_a_window_has_only_its_own_gap(saved):
    process = Process().sample("a", 999).balance(cpu=3000, charged=1004, startup=5)
    path = saved(process.sample("a", 1001).balance(cpu=4101, charged=2005, startup=5))
    assert uncovered(path, "--since", f"@{START // 10**6 + 1}") == 0.1
    assert report(path, "--since", f"@{START // 10**6 + 1}")["seconds"] == 1


def test_start_up_is_a_row_of_its_process_and_no_sample(saved):
    busy = Process("busy", 1).sample("main", 200, thread=("busy", 1)).balance(230, 230, startup=30)
    brief = Process("brief", 2).add(record(4, 0, encode("version") + encode("2")))
    path = saved(busy, brief.balance(70, 70, startup=70))
    summary = report(path)
    assert (summary["seconds"], summary["samples"], summary["rate"]) == (0.3, 200, 1000)
    assert seconds_in(summary, STARTUP, "self") == summary["startup_seconds"] == 0.1
    assert {row["name"]: row["seconds"] for row in summary["threads"]} == {
        "busy": 0.23,
        "brief": 0.07,
    }
    assert folded(path) == {("main",): 200_000, (STARTUP,): 100_000}
    assert folded(path, "--label=version=2") == folded(path, "--pid=2") == {(STARTUP,): 70_000}
    assert report(path, path)["seconds"] == 0.3
    assert STARTUP in said(path) and STARTUP in said(path, "--tree")


def test_time_that_no_process_reported_is_uncovered_once(saved):
    process = Process().sample("a", 300).balance(300, 300)
    path = saved(run_record(ended=False), process, run_record(cpu=1000, accounted=300))
    assert uncovered(path) == uncovered(path, path) == 0.7
    assert uncovered(path, "--service=app") == 0
    assert "saw 300 ms of 1.00 s" in said(path)


def test_a_recording_cut_between_blocks_passes_no_limit(saved, tmp_path):
    parts = (run_record(ended=False), Process().sample("a", 300))
    whole, cut = write(tmp_path / "whole", *parts, run_record(300, 300)), saved(*parts)
    assert "unfinished" in said(cut) and "none lost" in said(whole)
    assert "cut short" in run(PROF, "diff", "--fail-above=5", whole, cut, status=1).stderr
    cut.write_bytes(whole.read_bytes()[:-5])
    assert "cut short" in run(PROF, "diff", "--fail-above=5", whole, cut, status=1).stderr


@pytest.mark.parametrize("before, after", [(100, 0), (0, 100), (50, 50), (0, 0)])
def test_samples_that_profd_could_not_store_are_lost_once(saved, before, after):
    path = saved(Process().sample("a", before).unstored(40).sample("a", after).balance(140, 140))
    for summary in report(path), report(path, path):
        assert summary["lost_samples"] == 40
        assert summary["losses"]["uncovered_seconds"] == 0.04
    assert run(PROF, "check", path, status=1).stdout.count("40 samples") == 2


def test_samples_that_were_sent_again_are_not_lost(saved):
    process = Process().sample("a", 100).unstored(40)
    process.ordinal -= 40
    assert report(saved(process.sample("a", 40)))["lost_samples"] == 0


@pytest.mark.parametrize(
    "kind, error, counters, words",
    [
        (PERF_REFUSED, errno.EACCES, {"without_perf": 1}, "perf_event_paranoid"),
        (
            PERF_REFUSED,
            errno.EMFILE,
            {"without_perf": 1},
            "Too many open files). Raise 'ulimit -n'",
        ),
        (PERF_FILTERED, 0, {"without_perf": 1}, "PROF_PERF=always"),
        (PERF_SIGNAL, 0, {"without_perf": 1}, "real-time signal"),
        (NO_TIMER, errno.EAGAIN, {"without_clock": 1}, "ulimit -i"),
        (NO_MEMORY, errno.ENOMEM, {"no_ring": 5}, "mmap: Cannot allocate memory"),
        (NO_MEMFD, errno.EPERM, {}, "memfd_create: Operation not permitted"),
        (SECCOMP, 0, {}, "app and 1 other process only until it installed a seccomp filter"),
    ],
)
def test_one_cause_has_one_note(saved, kind, error, counters, words):
    processes = (Process(pid=pid).sample("a", 200) for pid in (1, 2))
    path = saved(*(each.obstacle(kind, error).tally(**counters) for each in processes))
    (note,) = report(path)["notes"]
    assert words in note
    assert ("none lost" in said(path)) == (kind not in (NO_TIMER, NO_MEMORY, SECCOMP))


def test_only_a_compiled_program_is_told_of_a_compiler_flag(saved):
    process = Process().sample([("interpret", "libjvm.so", "", 0)], 100)
    notes = " ".join(report(saved(process.sample([0x1234], 100, flags=NO_RULE)))["notes"])
    assert "-XX:+PreserveFramePointer" in notes and "unwind-tables" not in notes


def test_check_counts_events_apart_from_samples(saved):
    path = saved(Process().sample("a", 30).sample("a", 70, metric=ALLOC))
    checked = json.loads(run(PROF, "check", "--json", path).stdout)
    assert (checked["samples"], checked["events"]) == (report(path)["samples"], 70)


def test_an_idle_service_on_the_wall_clock_does_not_lead(saved):
    idle = Process("redis", 1, wall=True).sample("epoll_wait", 900, flags=OFF_CPU).sample("get", 10)
    path = saved(idle, Process("api", 2).sample("parse", 300))

    def services(*options):
        return {
            row["name"]: row["self_seconds"]
            for row in report(path, "--by=service", *options)["groups"]
        }

    assert services() == {"api": 0.3, "redis": 0.01}
    assert services("--thread=main") == services() and "waited for 900 ms" in said(path)
    assert services("--wall") == {"api": 0.3, "redis": 0.91}
    assert services("--service=redis") == {"redis": 0.91}
    assert services("--off-cpu") == {"redis": 0.9}


@pytest.mark.parametrize(
    "pattern",
    [r"(|)(\1\1)*", "(" * 50000, "((a{999}){999}){999}", "a" + "+" * 40],
    ids=["back-reference", "nesting", "counts", "plus"],
)
def test_a_pattern_that_would_crash_is_refused(saved, pattern):
    path = saved(Process().sample("a", 10))
    assert "refused" in run(PROF, "report", "--focus", pattern, path, status=2).stderr
