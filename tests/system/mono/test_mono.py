"""The Mono agent: whose time it reports, under which names, and with which stacks."""

import re
import signal
import sys

import pytest
from harness import PROF, folded, record, report, run, seconds_in
from mono_harness import (
    MCS,
    MONO,
    SOURCES,
    assembly,
    mono_flags,
    needs_agent,
    own_account,
    under,
    with_agent,
)
from privileges import needs_perf
from service import profd

pytestmark = needs_agent


def to_a_file(profile, *arguments, **keywords):
    return with_agent(f"output={profile}", *arguments, **keywords)


def to_a_daemon(profile, *arguments, **keywords):
    with profd(profile.parent) as daemon:
        result = with_agent(f"socket={daemon.socket},sample=999", *arguments, **keywords)
        daemon.stop()
    daemon.store.rename(profile)
    return result


def under_prof_record(profile, *arguments, **keywords):
    return record(profile, MONO, *arguments, **keywords)


ways_to_record = pytest.mark.parametrize("way", [to_a_file, to_a_daemon, under_prof_record])


@ways_to_record
def test_shares_are_true_beside_sleeping_threads(way, folder):
    truth = own_account(way(folder / "profile", assembly("Shares")))
    summary = report(folder / "profile")
    for name, seconds in truth.items():
        share = seconds_in(summary, name) / sum(seconds_in(summary, each) for each in truth)
        assert share == pytest.approx(seconds / sum(truth.values()), abs=0.03)
    assert seconds_in(summary, "Shares.Main()") == pytest.approx(sum(truth.values()), rel=0.1)
    assert seconds_in(summary, "Shares.Sleep()") < 0.03 * summary["seconds"]
    assert seconds_in(summary, "Common.Burn(double)", "self") > 0.9 * sum(truth.values())


def test_managed_and_native_frames_are_whole_and_in_order(folder):
    under_prof_record(folder / "profile", assembly("Mixed"), flags=("-F", 4000))
    stacks = {";".join(stack): weight for stack, weight in folded(folder / "profile").items()}
    sorting = r"Mixed\.Sort|Mixed\.Compare|qsort|msort"
    whole = (
        r"_start;.*;mono_main;.*;Mixed\.Main\(\);Mixed\.Sort\([^;]*"
        r";Mixed\.qsort\([^;]*\[managed-to-native\];[^;]*qsort"
    )
    callback = r"[^;]*(;[^;]*(sort|libc)[^;]*)*;Mixed\.Compare\([^;]*\[native-to-managed\]"

    def weigh(pattern, match=re.search):
        return sum(weight for stack, weight in stacks.items() if match(pattern, stack))

    assert weigh(sorting) > 400_000 and weigh(r"\];Mixed\.Compare\(int\*, int\*\)$") > 0
    assert weigh(whole, re.match) >= 0.99 * weigh(sorting)
    assert weigh(whole + callback, re.match) >= 0.99 * weigh(r"Mixed\.Compare")


@needs_perf
def test_stacks_reach_the_root_while_mcs_compiles(folder):
    (folder / "large.cs").write_text(run(sys.executable, SOURCES / "large_source.py", 250).stdout)
    under_prof_record(folder / "profile", MCS, "-t:library", "large.cs", cwd=folder)
    summary = report(folder / "profile")
    assert summary["samples"] > 500
    assert summary["complete_stacks"] >= 0.99 * summary["samples"]
    managed = [row for row in summary["functions"] if row["name"].startswith("Mono.CSharp.")]
    assert len(managed) > 200 and {row["module"] for row in managed} == {"mcs"}
    unnamed = [row for row in summary["functions"] if re.match(r"0x|\[unk|.*\.so\+", row["name"])]
    assert sum(row["self_seconds"] for row in unnamed) < 0.01 * summary["seconds"]


def test_no_caller_is_invented_under_a_fault(folder):
    """Mono enters its handler as if from the faulting method, with another stack pointer."""
    to_a_file(folder / "profile", assembly("Stress"), 0.4, "Faults")
    callers = {
        stack[at - 1] if at else "Stress.Faults.{lambda#} is out of reach"
        for stack in folded(folder / "profile")
        for at, name in enumerate(stack)
        if name in ("Stress.Divide(int)", "Stress.Length(int[])")
    }
    assert callers and all(caller.startswith("Stress.Faults.{lambda#") for caller in callers)


def test_mono_generates_the_same_code(folder):
    def sizes(result):
        return sorted(re.findall(r"Method (.*) emitted at .*\(code length (\d+)\)", result.stdout))

    control = sizes(run(MONO, "-v", assembly("Compiles")))
    assert len(control) > 10
    assert sizes(to_a_file(folder / "profile", "-v", assembly("Compiles"))) == control


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    profile = tmp_path_factory.mktemp("names") / "profile"
    truth = own_account(under_prof_record(profile, "--debug", assembly("Names")))
    return profile, truth


