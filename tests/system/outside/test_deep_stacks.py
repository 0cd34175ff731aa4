"""Stacks that are not all in the kernel's copy: deep ones, and Go's."""

import pytest
from attaching import build_go, needs_perf_events, whole_share
from harness import folded, report, seconds_in
from processor import IS_ARM, x86_only

pytestmark = needs_perf_events
OUTSIDE = ("--sampler", "outside")


def share_of(stacks, within, having):
    chosen = {stack: time for stack, time in stacks.items() if within in stack}
    assert chosen
    return sum(time for stack, time in chosen.items() if having(stack)) / sum(chosen.values())


@pytest.mark.parametrize("frames", [400, 2])
def test_a_stack_of_400_kib_is_whole(place, program, frames):
    place.record(*OUTSIDE, place.add(program("outside/deep.c")), 2, frames, 409600 // frames)

    def is_whole(stack):
        return stack[0] == "_start" and stack.count("descend") == frames

    assert share_of(folded(place.profile), "leaf_steady", is_whole) >= 0.98


@pytest.mark.parametrize("one_in", [2, 5])
def test_no_frame_is_wrong_under_a_stack_that_changes_quickly(place, program, one_in):
    place.record(*OUTSIDE, place.add(program("outside/deep.c")), 1, 100, 1024, one_in)
    stacks = folded(place.profile)
    for leaf, other_root in ("leaf_a", "from_b"), ("leaf_b", "from_a"):
        assert share_of(stacks, leaf, lambda stack: other_root in stack) == 0
    summary = report(place.profile)
    assert summary["incomplete_stacks"]["changed"] > 0.9 * summary["samples"]
    assert "cut where the kernel's copy ends" in " ".join(summary["notes"])


@x86_only("on Arm the kernel follows no frame pointer from the system stack to a goroutine")
def test_gos_stacks_are_whole_through_its_system_stack(place):
    place.record("--wall", "-F", 4000, build_go("outside/stages.go", place.folder), 0.8, "runtime")
    stacks = folded(place.profile, "--on-cpu")
    assert whole_share(report(place.profile, "--on-cpu")) >= 0.995
    assert share_of(stacks, "runtime.systemstack", lambda stack: "runtime" in stack[0]) >= 0.99
    assert share_of(stacks, "runtime.gcDrain", lambda s: "runtime.gcBgMarkWorker" in s) >= 0.99
    assert share_of(stacks, "time.now", lambda stack: "main.readClock" in stack) >= 0.99
    waits = report(place.profile, "--off-cpu")
    assert whole_share(waits) >= 0.99
    assert seconds_in(waits, "main.rest") == pytest.approx(0.2, abs=0.06)


def test_gos_stacks_are_whole_through_cgo(place):
    place.record(*OUTSIDE, "--wall", build_go("outside/calls_c.go", place.folder, cgo=True))
    stacks = folded(place.profile)
    for function, caller, least in [
        ("brief", "main.callBriefly", 0.99),
        ("lengthy", "main.callAtLength", 0.9),
        ("nap", "main.callToSleep", 0.99),
    ]:
        if not (IS_ARM and function == "brief"):  # a limit that doc/arm.md states
            assert share_of(stacks, function, lambda stack: caller in stack) >= least, function
        assert share_of(stacks, function, lambda s: "main.main" in s and caller not in s) == 0
