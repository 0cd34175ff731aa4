"""Before 2.35 glibc has no _dl_find_object, and libprof follows the loader's list itself."""

import json

import pytest
from harness import LIBPROF, folded, report, run, seconds_in
from privileges import needs_perf
from test_unwinding_hazards import plugin


@pytest.fixture
def sampling(folder):
    """The variables for a copy of libprof that looks for a function which no glibc has."""
    contents = LIBPROF.read_bytes()
    assert b"_dl_find_object\0" in contents
    (folder / "libprof.so").write_bytes(contents.replace(b"_dl_find_object", b"_dl_lack_object"))
    output = {"PROF_OUTPUT": folder / "profile", "PROF_FREQUENCY": 10000}
    return {"LD_PRELOAD": folder / "libprof.so"} | output


@needs_perf
@pytest.mark.parametrize("rounds", [3000, pytest.param(300000, marks=pytest.mark.soak)])
def test_threads_that_load_and_unload_are_unharmed(program, folder, sampling, rounds):
    command = (program("unwind_loader_churn.cpp"), plugin(program, "first", 200), rounds)
    assert run(*command, env=sampling).stdout == run(*command).stdout
    summary = report(folder / "profile")
    assert summary["samples"] > 50 and seconds_in(summary, "churn") > 0.9 * summary["seconds"]


def test_library_loaded_in_place_of_another_has_its_own_name(program, folder, sampling):
    libraries = plugin(program, "first", 200), plugin(program, "other", 2000)
    command = (program("unwind_reload.c"), folder / "plugin.so", *libraries)
    truth = json.loads(run(*command, env=sampling).stdout)
    assert truth["same_address"]
    (folder / "symbols").mkdir()
    for library in libraries:
        (folder / "symbols" / library.parent.name).write_bytes(library.read_bytes())
    source = (folder / "profile", "--symbols", folder / "symbols")
    summary = report(*source)
    assert seconds_in(summary, "first") == pytest.approx(truth["first"], abs=0.04)
    assert seconds_in(summary, "other") == pytest.approx(truth["second"], abs=0.04)
    for stack in folded(*source, "--focus", "^(first|other)$"):
        assert stack[0] == "_start" and stack[stack.index("visit") + 1] in ("first", "other")


def test_generated_code_lies_between_modules(program, folder, sampling):
    plugin_with_jit = program("unwind_jit.c", "-shared", "-fPIC")
    run(program("unwind_host.c"), plugin_with_jit, "replaced", env=sampling)
    stacks = folded(folder / "profile", "--focus", "^leaf$")
    callers = {(stack[0], stack[stack.index("leaf") - 2]) for stack in stacks}
    assert callers == {("_start", "run_generated")}
