"""Callers are found where unwind tables are missing, unusual, wrong or made at run time."""

import json
import re

import pytest
from harness import BUILD, PROGRAMS, SOURCE, folded, record, report, run
from processor import IS_ARM, MACHINE, STEPPING, skip_unless_it_describes_each_instruction

LINK_UNWINDER = (f"-I{SOURCE}", BUILD / "tests" / "libunwinder.a")
FRAME_POINTERS = "-fno-omit-frame-pointer"


def stacks_in(name, folder, *command):
    """The stacks whose leaf is this function, and the share of them that is marked complete."""
    done = record(folder / "profile", *command, flags=("-q", "-F", 4000))
    stacks = folded(folder / "profile", "--focus", f"^{name}$")
    summary = report(folder / "profile", "--focus", f"^{name}$")
    assert summary["samples"] > 10
    through = {stack[: stack.index(name) + 1] for stack in stacks}
    return through, summary["complete_stacks"] / summary["samples"], done.stdout


@pytest.mark.parametrize("library", ["libc.so.6", "libm.so.6"])
def test_rules_read_from_code_equal_the_compilers_own(program, library):
    path = f"/lib/{MACHINE}-linux-gnu/{library}"
    listing = run("objdump", "-d", "-w", "-j", ".text", path).stdout
    lines = re.findall(r"^ *(\w+):\t([\w ]+)\t(?!\(bad|f|vfn?m)", listing, re.MULTILINE)[::3]
    sizes = "".join(f"{at} {len(bytes.fromhex(code)):x}\n" for at, code in lines)
    done = run(program("unwind_infer.c", *LINK_UNWINDER), path, input=sizes)
    counts = json.loads(done.stdout)
    assert counts["instructions"] > 20000 and counts["misread"] == 0, done.stderr
    assert counts["right"] > 0.95 * counts["compared"] > 5000
    # glibc's own assembly for long multiplication has CFI that leaves out its pushes.
    assert counts["wrong"] < 0.001 * counts["compared"], done.stderr


@pytest.mark.parametrize("build", ["gcc -O0", "gcc -O2", "clang -O2"])
def test_frames_equal_backtrace_with_no_tables_in_the_program_or_libc(program, build):
    compiler, level = build.split()
    skip_unless_it_describes_each_instruction(compiler)
    steps = program("unwind_steps.c", level, "-Wl,-z,now", *LINK_UNWINDER, compiler=compiler)
    done = run(steps, "no-tables", env=STEPPING)
    counts = json.loads(done.stdout)
    assert counts["steps"] > 3000 and counts["incomplete"] < 0.01 * counts["steps"]
    # One instruction misleads: the push that follows gcc's realigning prologue.
    assert len(set(done.stderr.splitlines())) <= 1, done.stderr


@pytest.mark.parametrize("flags", [("-O0",), (FRAME_POINTERS, "-fno-pie", "-no-pie")], ids=str)
def test_walk_from_only_sp_and_pc_is_never_wrong(program, flags):
    done = run(program("unwind_steps.c", *flags, *LINK_UNWINDER), "sp-and-pc", env=STEPPING)
    counts = json.loads(done.stdout)
    assert counts["steps"] > (3000 if IS_ARM else 5000) and counts["differing"] == 0, done.stderr
    # Frames that are realigned, or both recursive and of varying size, cannot be measured.
    # On Arm, neither can a leaf whose caller was called through a pointer.
    assert counts["incomplete"] < (0.25 if IS_ARM else 0.1) * counts["steps"]


@pytest.mark.parametrize("flags", [(), (FRAME_POINTERS,)], ids=["plain", "frame-pointers"])
@pytest.mark.parametrize(
    "name",
    """pushes leaves_fp_alone realigns_by_register realigns_by_slot only_jumps_by_register
    calls_more has_wrong_cfi has_cfa_in_scratch has_return_address_in_scratch
    has_cfa_by_arithmetic spins_then_jumps""".split(),
)
def test_hand_written_code_has_its_true_callers(program, folder, name, flags):
    stacks, complete, _ = stacks_in(name, folder, program("unwind_assembly.c", *flags), name)
    assert complete > 0.97
    whole = {stack[-3:] for stack in stacks if stack[0] == "_start"}
    assert whole == {("main", "caller", name)}


@pytest.mark.parametrize("root", ["zero", "poison", "function", "exit-stub", "call", "junk"])
def test_fiber_is_complete_at_its_root_and_gains_no_caller(program, folder, root):
    stacks, complete, _ = stacks_in("leaf", folder, program("unwind_fiber.c"), root)
    assert complete == (0 if root == "junk" else 1)
    assert all(stack[-2:] == ("body", "leaf") and len(stack) <= 3 for stack in stacks)


def test_table_with_no_header_is_used(program, folder):
    """Nothing but its CFI leads out of this function."""
    headerless = program("unwind_assembly.c", "-Wl,--no-eh-frame-hdr")
    assert "GNU_EH_FRAME" not in run("readelf", "--segments", headerless).stdout
    name = "has_cfa_by_arithmetic"
    stacks, complete, _ = stacks_in(name, folder, headerless, name)
    assert complete > 0.97 and ("main", "caller", name) in {stack[-3:] for stack in stacks}


@pytest.mark.parametrize("how", ["registered", "replaced"])
@pytest.mark.parametrize("place", ["program", "plugin"])
def test_generated_code_with_no_frame_pointer_has_its_callers(program, folder, place, how):
    if place == "program":
        command = (program("unwind_jit.c", FRAME_POINTERS), how)
    else:
        command = (program("unwind_host.c"), program("unwind_jit.c", "-shared", "-fPIC"), how)
    stacks, complete, frames_seen_by_libgcc = stacks_in("leaf", folder, *command)
    assert complete == 1
    assert {(stack[-4], stack[-3]) for stack in stacks} == {("main", "run_generated")}
    assert frames_seen_by_libgcc == run(*command).stdout
    assert (int(frames_seen_by_libgcc) > 4) == (how == "registered")


def test_c_that_go_calls_has_the_goroutine_above_it(folder):
    variables = {"GOCACHE": folder / "cache", "GOPATH": folder / "go", "GO111MODULE": "off"}
    run("go", "build", "-o", folder / "cgo", PROGRAMS / "unwind_cgo.go", env=variables)
    stacks, complete, _ = stacks_in("leaf", folder, folder / "cgo")
    assert complete == 1
    for stack in stacks:
        names = [name.removesuffix(".abi0") for name in stack]
        assert names[:4] == ["runtime.goexit", "runtime.main", "main.main", "main.callsC"]
        assert names[5:7] == ["runtime.cgocall", "runtime.asmcgocall"]
