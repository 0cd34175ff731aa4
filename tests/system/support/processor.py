"""What differs between the processors that the tests run on."""

import os

import pytest
from harness import run

MACHINE = os.uname().machine
IS_ARM = MACHINE == "aarch64"
# On Arm the CFI of lazy binding is wrong, and crashes the backtrace that steps are compared with.
STEPPING = {"LD_BIND_NOW": 1} if IS_ARM else {}


def skip_unless_it_describes_each_instruction(compiler):
    if IS_ARM and compiler == "clang" and int(run("clang", "-dumpversion").stdout[:2]) < 15:
        pytest.skip("before version 15, clang's CFI for Arm does not hold in prologues")


def x86_only(reason):
    return pytest.mark.skipif(IS_ARM, reason=reason)
