"""Checks every interleaving of the ring protocol's model, and that each of its rules is needed."""

import re

import pytest
from harness import SOURCE, run

RULES = "TAIL_FIRST HEAD_LAST REWIND RECHECK POSITION MESSAGES_FIRST WRITE_FIRST".split()
ORDERINGS = "HEAD_RELEASE TAIL_RELEASE TAIL_FENCE FENCE_BEFORE_COPY FENCE_AFTER_COPY".split()


def verify(folder, *switches, model="ring.pml"):
    run("spin", *switches, "-a", SOURCE / "tests/model" / model, cwd=folder)
    run("gcc", "-w", "-DSAFETY", "-DNOREDUCE", "pan.c", "-o", "pan", cwd=folder)
    return run(folder / "pan", "-m1000000", "-n", cwd=folder).stdout


def test_no_record_is_torn_counted_twice_or_lost_uncounted(folder):
    output = verify(folder)
    assert "errors: 0" in output and "depth too small" not in output


@pytest.mark.parametrize("rule", RULES)
def test_the_model_fails_without_a_rule(folder, rule):
    assert "assertion violated" in verify(folder, f"-DWITHOUT_{rule}")


def test_no_record_is_torn_or_passed_over_in_weakly_ordered_memory(folder):
    output = verify(folder, model="ring_orderings.pml")
    assert "errors: 0" in output and "depth too small" not in output


@pytest.mark.parametrize("ordering", ORDERINGS)
def test_the_weak_model_fails_without_an_ordering(folder, ordering):
    output = verify(folder, f"-DWITHOUT_{ordering}", model="ring_orderings.pml")
    assert re.search(r"assertion violated .*(is_torn|queued)", output)
