"""Programs that hang, crash or mislead other unwinders, each beside an unprofiled control."""

import json

import pytest
from harness import folded, record, report, run, seconds_in
from privileges import needs_perf


def plugin(program, name, frame_size, *flags):
    defines = (f"-DNAME={name}", f"-DFRAME_SIZE={frame_size}")
    return program("unwind_plugin.c", "-shared", "-fPIC", *defines, *flags)


def record_beside_control(profile, *command, rate=10000):
    control, profiled = run(*command), record(profile, *command, flags=("-q", "-F", rate))
    assert (profiled.stdout, profiled.stderr) == (control.stdout, control.stderr)
    return report(profile)


@needs_perf
@pytest.mark.parametrize("rounds", [3000, pytest.param(300000, marks=pytest.mark.soak)])
def test_exceptions_and_the_loader_in_four_threads(program, folder, rounds):
    command = (program("unwind_loader_churn.cpp"), plugin(program, "first", 200), rounds)
    summary = record_beside_control(folder / "profile", *command)
    assert summary["samples"] > 50
    assert seconds_in(summary, "churn") > 0.9 * summary["seconds"]


@pytest.mark.parametrize("kind", ["garbage", "cycle", "guard"])
def test_junk_stack_keeps_its_leaf_and_gains_no_caller(program, folder, kind):
    record_beside_control(folder / "profile", program("unwind_junk.c"), kind)
    spinning = report(folder / "profile", "--focus", "^spin_")
    assert all(seconds_in(spinning, f"spin_{way}") > 0.03 for way in ("bare", "by_sp", "by_fp"))
    # A few instructions of each function run on the real stack.
    assert spinning["complete_stacks"] <= 0.01 * spinning["samples"]
    for stack in folded(folder / "profile", "--focus", "^spin_"):
        callers = [name for name in stack[:-1] if not name.startswith("[incomplete")]
        assert not callers or callers[-1] == "main"


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_library_loaded_in_place_of_another_has_its_own_name_and_rules(program, folder, build_id):
    flag = f"-Wl,--build-id={build_id}"
    libraries = plugin(program, "first", 200, flag), plugin(program, "other", 2000, flag)
    command = (program("unwind_reload.c"), folder / "plugin.so", *libraries)
    assert json.loads(run(*command).stdout)["same_address"]
    truth = json.loads(record(folder / "profile", *command).stdout)
    assert truth["same_address"]
    summary = report(folder / "profile")
    assert seconds_in(summary, "first") == pytest.approx(truth["first"], abs=0.04)
    assert seconds_in(summary, "other") == pytest.approx(truth["second"], abs=0.04)
    for stack in folded(folder / "profile", "--focus", "^(first|other)$"):
        assert stack[0] == "_start" and stack[stack.index("visit") + 1] in ("first", "other")
