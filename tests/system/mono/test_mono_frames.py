"""Frame rules for Mono: against its unwind tables and a disassembler, and through its faults."""

import bisect
import re
from pathlib import Path

import pytest
from harness import SOURCE, folded, run
from mono_harness import assembly, needs_agent, with_agent

IMAGE = Path("/usr/lib/mono/aot-cache/amd64/mcs.exe.so")


def prologues():
    """Each method's range and its rules by address. Mono misplaces the rows of an epilogue."""
    for entry in run("readelf", "--debug-dump=frames-interp", IMAGE).stdout.split("\n\n"):
        if method := re.search(r"FDE .* pc=(\w+)\.\.(\w+)\n *(LOC.*)\n", entry):
            rules = {}
            for line in entry[method.end() :].splitlines():
                row = dict(zip(method[3].split(), line.split()))
                if rules and (row["CFA"] == "rsp+8" or "s" in row.values()):
                    break
                rules[int(row["LOC"], 16)] = f"{row['CFA']} {row.get('rbp', 'u')}"
            yield int(method[1], 16), int(method[2], 16), rules


def expected_rules():
    listing = run("objdump", "-d", "--no-show-raw-insn", "-j", ".text", IMAGE).stdout
    found = re.findall(r"(leave|%rsp)?\n *(\w+):\t(call|ret)", listing)
    # A `ret` that follows no change of rsp is a byte of a floating-point constant.
    transfers = [(int(at, 16), kind, last) for last, at, kind in found if last or kind == "call"]
    for start, end, rules in prologues():
        body = rules[max(rules)]
        first, last = (bisect.bisect(transfers, (limit,)) for limit in (start, end))
        for address, kind, previous in transfers[first:last]:
            # A finally block is called within its method's frame, and returns with no `leave`.
            in_frame = kind == "call" or (body.startswith("rbp") and previous != "leave")
            rules[address] = body if in_frame else "rsp+8 u"
        yield from ((f"{start:x} {end:x} {at:x}", rule) for at, rule in rules.items())


@pytest.mark.skipif(not IMAGE.exists(), reason="it needs the package mono-mcs")
def test_rules_hold_in_each_prologue_and_at_each_call_and_return(program):
    expected = dict(expected_rules())
    tool = program(
        "mono/frame_rules_of.c", f"-I{SOURCE}", SOURCE / "libprof/mono/frame_rules_x86_64.c"
    )
    printed = run(tool, IMAGE, input="\n".join(expected)).stdout
    answers = printed.replace("c+0", "u").replace("fp", "rbp").replace("sp", "rsp").splitlines()
    pairs = zip(expected.items(), answers, strict=True)
    wrong = [(place, rule, answer) for (place, rule), answer in pairs if rule != answer]
    assert len(expected) > 50000 and wrong[:10] == []


@needs_agent
def test_stacks_are_whole_while_a_fault_becomes_an_exception(folder):
    with_agent(f"output={folder / 'profile'}", assembly("Faults"))
    stacks = folded(folder / "profile")
    for method in "Dereference", "DereferenceResult", "Divide":
        mine = {
            ";".join(stack): weight
            for stack, weight in stacks.items()
            if any(re.match(rf"Faults\W{method}\b", name) for name in stack)
        }
        chain = rf"^_start;.*;Faults\WMain[^;]*;Faults\WAttempt[^;]*;Faults\W{method}\b"
        whole = sum(weight for stack, weight in mine.items() if re.search(chain, stack))
        assert whole > 0.99 * sum(mine.values()) > 30000, mine
