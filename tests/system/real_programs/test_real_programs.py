"""Real programs, sampled at 4 kHz, do just what they do unprofiled, and their time is all there."""

import random
import shutil
import sys

import pytest
from harness import PROF, SOURCE, run
from privileges import PERF_REFUSAL
from trials import REAL, assert_books_balance, needs, quick_and_soak

LONG_WATCHDOG = 3600
FEW = 0.1


@pytest.fixture
def compare(trial, mode, runs):
    """Gives the report of the last run, on the CPU."""

    def run_both(*command, seen=0.75, **options):
        profiled = trial.compare(mode, *command, runs=runs, **options)
        assert profiled[0].stdout
        assert_books_balance(profiled, seen)
        run(PROF, "check", profiled[-1].profile)
        return profiled[-1].on_cpu

    return run_both


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    numbers = random.Random(1)
    path = tmp_path_factory.mktemp("text") / "lines"
    path.write_text("".join(f"{numbers.random()} line {i % 977}\n" for i in range(140_000)))
    return path


def share_of(summary, part):
    """Of the largest function that has `part` in its name or in its module's."""
    rows = [row for row in summary["functions"] if part in row["name"] or part in row["module"]]
    return max((row["total_seconds"] for row in rows), default=0) / summary["seconds"]


@quick_and_soak("record", share=FEW)
def test_sort_with_threads(compare, text):
    summary = compare("sort", "-g", "--parallel=4", "-S", "64M", text)
    assert share_of(summary, "strtold") > 0.1


@quick_and_soak("record", share=FEW)
def test_xz_with_threads(compare, text):
    summary = compare("xz", "-1", "-T4", "--block-size=1MiB", "-c", text, script='"$@" | cksum')
    assert share_of(summary, "liblzma") > 0.8
    assert summary["complete_stacks"] >= 0.995 * summary["samples"]
    if not PERF_REFUSAL:
        assert summary["samples"] >= 1000 * summary["seconds"], "no faster than a kernel's tick"


@quick_and_soak(share=FEW)
def test_git(compare, text):
    script = f"""
        git init -q -b main . && split -n l/20 {text}
        git add . && git commit -qm one
        sed -i 's/line 5$/five/' x* && git commit -qam two
        git -c pack.threads=4 gc -q && git fsck && git log --stat -1
    """
    who = {"NAME": "test", "EMAIL": "test@example.org", "DATE": "2020-01-01T00:00Z"}
    env = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
    env |= {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": 1}
    assert share_of(compare("sh", "-ec", script, env=env), "deflate") > 0.1


@quick_and_soak("record", share=FEW)
def test_python_with_threads_and_processes(compare):
    summary = compare(sys.executable, "-B", REAL / "workers.py")
    assert sum(process["seconds"] > 0.01 for process in summary["processes"]) >= 3
    assert share_of(summary, "_PyEval_EvalFrameDefault") > 0.8


@quick_and_soak("record", share=FEW)
def test_node_with_workers(compare):
    assert share_of(compare("node", REAL / "workers.js"), "node::worker::Worker::Run") > 0.2


@quick_and_soak("record", share=FEW)
def test_rust(compare, tmp_path):
    run("rustc", "-O", "-o", tmp_path / "workers", REAL / "workers.rs")
    assert share_of(compare(tmp_path / "workers"), "workers::work") > 0.9


@needs("javac", "the package default-jdk-headless")
@quick_and_soak(share=FEW)
def test_java(compare):
    assert share_of(compare("java", REAL / "Workers.java"), "libjvm") > 0.1


@pytest.mark.soak
@pytest.mark.parametrize("mode, runs", [("record", 1)])
def test_a_parallel_build_of_this_project(compare, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(SOURCE, source, ignore=shutil.ignore_patterns("build*", ".git", "*.cache"))
    run("autoreconf", "--install", "--force", cwd=source)
    script = (
        f"{source}/configure -q CFLAGS=-O1 && make -j4 >/dev/null && sha256sum bin/prof* lib/*.so"
    )
    summary = compare("sh", "-c", script, seen=0.6, timeout=LONG_WATCHDOG)
    compilers = [process for process in summary["processes"] if process["name"] == "cc1"]
    assert len(compilers) >= len(list(source.glob("decoder/**/*.c")))
