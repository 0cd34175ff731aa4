"""CPython's frames, against the program's own clock and its own tracebacks.

Debian's interpreter is stripped and static. `make soak` takes the others from conda-forge.
"""

import json
import shutil

import pytest
from harness import BUILD, PROF, PROGRAMS, folded, record, report, run, seconds_in
from hazard import text_report
from privileges import needs_perf
from service import profd

SCENES = PROGRAMS / "python/scenes.py"
DEBIANS = "/usr/bin/python3"
OTHERS = [f"python=3.{minor}" for minor in range(10, 16)] + ["python-freethreading=3.14"]


@pytest.fixture(
    scope="module",
    params=[DEBIANS, *(pytest.param(name, marks=pytest.mark.soak) for name in OTHERS)],
)
def python(request):
    if request.param == DEBIANS:
        return DEBIANS
    prefix = BUILD / "conda" / request.param.replace("=", "-")
    if not (prefix / "bin/python3").exists():
        if not shutil.which("micromamba"):
            pytest.skip("other versions of Python are installed with micromamba")
        run(
            "micromamba",
            "create",
            "-qy",
            "-p",
            prefix,
            "-c",
            "conda-forge",
            request.param,
            timeout=600,
        )
    return prefix / "bin/python3"


def play(folder, python, *scene, flags=("-F", 4000), **options):
    profile = folder / "profile"
    return profile, json.loads(
        record(profile, python, SCENES, *scene, flags=flags, **options).stdout
    )


def test_a_split_is_within_two_points_and_leads_the_report(folder, python):
    profile, truth = play(folder, python, "split")
    summary = report(profile)
    seen = {name: seconds_in(summary, name) for name in truth}
    for name in truth:
        share = truth[name] / sum(truth.values())
        assert seen[name] / sum(seen.values()) == pytest.approx(share, abs=0.02)
    assert sum(seen.values()) == pytest.approx(sum(truth.values()), rel=0.05)
    rows = [line for line in run(PROF, "report", profile).stdout.splitlines() if "%  " in line]
    assert rows[0].split()[-2:] == ["spin", "scenes.py"]


def test_a_callback_lies_under_the_c_code_that_called_it(folder, python):
    profile, _ = play(folder, python, "sorter")
    ordered = total = 0
    for stack, weight in folded("--no-inlines", profile).items():
        if "callback" in stack:
            loops = [at for at, name in enumerate(stack) if name.startswith("_PyEval_EvalFrameDef")]
            # The loop that runs sorter, then list.sort and its callers, then a loop of its own.
            places = [stack.index("sorter"), loops[-1], stack.index("callback")]
            ordered += weight * (loops[-2] < places[0] < places[1] - 2 and places[1] < places[2])
            total += weight
    assert total > 50_000 and ordered / total >= 0.99


def assert_points_are_found(profile, truth, *flags):
    stacks = folded("--managed", *flags, profile)
    lines = report(profile, "--managed", "--by", "line", *flags)["groups"]
    known = {(row["detail"].split(" (")[0], row["name"]) for row in lines}
    for point in "method", "generator", "coroutine", "recursion", "thread":
        names = (*(name for name, _, _ in reversed(truth[point])), "stand")
        plain = (tuple(name.split(" (")[0] for name in stack) for stack in stacks)
        assert names in {stack[: len(names)] for stack in plain}, point
        assert {(name, f"{file}:{line}") for name, file, line in truth[point]} <= known, point


def test_the_frames_are_those_of_a_traceback(folder, python):
    assert_points_are_found(*play(folder, python, "points"))


@pytest.mark.parametrize("sampler", ["auto", "inside"])
def test_waits_have_their_frames(folder, python, sampler):
    profile, truth = play(folder, python, "waits", flags=("--wall", "--sampler", sampler))
    assert_points_are_found(profile, truth, "--off-cpu")
    assert seconds_in(report(profile, "--off-cpu"), "stand") == pytest.approx(1.5, rel=0.15)


def test_forked_and_spawned_children_have_their_frames(folder, python):
    profile, truth = play(folder, python, "children")
    assert seconds_in(report(profile), "in_child") == pytest.approx(truth["children"], rel=0.1)


def test_a_function_in_the_place_of_a_freed_one_has_its_own_name(folder, python):
    profile, truth = play(folder, python, "reuse")
    summary = report(profile)
    for name, seconds in truth.items():
        assert seconds_in(summary, name) == pytest.approx(seconds, rel=0.5), name


def test_hardly_a_sample_lacks_its_frames_while_they_change(folder, python):
    profile, _ = play(folder, python, "churn", 1.5, flags=("-F", 10000))
    running = named = 0
    for stack, weight in folded("--no-inlines", profile).items():
        if any(name.startswith("_PyEval_EvalFrameDef") for name in stack):
            running += weight
            named += weight * any(
                name.endswith(("<module>", "_bootstrap")) or "<module> " in name for name in stack
            )
    assert running > 500_000 and named / running > 0.98


def test_an_interpreter_that_is_loaded_late_is_found(folder, program):
    version = run(DEBIANS, "-c", "import sys; print('%d.%d' % sys.version_info[:2])").stdout.strip()
    command = (program("python/embed.c"), f"libpython{version}.so.1.0", SCENES, "split")
    truth = json.loads(record(folder / "profile", *command, env={"PYTHONHOME": "/usr"}).stdout)
    assert seconds_in(report(folder / "profile"), "sixty") == pytest.approx(truth["sixty"], rel=0.1)


def test_the_frames_can_be_turned_off(folder):
    profile, _ = play(folder, DEBIANS, "points", env={"PROF_PYTHON": "no"})
    summary = report(profile)
    assert seconds_in(summary, "_PyEval_EvalFrameDefault") and not seconds_in(summary, "stand")


@pytest.mark.parametrize("version", ["0x030a00f0", "0x030b00f0", "0x030c00f0"])
def test_no_read_faults_whatever_the_pointers(folder, program, version):
    built = program("python/impostor.c", "-rdynamic", f"-DPYTHON_VERSION={version}")
    record(folder / "profile", built, flags=("-F", 4000))
    summary = report(folder / "profile")
    assert summary["functions"][0]["name"] == "PyEval_EvalCode"


@pytest.mark.parametrize("version, said", [("0x036300f0", "3.99"), ("0x030c00a1", "3.12")])
def test_an_unknown_version_gets_native_frames_and_a_note(folder, program, version, said):
    record(
        folder / "profile", program("python/impostor.c", "-rdynamic", f"-DPYTHON_VERSION={version}")
    )
    assert f"which runs Python {said}." in text_report(folder / "profile")


@needs_perf
def test_running_threads_from_outside_get_a_note(folder):
    profile, _ = play(folder, DEBIANS, "points", flags=("--sampler", "outside"))
    assert "Python's frames" in text_report(profile)


def test_a_store_names_a_function_after_its_process_has_gone(folder):
    with profd(folder) as daemon:
        truth = json.loads(run(DEBIANS, SCENES, "split", env=daemon.environment()).stdout)
        daemon.stop()
    assert seconds_in(report(daemon.store), "sixty") == pytest.approx(truth["sixty"], rel=0.1)
    assert "spin" in run(PROF, "report", "--by", "time", daemon.store).stdout
