"""What the tests of the Mono agent share. PROF_TEST_MONO names another `mono` to test."""

import functools
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, PROGRAMS, run

MONO = os.environ.get("PROF_TEST_MONO", "mono")
MCS = "/usr/lib/mono/4.5/mcs.exe"
SOURCES = PROGRAMS / "mono"
FINDS_AGENT = {"LD_LIBRARY_PATH": BUILD / "lib"}
ASSEMBLIES = tempfile.TemporaryDirectory(prefix="prof-test-")

needs_agent = pytest.mark.skipif(
    not (BUILD / "lib" / "libmono-profiler-stat.so").exists(),
    reason="the agent was not built: it needs the package libmono-2.0-dev",
)


@functools.cache
def assembly(name: str) -> Path:
    output = Path(ASSEMBLIES.name) / f"{name}.exe"
    sources = (SOURCES / f"{name}.cs", SOURCES / "Common.cs")
    run("mcs", "-unsafe", "-optimize", "-debug", f"-out:{output}", *sources)
    return output


def mono_flags(*more):
    return run("pkg-config", "--cflags", *more, "mono-2").stdout.split()


def with_agent(options, *arguments, env=None, **keywords):
    """Runs `mono --profile=stat:OPTIONS`, which loads libprof after the program has started."""
    flag = f"--profile=stat:{options}" if options else "--profile=stat"
    return run(MONO, flag, *arguments, env=FINDS_AGENT | (env or {}), **keywords)


def own_account(result: subprocess.CompletedProcess) -> dict[str, float]:
    """What a program measured of itself: a name and a number on each line."""
    pairs = (line.rsplit(" ", 1) for line in result.stdout.splitlines())
    return {name: float(value) for name, value in pairs}


def under(stacks, name):
    """The weight of the folded stacks that hold this function."""
    return sum(weight for stack, weight in stacks.items() if name in stack)
