"""prof diff: it passes the same work and fails a slowdown, on real and on made-up profiles."""

import collections
import json
import random
import shutil

import pytest
from harness import PROF, record, run
from privileges import needs_perf
from synthetic import Process, write, write_stacks


def diff(*arguments, status=0):
    return json.loads(run(PROF, "diff", "--json", *arguments, status=status).stdout)


@pytest.fixture(scope="module")
def baseline(program, tmp_path_factory):
    path = tmp_path_factory.mktemp("baseline") / "old.prof"
    record(path, program("fixed_work.c"))
    return path


@pytest.fixture
def made_up(tmp_path):
    return lambda old, new: (write_stacks(tmp_path / "a", old), write_stacks(tmp_path / "b", new))


def test_the_same_work_passes_after_a_rebuild(program, baseline, tmp_path):
    record(tmp_path / "new", program("fixed_work.c", "-DPADDING", compiler="clang"))
    found = diff("--fail-above=5", baseline, tmp_path / "new")
    hottest = max(found["functions"], key=lambda row: row["self"]["new_seconds"])
    assert hottest["name"] == "compress"
    assert hottest["self"]["old_seconds"] == pytest.approx(0.4, rel=0.1)


@needs_perf
def test_a_planted_slowdown_fails_and_is_named(program, baseline, tmp_path):
    record(tmp_path / "new", program("fixed_work.c", "-DPADDING", "-DSLOWER=1.25"))
    done = run(PROF, "diff", "--fail-above", "5%", baseline, tmp_path / "new", status=1)
    assert done.stderr.count("grew by") == 1 and "compress grew by" in done.stderr
    assert {"slower", "compress"} < set(done.stdout.split("\n\n")[1].splitlines()[1].split())
    assert not diff("--fail-above=25", baseline, tmp_path / "new")["failures"]
    assert not diff("--fail-above=5", tmp_path / "new", baseline)["failures"]


@needs_perf
def test_a_binary_that_was_built_over_is_compared_as_a_whole(program, tmp_path):
    for name, flags in (("old", ()), ("new", ("-DPADDING", "-DSLOWER=1.25"))):
        shutil.copy(program("fixed_work.c", *flags), tmp_path / "app")
        record(tmp_path / name, tmp_path / "app", flags=["--no-names"])
    inputs = (tmp_path / "old", tmp_path / "new")
    done = run(PROF, "diff", "--fail-above=25", *inputs)
    assert "[code in app]" in done.stdout and "--symbols" in done.stderr
    kept = program("fixed_work.c").parent
    assert diff("--fail-above=5", "--symbols", kept, *inputs, status=1)["failures"] == ["compress"]


def test_chance_alone_is_seldom_called_a_change(made_up):
    chance = random.Random(1)
    names = [f"f{index}" for index in range(300)]
    weights = [1 / rank for rank in range(1, 301)]
    draws = (collections.Counter(chance.choices(names, weights, k=20000)) for _ in range(2))
    rows = [row["self"] for row in diff(*made_up(*draws))["functions"]]
    assert sum(row["beyond_noise"] for row in rows) <= 3
    assert sum(abs(row["change_seconds"]) > row["noise_seconds"] / 3 for row in rows) > 60


def test_growth_within_noise_passes_any_limit(made_up):
    assert not diff("--fail-above=0", *made_up({"a": 10, "b": 10}, {"a": 14, "b": 8}))["failures"]


def test_it_gives_seconds_and_shares(made_up):
    paths = made_up({"main;a": 300, "main;gone": 700}, {"main;a": 600, "main;added": 200})
    rows = {row["name"]: row["self"] for row in diff(*paths)["functions"]}
    assert list(rows) == ["gone", "a", "added", "main"]
    expected = {"old_seconds": 0.3, "new_seconds": 0.6, "old_share": 0.3, "new_share": 0.75}
    assert rows["a"].items() >= expected.items()
    output = run(PROF, "diff", *paths).stdout
    assert "Change: -200 ms (-20.0%)" in output
    assert "slower  300 ms  30.0%  600 ms  75.0%  a" in output


def test_a_slowdown_spread_over_small_callees_names_their_caller(made_up):
    def stacks(each):
        return {f"main;query;step{index}": each for index in range(20)} | {"main;other": 1000}

    assert diff("--fail-above=10", *made_up(stacks(100), stacks(125)), status=1)["failures"] == [
        "query"
    ]


def test_a_renamed_wrapper_is_no_slowdown(made_up):
    assert not diff("--fail-above=1", *made_up({"run;a": 900}, {"start;a": 900}))["failures"]


def test_filters_apply_to_both_sides(made_up):
    paths = made_up({"a": 500, "b": 500}, {"a": 500, "b": 900})
    assert diff("--fail-above=5", "--ignore=b", *paths)["whole"]["change_seconds"] == 0


def test_an_empty_profile_cannot_pass(tmp_path):
    paths = write_stacks(tmp_path / "a", {"a": 500}), write(tmp_path / "b", Process())
    assert "no samples" in run(PROF, "diff", "--fail-above=5", *paths, status=1).stderr
    run(PROF, "diff", paths[0], status=2)


@pytest.fixture
def busy_run(tmp_path):
    """Makes up a run of 300 functions, on a machine that is slower by a factor, and unevenly."""
    chance = random.Random(2)
    names = [f"main;f{index}" for index in range(300)]

    def make(slower, added=0):
        weights = [chance.gauss(1, 0.03) / rank for rank in range(1, 301)]
        stacks = collections.Counter(chance.choices(names, weights, k=int(3000 * slower)))
        stacks["main;f40"] += int(3000 * slower * added)
        return write_stacks(tmp_path / str(chance.random()), stacks)

    return make


@pytest.mark.parametrize("slower", [1.1, 1.3, 1.7])
def test_a_machine_that_slows_everything_is_allowed_for(busy_run, slower):
    old, new = busy_run(1), busy_run(slower)
    assert diff("--fail-above=5", old, new)["common_slowdown"] == pytest.approx(slower, rel=0.05)
    assert diff("--fail-above=5", "--same-speed", old, new, status=1)["failures"]
    assert diff("--fail-above=5", old, busy_run(slower, 0.1), status=1)["failures"] == ["f40"]


def test_one_hot_function_is_not_taken_for_the_machine(made_up):
    others = {f"f{index}": 30 for index in range(30)}
    paths = made_up(others | {"hot": 9000}, others | {"hot": 12000})
    assert diff("--fail-above=5", *paths, status=1)["failures"] == ["hot"]


def test_several_runs_forgive_one_odd_run_but_not_all(busy_run):
    old = [busy_run(slower) for slower in (1, 1.4, 1.1)]
    found = diff("--fail-above=5", *old, "--vs", busy_run(1.2, 0.3), busy_run(1), busy_run(1.5))
    assert len(found["old"]["runs"]) == len(found["new"]["runs"]) == 3
    slowed = [busy_run(slower, 0.1) for slower in (1, 1.5, 1.2)]
    assert diff("--fail-above=5", *old, "--vs", *slowed, status=1)["failures"] == ["f40"]
