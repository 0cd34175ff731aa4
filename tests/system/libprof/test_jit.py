"""The example JIT compiler, which frees its code and stops the world with Boehm's collector."""

import pytest
from harness import LINK_LIBPROF, SOURCE, folded, record, report, run
from processor import x86_only

pytestmark = x86_only("the example emits x86-64 code")


def totals_and_collections(result):
    *totals, collections = result.stdout.splitlines()
    return totals, int(collections.split()[1])


@pytest.fixture(scope="module")
def jit(program):
    example = program(str(SOURCE / "examples" / "jit.c"), *LINK_LIBPROF, "-lgc")
    return example, totals_and_collections(run(example))[0]


@pytest.mark.parametrize("recorder", ["libprof", "prof record"])
def test_jit_frames_are_named_while_boehm_collects(jit, recorder, folder):
    (example, control), profile = jit, folder / "profile"
    if recorder == "libprof":
        result = run(example, env={"PROF_OUTPUT": profile, "PROF_FREQUENCY": 10000})
    else:
        result = record(profile, example, flags=("-F", 10000))
    totals, collections = totals_and_collections(result)
    assert totals == control and collections > 20

    summary, stacks = report(profile), folded(profile)
    assert summary["complete_stacks"] >= 0.99 * summary["samples"]
    formulas = {row["name"] for row in summary["functions"] if row["module"] == "formulas"}
    assert formulas == {"polynomial", "boxed_square"}
    compiled = [stack for stack in stacks if formulas & set(stack)]
    assert all("work" in stack for stack in compiled)
    # The two reuse each other's pages, and only one of them calls box.
    boxing = [stack for stack in compiled if "box" in stack]
    assert boxing and all(stack[stack.index("box") - 1] == "boxed_square" for stack in boxing)
