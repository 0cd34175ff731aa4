"""What the Mono agent reports beside CPU time: allocations, JIT time, GC pauses and waiting."""

import pytest
from harness import PROF, folded, record, report, run, seconds_in
from mono_harness import MONO, assembly, needs_agent, own_account, under, with_agent

pytestmark = needs_agent


def by_leaf(stacks, name):
    return sum(weight for stack, weight in stacks.items() if stack[-1] == name)


@pytest.mark.parametrize("recorder", ["agent", "prof record"])
def test_allocations_agree_with_the_collectors_count(recorder, folder):
    profile = folder / "profile"
    if recorder == "agent":
        result = with_agent(f"alloc,output={profile}", assembly("Allocations"))
    else:
        result = record(profile, MONO, assembly("Allocations"), flags=["--alloc"])
    truth = own_account(result)
    stacks = folded("--metric", "alloc", profile)

    assert sum(stacks.values()) == pytest.approx(sum(truth.values()), rel=0.1)
    for method, size in truth.items():
        assert under(stacks, method) == pytest.approx(size, rel=0.1)
    assert by_leaf(stacks, "byte[]") == pytest.approx(truth["Allocations.Buffers()"], rel=0.1)
    assert max(stacks, key=stacks.get)[-2] in ("Allocations.Pairs()", "Allocations.Buffers()")
    assert by_leaf(stacks, "string") == pytest.approx(truth["Allocations.Strings()"], rel=0.1)
    # Each pair is a Small of 24 bytes and a List of 40. This is five standard deviations.
    small = by_leaf(stacks, "Small") / truth["Allocations.Pairs()"]
    assert small == pytest.approx(24 / 64, abs=0.065)
    assert (
        "System.Collections.Generic.List<int>"
        in run(PROF, "report", "--metric", "alloc", profile).stdout
    )


@pytest.fixture(scope="module")
def compiles(tmp_path_factory):
    profile = tmp_path_factory.mktemp("compiles") / "profile"
    return profile, own_account(record(profile, MONO, assembly("Compiles")))


def test_jit_time_goes_to_the_method_that_was_compiled(compiles):
    profile, truth = compiles
    stacks = folded("--metric", "jit", profile)
    ((huge, seconds),) = truth.items()
    assert by_leaf(stacks, huge) / 1e6 == pytest.approx(seconds, rel=0.1)
    assert under(stacks, "Compiles.Compile(string, int)") >= by_leaf(stacks, huge)
    assert huge in run(PROF, "report", "--metric", "jit", profile).stdout


def test_a_static_constructor_is_not_jit_time(compiles):
    assert 0 < by_leaf(folded("--metric", "jit", compiles[0]), "Compiles.Tiny()") < 30_000


def test_a_metric_that_was_not_recorded_says_how_to_record_it(compiles):
    assert "--alloc" in run(PROF, "report", "--metric", "alloc", compiles[0], status=1).stderr


@pytest.fixture(scope="module")
def pauses(tmp_path_factory):
    profile = tmp_path_factory.mktemp("pauses") / "profile"
    return profile, own_account(with_agent(f"output={profile}", assembly("Pauses")))


def test_gc_pauses_agree_with_the_programs_stopwatch(pauses):
    profile, truth = pauses
    ((collect, seconds),) = truth.items()
    stacks = folded("--metric", "gc", "--focus", "Pauses.Collect", profile)
    assert 0.7 * seconds < under(stacks, collect) / 1e6 <= 1.001 * seconds
    assert by_leaf(stacks, "major collection [GC pause]") > 0
    assert by_leaf(stacks, "minor collection [GC pause]") > 0
    assert report("--metric", "gc", "--focus", "Pauses.Collect", profile)["samples"] >= 10


def test_the_collectors_own_thread_is_sampled(pauses):
    assert report("--thread", "SGen worker", pauses[0])["seconds"] > 0.01


@pytest.mark.parametrize("recorder", ["agent", "prof record"])
def test_the_wall_clock_shows_sleeping_and_blocked_threads(recorder, folder):
    profile = folder / "profile"
    if recorder == "agent":
        result = with_agent(f"sample-real=200,output={profile}", assembly("Waits"))
    else:
        result = record(profile, MONO, assembly("Waits"), flags=["--wall"])
    truth = own_account(result)
    summary, off_cpu = report(profile), report("--off-cpu", profile)
    for name, seconds in truth.items():
        assert seconds_in(summary, name) == pytest.approx(seconds, rel=0.1)
    for name in "Waits.Sleep()", "Waits.Block()":
        assert seconds_in(off_cpu, name) == pytest.approx(truth[name], rel=0.1)
        assert truth[name] >= 0.99
