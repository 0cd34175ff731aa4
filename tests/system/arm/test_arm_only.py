"""What only Arm has: signed return addresses, a link register, and vectors of any width."""

import re
from pathlib import Path

import pytest
from attaching import needs_perf_events
from harness import LINK_LIBPROF, folded, record, report, run
from hazard import beside_control, both_clocks

CPU_INFO = Path("/proc/cpuinfo").read_text()
FEATURES = re.search(r"Features\s*:(.*)", CPU_INFO)[1].split()
IS_EMULATED = re.search(r"implementer\s*: 0x00", CPU_INFO)  # the number kept for software
samplers = pytest.mark.parametrize(
    "sampler", ["inside", pytest.param("outside", marks=needs_perf_events)]
)


def stacks_of(name, profile):
    summary = report(profile, "--focus", f"^{name}$")
    assert summary["complete_stacks"] == summary["samples"] > 50
    return {stack[: stack.index(name) + 1] for stack in folded(profile, "--focus", f"^{name}$")}


@pytest.mark.skipif("paca" not in FEATURES, reason="this processor signs no pointers")
@samplers
@pytest.mark.parametrize("keys", ["pac-ret+leaf", "pac-ret+b-key+bti"])
def test_signed_return_addresses_are_walked(program, folder, keys, sampler):
    shapes = program("unwind_shapes.c", f"-mbranch-protection={keys}")
    assert re.search(r"\tpaci[ab]sp", run("objdump", "--disassemble=recurse", shapes).stdout)
    record(folder / "profile", shapes, "recursion", 3, flags=("--sampler", sampler))
    expected = ("main", "recurse", "recurse", "recurse", "leaf")
    assert {stack[-5:] for stack in stacks_of("leaf", folder / "profile")} == {expected}


def test_a_runtime_says_where_it_saved_the_link_register(program, folder):
    record(folder / "profile", program("arm/saved_links.c", *LINK_LIBPROF))
    stacks = stacks_of("leaf", folder / "profile")
    assert {stack[-3:] for stack in stacks} == {("main", "generated", "leaf")}


def has_true_callers(stack):
    return stack[stack.index("main") :][:3] == ("main", "call_libc", "_dl_runtime_resolve")


@samplers
def test_lazy_binding_has_its_callers(program, folder, sampler):
    command = ("env", "LD_BIND_NOT=1", program("arm/lazy_binding.c", "-Wl,-z,lazy"))
    record(folder / "profile", *command, flags=("--sampler", sampler))
    stacks = folded(folder / "profile", "--focus", "^_dl_fixup$")
    whole = [stack for stack in stacks if stack[0] == "_start" and has_true_callers(stack)]
    assert sum(map(stacks.get, whole)) > 0.95 * sum(stacks.values()) > 100000


@pytest.mark.skipif(not IS_EMULATED, reason="only an emulator has SVE vectors of 256 bytes")
@both_clocks
def test_a_signal_frame_moves_with_its_widest_vectors(program, folder, clock):
    vectors = program("arm/vectors.c")
    beside_control(folder, vectors, "wide_vectors", clock=clock).assert_seen("wide_vectors")
