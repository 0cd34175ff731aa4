"""Runs system tests on Debian's arm64 kernels under qemu, with return addresses signed."""

import os
import re

import pytest
from arm_system import RELEASE, cross_build, needs_arm_tools, run_on_arm
from harness import PROF, PROGRAMS, run

HOURS = 3600
pytestmark = [pytest.mark.soak, pytest.mark.timeout(8 * HOURS), needs_arm_tools]

# PROF_GUEST_TESTS gives others, as arguments for pytest.
EVERYTHING = """
    arm unwinding record/test_accuracy.py record/test_cpu_time.py libprof/test_hazard_*.py
    libprof/test_wall_clock.py outside memory/test_heap.py memory/test_locks.py python mono
"""
ON_PAGES = """
    arm unwinding/test_unwinding_hazards.py unwinding/test_vanished_files.py
    libprof/test_hazard_handlers.py memory/test_heap.py outside/test_attach.py outside/test_auto.py
"""
# Words in the names of tests that are left out.
LACKING_IN_THE_GUEST = "rust redis heaptrack pprof sanitizer".split()
NEEDING_A_QUICK_START = "shares_are_true_beside split_is_measured_and_stacks_are_whole[python3]"

SCRIPT = """
$PROF_BUILD/bin/prof record -o /results/profile --alloc -- python3 {scenes} split >/dev/null
$PROF_BUILD/bin/prof export --format folded /results/profile >/results/folded
python3 -m pytest -rsf --tb=short --color=no -m 'not soak' -k '{wanted}' {chosen}
"""


@pytest.mark.parametrize(
    "release, flavour, page_size, chosen",
    [(RELEASE, "arm64", 4096, EVERYTHING), ("trixie", "arm64-16k", 16384, ON_PAGES)],
    ids=["4k", "16k"],
)
def test_system_tests_pass_on_arm(tmp_path, release, flavour, page_size, chosen):
    cross_build()
    script = SCRIPT.format(
        scenes=PROGRAMS / "python" / "scenes.py",
        wanted=f"not ({' or '.join(LACKING_IN_THE_GUEST + NEEDING_A_QUICK_START.split())})",
        chosen=" ".join(os.environ.get("PROF_GUEST_TESTS", chosen).splitlines()),
    )
    status, printed = run_on_arm(script, tmp_path, 7 * HOURS, release, flavour)
    print(printed)
    assert re.search(rf"^guest aarch64 .*, pages of {page_size}$", printed, re.M)
    assert status == 0 and re.search(r"^[1-9]\d* passed, 0 failed", printed, re.M)
    read_here = run(PROF, "export", "--format", "folded", tmp_path / "profile").stdout
    assert read_here == (tmp_path / "folded").read_text() and "_start;" in read_here
