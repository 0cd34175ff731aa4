"""Checks every interleaving of the ring protocol's model, and that each of its rules is needed."""

import pytest
from harness import SOURCE, run

RULES = "TAIL_FIRST HEAD_LAST REWIND RECHECK POSITION MESSAGES_FIRST WRITE_FIRST".split()


def verify(folder, *switches):
    run("spin", *switches, "-a", SOURCE / "tests/model/ring.pml", cwd=folder)
    run("gcc", "-w", "-DSAFETY", "-DNOREDUCE", "pan.c", "-o", "pan", cwd=folder)
    return run(folder / "pan", "-m1000000", "-n", cwd=folder).stdout


def test_no_record_is_torn_counted_twice_or_lost_uncounted(folder):
    output = verify(folder)
    assert "errors: 0" in output and "depth too small" not in output


@pytest.mark.parametrize("rule", RULES)
def test_the_model_fails_without_a_rule(folder, rule):
    assert "assertion violated" in verify(folder, f"-DWITHOUT_{rule}")
