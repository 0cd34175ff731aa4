"""Runtimes that use signals, signal stacks or the thread pointer in ways of their own."""

import functools
import json
import re
import shutil

import pytest
from harness import run, seconds_in
from privileges import needs_root
from trials import (
    AS_NOBODY,
    NOBODY_MAY_CONNECT,
    REAL,
    assert_books_balance,
    assert_stood_down,
    needs,
    quick_and_soak,
)


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    @functools.cache
    def build(cgo, buildmode):
        binary = tmp_path_factory.mktemp("go") / "workers"
        # The external linker brings in the cgo runtime, which makes its threads through libc.
        flags = [f"-buildmode={buildmode}"] + ["-ldflags=-linkmode=external"] * cgo
        run("go", "build", *flags, "-o", binary, REAL / "workers.go", env={"CGO_ENABLED": int(cgo)})
        return binary

    return build


@quick_and_soak("wall")
@pytest.mark.parametrize("buildmode", ["exe", pytest.param("pie", marks=pytest.mark.soak)])
def test_go_with_cgo_is_sampled(trial, go_program, buildmode, mode, runs):
    profiled = trial.compare(mode, go_program(True, buildmode), runs=runs)
    assert_books_balance(profiled)
    assert all(seconds_in(one.summary, "main.grow") > 0 for one in profiled)


@quick_and_soak("profd")
def test_go_without_cgo_is_left_alone(trial, go_program, mode, runs):
    """As a PIE it has a loader, which loads libprof. Go then takes the thread pointer."""
    profiled = trial.compare(mode, go_program(False, "pie"), runs=runs)
    assert_stood_down(profiled, "its runtime")


@pytest.mark.soak
def test_static_go_is_sampled_from_outside(trial, go_program):
    assert_books_balance(trial.compare("record", go_program(False, "exe"), runs=10))


@quick_and_soak("wall")
def test_sbcl_times_out_collects_and_overflows(trial, mode, runs):
    flags = ("--noinform", "--no-sysinit", "--no-userinit", "--non-interactive")
    assert_books_balance(
        trial.compare(mode, "sbcl", *flags, "--load", REAL / "timeouts.lisp", runs=runs)
    )


@pytest.mark.soak
@needs("dotnet", "dotnet on the PATH, such as conda-forge's dotnet-runtime")
@quick_and_soak()
def test_dotnet_is_still_sampled_after_a_null_reference(trial, tmp_path, mode, runs):
    """Mono's compiler builds it, so that the runtime is enough and no SDK is needed."""
    run("mcs", f"-out:{tmp_path}/program.dll", REAL / "NullReference.cs")
    runtime = {
        "framework": {"name": "Microsoft.NETCore.App", "version": "6.0.0"},
        "rollForward": "LatestMajor",
        "configProperties": {"System.Globalization.Invariant": True},
    }
    (tmp_path / "program.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": runtime}))
    profiled = trial.compare(mode, "dotnet", tmp_path / "program.dll", runs=runs)
    assert_books_balance(profiled)
    assert all(one.seen_seconds > 0.6 * one.kernel_seconds for one in profiled)


CHROMIUM = (
    *("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--user-data-dir=data", "--dump-dom"),
)


def page_and_crashes(one):
    """Chromium's log has times and pids in it, so only the lines about a dead child count."""
    deaths = r"FATAL|Received signal|crashed|exited unexpectedly|launch failed|seccomp-bpf failure"
    assert "sum " in one.stdout
    return one.status, one.stdout, re.findall(deaths, one.stderr)


@quick_and_soak("record")
def test_chromium_renders_a_page(trial, mode, runs):
    """A trial runs as root, if only that of a user namespace, and so without the sandbox."""
    command = (*CHROMIUM, "--no-sandbox", REAL / "page.html")
    assert_books_balance(trial.compare(mode, *command, runs=runs, view=page_and_crashes), seen=0.6)


@pytest.mark.soak
@needs_root
@pytest.mark.parametrize("mode", ["profd", "wall"])
def test_chromium_renders_a_page_in_its_sandbox(trial, mode):
    page = shutil.copy(REAL / "page.html", trial.folder)
    options = {"runs": 5, "view": page_and_crashes, "profd_flags": NOBODY_MAY_CONNECT}
    profiled = trial.compare(mode, *AS_NOBODY, *CHROMIUM, page, **options)
    assert all(0.3 < one.seen_seconds / one.kernel_seconds < 1.03 for one in profiled)
    # Its renderers are bare clones, which never report their time. That much must be said.
    assert all("made by clone" in " ".join(one.summary["notes"]) for one in profiled)
