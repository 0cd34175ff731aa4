"""Time in the kernel: its share for anyone, and its functions for root."""

import collections
import re

import pytest
from attaching import PARANOID, needs_root
from harness import PROF, folded, record, report, run
from privileges import needs_perf_for_all

OUTSIDE = ("--sampler", "outside")
PIPELINES = "for i in $(seq {}); do sed s/a/b/ /etc/passwd | grep -c root; done >/dev/null"


def assert_faults_are_told_from_calls(profile):
    rows = {row["name"]: row for row in report(profile)["functions"]}
    calling, faulting = rows["calling"], rows["faulting"]
    assert calling["total_kernel_seconds"] > 0.85 * calling["total_seconds"] > 0.3
    assert calling["total_page_fault_seconds"] < 0.1 * calling["total_seconds"]
    assert faulting["total_page_fault_seconds"] > 0.4 * faulting["total_seconds"] > 0.05
    assert faulting["total_page_fault_seconds"] > 0.9 * faulting["total_kernel_seconds"]
    text = run(PROF, "report", profile).stdout
    assert re.search(r"in the kernel .* in system calls, .* in page faults", text)
    assert re.search("Kernel +Faults", text)


@pytest.mark.parametrize("perf", ["always", "never"])
def test_anyone_sees_each_functions_share_in_the_kernel(place, program, perf):
    place.record(place.add(program("outside/kernel_work.c")), env={"PROF_PERF": perf})
    assert_faults_are_told_from_calls(place.profile)


@needs_root
def test_root_sees_the_same_from_outside(tmp_path, program):
    record(tmp_path / "profile", program("outside/kernel_work.c"), flags=OUTSIDE)
    assert_faults_are_told_from_calls(tmp_path / "profile")


@needs_perf_for_all
@pytest.mark.skipif(PARANOID != 2, reason="it is about kernel.perf_event_paranoid 2")
def test_kernel_time_that_a_user_may_not_sample_is_counted_and_explained(place, program):
    done = place.record(*OUTSIDE, place.add(program("outside/kernel_work.c")))
    summary = report(place.profile)
    assert summary["losses"]["uncovered_seconds"] > 0.6
    assert summary["seconds"] + summary["losses"]["uncovered_seconds"] == pytest.approx(1, abs=0.15)
    assert "perf_event_paranoid is 2" in done.stderr and f"sudo {place.prof} record" in done.stderr
    assert not any("libprof" in note for note in summary["notes"])


@needs_root
def test_the_kernels_functions_lie_under_the_users_and_keep_no_address(tmp_path):
    profile = tmp_path / "profile"
    record(profile, "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100", flags=OUTSIDE)
    stacks = folded(profile, "--ignore", "^vfs_write$")
    reading = 0
    for stack, time in stacks.items():
        calls = [i for i, name in enumerate(stack) if re.fullmatch("(__|__libc_)?read", name)]
        reading += time * bool(
            calls and "vfs_read" in stack[calls[0] :] and "libc_start" in stack[1]
        )
    assert reading > 0.85 * sum(stacks.values())
    dump = run(PROF, "dump", profile).stdout
    assert "vfs_read" in dump and not re.search("ffff[89a-f][0-9a-f]{11}", dump)


@needs_root
def test_short_pipelines_have_the_shares_that_perf_gives(tmp_path):
    """Both record the same run."""
    perf = ("perf", "record", "-q", "-N", "-B", "-e", "task-clock", "-F", 3001, "-o", "perf.data")
    ours = (PROF, "record", "-F", 3001, "--no-names", *OUTSIDE, "bash", "-c")
    run(*perf, *ours, PIPELINES.format(1000), cwd=tmp_path)
    theirs = collections.Counter(run("perf", "script", "-F", "comm", cwd=tmp_path).stdout.split())
    summary = report(tmp_path / "prof.data")
    seen = collections.Counter()
    for process in summary["processes"]:
        seen[process["name"]] += process["samples"]
    names = ["bash", "sed", "grep"]
    for name in names:
        share = theirs[name] / sum(theirs[other] for other in names)
        assert seen[name] / summary["samples"] == pytest.approx(share, abs=0.05), name
    assert summary["complete_stacks"] > 0.97 * summary["samples"]
