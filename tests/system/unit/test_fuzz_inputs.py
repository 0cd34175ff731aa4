"""Replays the fuzzers' seeds, and every input that once found a fault, under the sanitizers."""

import pytest
from harness import BUILD, SOURCE, run

FUZZ = SOURCE / "tests" / "fuzz"
TARGETS = sorted(source.stem.removeprefix("fuzz_") for source in FUZZ.glob("fuzz_*.c"))


@pytest.mark.parametrize("name", TARGETS)
def test_kept_inputs_find_no_fault(name):
    inputs = sorted((FUZZ / "inputs" / name).iterdir())
    target = BUILD / "tests" / "fuzz" / f"fuzz_{name}"
    done = run(
        target, *inputs, env={"ASAN_OPTIONS": "max_allocation_size_mb=256"}, errors="replace"
    )
    assert done.stderr.count("replaying ") == len(inputs) > 0
