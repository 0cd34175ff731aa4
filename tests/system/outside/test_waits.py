"""prof record --wall, which reads waiting threads from /proc and wakes none."""

from pathlib import Path

import pytest
from attaching import measured, whole_share
from harness import PROF, folded, report, run, seconds_in, wait_until
from hazard import beside_control
from privileges import needs_perf_for_all, needs_ptrace

KINDS = ["on_mutex", "on_pipe", "on_semaphore", "on_epoll", "on_naps"]


def part_in(summary, name, part):
    rows = (row for row in summary["functions"] if row["name"] == name)
    return sum(row[f"total_{part}_seconds"] for row in rows)


def sleeps_of(pid):
    texts = (path.read_text() for path in sorted(Path(f"/proc/{pid}/task").glob("*/status")))
    return [text.split("\nvoluntary_ctxt_switches:")[1].split()[0] for text in texts]


def test_a_raw_poll_is_seen_whole_and_sleeps_once(place, sleepers):
    truth = measured(place.record("--wall", place.add(sleepers), "poll").stdout)
    assert (truth["result"], truth["switches"]) == (0, 1)
    seen = seconds_in(report(place.profile), "raw_poll")
    assert seen == pytest.approx(truth["raw_poll"], abs=0.03)


def test_waits_that_take_turns_get_their_own_time(place, sleepers):
    truth = measured(place.record("--wall", place.add(sleepers), "alternate").stdout)
    summary = report(place.profile)
    for name, seconds in truth.items():
        assert seconds_in(summary, name) == pytest.approx(seconds, abs=0.1), name


@needs_ptrace
@pytest.mark.parametrize(
    "flags", [("-O2",), ("-O0",), ("-fno-omit-frame-pointer",), ("-static",)], ids=" ".join
)
def test_threads_that_slept_before_we_came_are_seen_to_their_roots(place, program, flags):
    with place.waiting(place.add(program("outside/sleepers.c", *flags)), "kinds") as target:
        # It has said that it is ready, and is on its way to its own wait.
        wait_until(lambda: "(sleeping)" in Path(f"/proc/{target.pid}/status").read_text())
        before = sleeps_of(target.pid)
        place.record("-p", target.pid, "--wall", "--duration", "0.4s")
        changed = [old != new for old, new in zip(before, sleeps_of(target.pid))]
    assert sum(changed) == 1  # the one that naps
    summary = report(place.profile, "--off-cpu")
    assert whole_share(summary) >= 0.99
    for name in [*KINDS, "main"]:
        assert seconds_in(summary, name) == pytest.approx(0.39, abs=0.05), name
    roots = {stack[0] for stack in folded(place.profile, "--off-cpu")}
    assert all(root in ("_start", "thread_start") or "clone" in root for root in roots), roots


@needs_ptrace
def test_a_thousand_sleepers_are_all_seen(place, sleepers):
    with place.waiting(place.add(sleepers), "crowd", 1000) as target:
        place.record("-p", target.pid, "--wall", "--duration", "1.5s")
    summary = report(place.profile)
    assert len(summary["threads"]) == 1001
    assert summary["seconds"] == pytest.approx(1001 * 1.5, rel=0.02)
    assert whole_share(summary) >= 0.99


@needs_perf_for_all
@pytest.mark.parametrize("sampler", ["auto", "outside"])
def test_waiting_for_a_cpu_is_told_apart_from_sleeping(place, sleepers, sampler):
    done = place.record("--wall", "--sampler", sampler, place.add(sleepers), "compete")
    summary = report(place.profile)
    queued = measured(done.stdout)["queued"]
    assert part_in(summary, "competitor", "runnable") == pytest.approx(queued, rel=0.2)
    assert part_in(summary, "competitor", "off_cpu") == pytest.approx(queued, rel=0.2)
    assert part_in(summary, "main", "off_cpu") - part_in(summary, "main", "runnable") > 0.5
    assert len(summary["processes"]) == 1
    text = run(PROF, "report", place.profile).stdout
    assert "waiting for a CPU" in text and "Runnable" in text


def test_a_wait_keeps_its_threads_labels(place, sleepers):
    truth = measured(place.record("--wall", place.add(sleepers), "labelled").stdout)
    for label, seconds in truth.items():
        seen = report(place.profile, "--label", label)["seconds"]
        assert seen == pytest.approx(seconds, abs=0.04), label


@pytest.mark.parametrize(
    "source, scenario",
    [
        ("waits.c", "wait_in_every_call"),
        ("waits.c", "be_interrupted"),
        ("interruptions.c", "one_alarm_each"),
        ("interruptions.c", "bad_pointers"),
        ("interruptions.c", "cancel_waiters"),
    ],
)
def test_a_wait_ends_as_it_does_with_no_profiler(folder, program, source, scenario):
    command = (program(f"hazards/{source}"), scenario)
    assert beside_control(folder, *command, clock="wall", daemon=True).summary["off_cpu_seconds"]


def test_calls_that_no_wrapper_reaches_are_not_interrupted(place, sleepers):
    truth = measured(place.record("--wall", "-F", 10000, place.add(sleepers), "unwrapped").stdout)
    assert truth == {"interrupted": 0, "mask_bits": 0}


@needs_ptrace
def test_waits_need_no_perf_events(place, program, sleepers):
    refusing = (place.add(program("under_filter.c")), "kill", place.prof, "record")
    with place.waiting(place.add(sleepers), "kinds") as target:
        flags = ("-o", place.profile, "-p", target.pid, "--wall", "--duration", "0.3s")
        done = run(*refusing, *flags, **place.options)
    assert "only the waits of sleepers" in done.stderr and "seccomp" in done.stderr
    assert seconds_in(report(place.profile), "on_mutex") == pytest.approx(0.3, abs=0.03)


def test_a_process_that_may_not_be_read_still_has_its_time(place, sleepers):
    script = f"sleep 0.8 | {place.add(sleepers)} hidden"
    done = place.record("--wall", "sh", "-c", script)
    assert "cannot see where sleepers" in done.stderr and "PR_SET_DUMPABLE" in done.stderr
    seen = seconds_in(report(place.profile), "[waiting, stack not readable]")
    assert seen == pytest.approx(0.75, abs=0.3)
