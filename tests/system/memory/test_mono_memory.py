"""Mono's live heap, monitors and exceptions."""

from collections import Counter

import pytest
from harness import folded, record, report, run
from memory import totals
from mono_harness import MONO, assembly, needs_agent, own_account, under, with_agent

pytestmark = needs_agent


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_a_leak_through_an_event_is_live_and_garbage_is_not(ending, folder):
    arguments = (MONO, assembly("Leaks"), *["kill"] * (ending == "kill"))
    truth = own_account(record(folder / "profile", *arguments, flags=["--alloc"], status=None))
    assert truth["live"] > 120e6 and truth["finalized"] == 5000
    stacks = folded("--metric", "live", folder / "profile")
    assert sum(stacks.values()) == pytest.approx(truth["live"], rel=0.1)
    assert under(stacks, "Leaks.Subscribe()") == pytest.approx(truth["live"], rel=0.1)
    assert max(stacks, key=stacks.get)[-1] == "long[]"
    # The last piece of garbage is still in its variable.
    assert under(stacks, "Leaks.Discard()") <= 128 << 10
    assert not under(stacks, "Leaks.Abandon()") and not under(stacks, "Leaks.Cache()")
    assert totals("live", folder / "profile", field="self_objects")["long[]"] == pytest.approx(
        30000, rel=0.1
    )
    assert totals("peak", folder / "profile")["Leaks.Cache()"] == pytest.approx(120e6, rel=0.1)


def test_following_objects_changes_no_collection(folder):
    control = own_account(run(MONO, assembly("Weak")))
    assert control["cleared"] == 20000 and control["collections"] > 10
    assert own_account(with_agent(f"alloc=1K,output={folder}/profile", assembly("Weak"))) == control


@pytest.mark.parametrize("recorder", ["agent", "prof record"])
def test_monitors_are_named_by_class_and_agree_with_the_programs_clock(recorder, folder):
    profile = folder / "profile"
    if recorder == "agent":
        done = with_agent(f"locks,output={profile}", assembly("Monitors"))
    else:
        done = record(profile, MONO, assembly("Monitors"), flags=["--locks"])
    waits, holds = (totals(m, profile, field="total_seconds") for m in ("lock", "holder"))
    assert len(done.stdout.splitlines()) == 2 and "Quiet" not in waits
    for lock, holder, waiter, seconds in map(str.split, done.stdout.splitlines()):
        found = [waits[lock], waits[waiter], holds[lock]]
        found += [holds[holder]] if recorder == "prof record" else []
        assert found == pytest.approx([float(seconds)] * len(found), rel=0.1)


def thrown(count, profile):
    record(profile, MONO, assembly("Throws"), count)
    found = Counter()
    for stack, times in folded("--metric", "exception", profile).items():
        if stack[-2].startswith("Throws."):  # the class library throws a few of its own
            found[stack[-2:]] += times
    return found


def test_each_exception_is_counted_by_class_and_thrower(folder):
    assert thrown(300, folder / "profile") == {
        ("Throws.Parse()", "System.FormatException"): 300,
        ("Throws.Open()", "System.TimeoutException"): 100,
        ("Throws.Measure()", "System.NullReferenceException"): 7,
    }
    assert (
        totals("exception", folder / "profile", field="self_count")["System.FormatException"] == 300
    )


def test_a_storm_of_exceptions_is_thinned_without_bias(folder):
    found = thrown(90000, folder / "profile")
    assert found["Throws.Parse()", "System.FormatException"] == pytest.approx(90000, rel=0.05)
    assert found["Throws.Open()", "System.TimeoutException"] == pytest.approx(30000, rel=0.1)
    summary = report("--metric", "exception", folder / "profile")
    assert summary["samples"] < summary["count"]