@pytest.mark.parametrize(
    "name",
    [
        "Shop.Basket<T>.Weigh<U>(ref T, U[])",
        "Shop.Basket<long>.Weigh<float>(ref long, float[])",
        "Shop.Names.LargeFrame(int)",
        "Shop.Names.HugeFrame(int)",
        "Shop.Names.Finally()",
        "System.Guid.Parse(string)",
    ],
)
def test_each_kind_of_method_is_named_and_leads_to_main(names, name):
    stacks = {stack: weight for stack, weight in folded(names[0]).items() if name in stack}
    assert under(stacks, "Shop.Names.Main()") == sum(stacks.values()) > 20_000


def test_dynamic_methods_keep_their_own_names_at_reused_addresses(names):
    profile, truth = names
    summary = report(profile)
    code = re.findall(r'address=(0x\w+) .* name="(Made\d)', run(PROF, "dump", profile).stdout)
    assert len(dict(code)) < len({name for _, name in code}) == len(truth) == 6
    for name, seconds in truth.items():
        assert seconds_in(summary, name) == pytest.approx(seconds, rel=0.3)


def test_under_debug_time_goes_to_the_right_lines(names):
    source = (SOURCES / "Names.cs").read_text().splitlines()
    longer = next(number for number, text in enumerate(source, 1) if "the longer line" in text)
    view = ("report", "--by", "line", "--all", "--focus", "OnTwoLines", names[0])
    rows = re.findall(r"([\d.]+)% +[\d.]+ ms +\S*Names\.cs:(\d+) ", run(PROF, *view).stdout)
    shares = {int(line): float(share) for share, line in rows}
    assert (shares[longer], shares[longer + 1]) == pytest.approx((75, 25), abs=10)


def test_threads_have_their_managed_names(names):
    summary = report("--thread", "a name longer than the kernel keeps", names[0])
    assert seconds_in(summary, "Common.Burn(double)") == pytest.approx(0.03, rel=0.3)


@pytest.mark.parametrize(
    "ending, status",
    [("return", 3), ("exit", 4), ("throw", 1), ("crash", -signal.SIGABRT), ("kill", -9)],
)
@ways_to_record
def test_every_ending_keeps_the_status_the_samples_and_the_names(way, ending, status, folder):
    quiet = {"env": {"MONO_DEBUG": "no-gdb-backtrace"}, "cwd": folder}
    arguments = (assembly("Endings"), ending)
    run(MONO, *arguments, 0, status=status, **quiet)
    if way is under_prof_record and status < 0:
        status = 128 - status
    result = way(folder / "profile", *arguments, 0.4, status=status, **quiet)

    truth = float(result.stdout.split()[1])
    # With no daemon to salvage them, a sudden death takes the last quarter second of samples.
    tail = 0.26 if way is to_a_file and status < 0 else 0
    seconds = seconds_in(report(folder / "profile"), "Endings.Work()")
    assert 0.95 * truth - tail <= seconds <= 1.05 * truth


def test_exit_does_not_wait_for_a_frozen_daemon(folder):
    with profd(folder) as daemon:
        daemon.freeze()
        with_agent(f"socket={daemon.socket}", assembly("Endings"), "return", 0.4, status=3)
        daemon.stop()
    assert seconds_in(report(daemon.store), "Endings.Work()") > 0.3


def survives(way, folder, seconds, *activity):
    profile, arguments = folder / "profile", (assembly("Stress"), seconds, *activity)
    if way is under_prof_record:
        result = way(profile, *arguments, flags=("-F", 10000))
    else:
        result = way(profile, *arguments, env={"PROF_FREQUENCY": 10000})
    assert result.stdout == "survived\n"
    summary = report(profile)
    assert summary["damaged_blocks"] == 0
    return summary


@needs_perf
@pytest.mark.parametrize("way", [to_a_file, under_prof_record])
def test_mono_survives_everything_at_once_at_10_khz(way, folder):
    assert survives(way, folder, 1.5)["samples"] > 500


@pytest.mark.soak
@pytest.mark.parametrize("attempt", range(200))
def test_mono_survives_again_and_again(attempt, folder):
    way = [to_a_file, under_prof_record][attempt % 2]
    assert survives(way, folder, 1.5)["samples"] > 500


def test_dead_dynamic_methods_leave_nothing_of_ours_behind(program, folder):
    """Under any profiler Mono keeps a part of each. A name that we kept would add 500 bytes."""
    idle = {"LD_PRELOAD": program("mono/idle_profiler.c", "-shared", "-fPIC", *mono_flags())}
    control = own_account(run(MONO, "--profile=idle", assembly("Churn"), env=idle))["bytes"]
    assert own_account(to_a_file(folder / "profile", assembly("Churn")))["bytes"] < control + 20
