"""Waits for locks and their holders, against the program's own clock."""

import re
from collections import Counter

import pytest
from harness import PROF, folded, record, report, run
from memory import totals

LOCKS = ["--locks"]


@pytest.fixture(scope="module")
def locks(program):
    return program("memory/locks.c")


def meetings_in(done):
    rows = map(str.split, done.stdout.splitlines())
    return [(lock.replace("_at_", " at "), *names, float(time)) for lock, *names, time in rows]


def assert_as_told(profile, meetings):
    assert meetings
    for metric, column in ("holder", 1), ("lock", 2):
        truth = Counter()
        for meeting in meetings:
            truth.update({meeting[0]: meeting[3], meeting[column]: meeting[3]})
        found = totals(metric, profile, field="total_seconds")
        assert {name: found.get(name, 0) for name in truth} == pytest.approx(dict(truth), rel=0.1)


@pytest.fixture(scope="module")
def met(locks, tmp_path_factory):
    profile = tmp_path_factory.mktemp("locks") / "profile"
    return profile, meetings_in(record(profile, locks, flags=LOCKS))


def test_each_wait_goes_to_its_lock_its_waiter_and_its_holder(met):
    assert_as_told(*met)


def test_neither_a_lock_without_waiters_nor_a_condition_appears(met):
    for metric in "lock", "holder":
        assert {stack[-1] for stack in folded("--metric", metric, met[0])} == {m[0] for m in met[1]}
    assert "consume" not in totals("lock", met[0], field="total_seconds")


def test_by_line_a_hold_counts_where_the_lock_was_released(met):
    groups = report("--metric", "holder", "--by", "line", met[0])["groups"]
    lines = {row["detail"] for row in groups if row["self_seconds"] and "locks.c:" in row["name"]}
    assert lines == {meeting[1] for meeting in met[1]}


def test_a_lock_has_its_count_and_longest_wait(met):
    waits = [meeting[3] for meeting in met[1] if meeting[0] == "ledger_lock"]
    summary = report("--metric", "lock", met[0])
    (row,) = [row for row in summary["functions"] if row["name"] == "ledger_lock"]
    assert row["self_waits"] == len(waits) == 3
    assert row["self_longest_seconds"] == pytest.approx(max(waits), rel=0.1)
    text = run(PROF, "report", "--metric", "lock", met[0]).stdout
    assert re.search(r"Waits +Longest", text) and "no samples" not in text


@pytest.mark.parametrize("metric", ["lock", "holder"])
def test_pprof_has_gos_names(metric, met, folder):
    run(PROF, "export", "--metric", metric, "-o", folder / "locks.pb.gz", met[0])
    assert (
        "contentions/count delay/nanoseconds"
        in run("go", "tool", "pprof", "-raw", folder / "locks.pb.gz").stdout
    )
    top = run("go", "tool", "pprof", "-sample_index=contentions", "-top", folder / "locks.pb.gz")
    assert f"of {len(met[1])} total" in top.stdout


def test_a_storm_of_short_waits_is_thinned_without_bias(locks, folder):
    assert_as_told(
        folder / "profile", meetings_in(record(folder / "profile", locks, "storm", flags=LOCKS))
    )


def test_a_holder_in_another_process_is_said_to_be_unseen(locks, folder):
    ((*_, seconds),) = meetings_in(record(folder / "profile", locks, "shared", flags=LOCKS))
    waits = totals("lock", folder / "profile", field="total_seconds")
    holders = report("--metric", "holder", folder / "profile")
    assert [waits["wait_for_child"], holders["seconds"]] == pytest.approx([seconds] * 2, rel=0.1)
    assert any("only the lock is known" in note for note in holders["notes"])


def test_every_kind_of_lock_and_cancellation_behave_as_without_us(locks, folder):
    control = run(locks, "kinds").stdout
    assert len(control.splitlines()) > 30 and control.endswith("= 101\n")
    assert record(folder / "profile", locks, "kinds", flags=LOCKS).stdout == control
    assert {stack[-1] for stack in folded("--metric", "lock", folder / "profile")} <= {
        "ledger_lock"
    }


def test_cpps_locks_are_charged_to_their_users(program, folder):
    done = record(folder / "profile", program("memory/guards.cpp"), flags=LOCKS)
    assert_as_told(folder / "profile", meetings_in(done))
    callers = {stack[-2] for stack in folded("--metric", "holder", folder / "profile")}
    assert callers == {"hold", "write_all"}
