"""Debuggers and checkers run a profiled program, and find nothing of ours to report."""

import re

import pytest
from harness import BUILD, LIBPROF, run
from hazard import Outcome, beside_control, preloaded


def under_gdb(env, commands, *command):
    settings = [f"set environment {name}={value}" for name, value in env.items()]
    steps = ["set startup-with-shell off", "set breakpoint pending on", *settings, *commands]
    return run("gdb", "-nx", "-batch", *(f"-ex={step}" for step in steps), "--args", *command)


def test_memcheck_finds_nothing(folder, program):
    variables = (f"{name}={value}" for name, value in preloaded(folder / "profile", 999).items())
    memcheck = ("valgrind", "-q", "--error-exitcode=9", "--trace-children=yes", "--leak-check=full")
    result = run(*memcheck, "env", *variables, program("hazards/processes.c"), "fork_workers")
    outcome = Outcome(folder / "profile", result.stderr)
    assert outcome.messages == []
    assert outcome.summary["samples"] > 20


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_address_sanitizer_finds_nothing(folder, program, compiler):
    built = program("hazards/signals.c", "-fsanitize=address", compiler=compiler)
    outcome = beside_control(folder, built, "block_everything", "sigwait")
    assert outcome.messages == []
    outcome.assert_sampled("blocked_worker")


def test_gdb_does_not_stop_for_our_signal(folder, program):
    env = preloaded(folder / "profile", 199)
    result = under_gdb(env, ["run"], program("hazards/resources.c"), "burn", 0.3)
    assert "exited normally" in result.stdout and "received signal" not in result.stdout
    Outcome(folder / "profile", result.stderr).assert_sampled("burn", within=0.2)


needs_probes = pytest.mark.skipif(
    "#define ENABLE_PROBES" not in (BUILD / "config.h").read_text(),
    reason="configured with --disable-probes",
)


@needs_probes
def test_the_library_has_every_probe():
    names = re.findall(r"Provider: libprof\s+Name: (\w+)", run("readelf", "-n", LIBPROF).stdout)
    assert set(names) == {"start", "stop", "connect", "flush", "drop"}


@needs_probes
def test_gdb_stops_at_probes_and_reads_their_arguments(folder, program):
    steps = ["break -probe-stap libprof:connect", "break -probe-stap libprof:start", "run"]
    steps += ["print (char *)$_probe_arg1", "continue", "print $_probe_arg1"]
    env = preloaded(folder / "profile", 123)
    output = under_gdb(env, steps, program("hazards/resources.c"), "burn", 0).stdout
    assert f'"{folder}/profile"' in output and "$2 = 123" in output
