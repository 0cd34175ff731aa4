"""Filters and breakdowns, on files and on stores."""

import fcntl
import json
import shutil

import pytest
from harness import PROF, report, run
from synthetic import START, Process, write

MINUTE = 60_000_000


def segment(store, number, minute, *processes):
    store.joinpath("binaries").mkdir(parents=True, exist_ok=True)
    first = (START + minute * MINUTE) // 1_000_000
    return write(store / f"{number:010}-{first}-{first + 59}.prof", *processes)


@pytest.fixture(params=["file", "store"])
def services(request, tmp_path):
    """Each stack has its own bit in the number of samples, so that a count says which are in."""
    api = Process("python3", 10, service="api")
    api.sample("main;get;parse", 1, thread=("worker-1", 11), labels={"route": "/a", "user": "x"})
    api.sample("main;put;parse", 2, thread=("worker-2", 12), labels={"route": "/b"})
    api.sample("main;gc", 4, thread=("gc[0]", 13))
    second = Process("python3", 20, service="api", start=START + 5 * MINUTE).sample("main;get", 8)
    database = Process("db", 30, start=START + 10 * MINUTE).sample("main;Scan::run(int)", 16)
    if request.param == "file":
        return write(tmp_path / "p", api, second, database)
    for number, process in enumerate([api, second, database]):
        segment(tmp_path, number + 1, 5 * number, process)
    return tmp_path


FILTERS = {
    (): 31,
    ("--pid=10",): 7,
    ("--pid", "20, 30"): 24,
    ("--service=api",): 15,
    ("--service=db", "--service=none"): 16,
    ("--thread=worker-*",): 3,
    ("--thread=12",): 2,
    ("--thread=gc[0]",): 4,
    ("--label=route=/a",): 1,
    ("--label=route=/a", "--label=route=/b"): 3,
    ("--label=route=*", "--label=user=x"): 1,
    ("--focus=^(get|gc)$",): 13,
    ("--focus=Scan::run(int)",): 16,
    ("--ignore=parse",): 28,
    ("--focus=get", "--ignore=parse", "--service=api"): 8,
    ("--since=2024-05-01T12:05:00Z",): 24,
    ("--until=2024-05-01T12:05:00Z",): 7,
    ("--since=2024-05-01 08:01", "--until=8:06"): 8,
    ("--since=2024-05-01T12:00:00.001Z", "--until=2024-05-01T12:00:00.003Z"): 2,
}


def test_filters(services):
    for filters, samples in FILTERS.items():
        done = run(PROF, "report", "--json", *filters, services, env={"TZ": "EDT4"})
        summary = json.loads(done.stdout)
        assert (summary["samples"], summary["lost_samples"]) == (samples, 0), filters
        for parts in ("threads", "processes"):
            assert sum(part["samples"] for part in summary[parts]) == samples, filters


def test_breakdowns(services):
    expected = {
        "service": [("db", 16), ("api", 15)],
        "process": [("db", 16), ("python3", 8), ("python3", 7)],
        "thread": [("main", 16), ("main", 8), ("gc[0]", 4), ("worker-2", 2), ("worker-1", 1)],
        "label=user": [("[no label]", 30), ("user=x", 1)],
        "label": [("[no label]", 28), ("route=/b", 2), ("route=/a, user=x", 1)],
    }
    for kind, rows in expected.items():
        groups = report(services, "--by", kind)["groups"]
        assert [(group["name"], group["self_samples"]) for group in groups] == rows


def test_a_filter_that_matches_nothing_says_what_there_is(services):
    expected = {
        "--service=API": "api, db",
        "--pid=99": "30 (db)",
        "--thread=x": "worker-1",
        "--label=route=/c": "route=/b",
        "--since=10m": "No samples were taken between",
    }
    for option, said in expected.items():
        assert said in run(PROF, "report", option, services, env={"COLUMNS": ""}).stdout


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--since=10"], "no unit"),
        (["--until=3/4/2024"], "day or the month"),
        (["--since=5m", "--until=10m"], "is not before"),
        (["--pid=nginx"], "--service"),
        (["--label=route"], "KEY=VALUE"),
        (["--focus=("], "not a regular expression"),
        (["--metric=heap"], "alloc"),
    ],
)
def test_a_bad_filter_names_its_cause(options, cause):
    assert cause in run(PROF, "report", *options, status=2).stderr


def test_several_inputs_are_merged_and_a_copy_counts_once(tmp_path):
    first = write(tmp_path / "a", Process().sample("main", 1))
    second = write(tmp_path / "b", Process(pid=8).sample("main", 2))
    with open(second) as piped:
        done = run(PROF, "report", "--json", first, "-", first, stdin=piped)
    assert json.loads(done.stdout)["functions"][0]["self_samples"] == 3


def test_segments_outside_the_time_are_not_read(tmp_path):
    segment(tmp_path, 1, 0).write_bytes(b"damage that a reader would notice")
    segment(tmp_path, 2, 5, Process(start=START + 5 * MINUTE).sample("main", 8))
    assert report(tmp_path)["damaged_blocks"] == 1
    summary = report(tmp_path, "--since=2024-05-01T12:05Z")
    assert (summary["samples"], summary["damaged_blocks"]) == (8, 0)


def test_a_block_that_is_still_being_written_is_no_damage(tmp_path):
    path = segment(tmp_path, 1, 0, bytes(Process().sample("main", 1).sample("main", 2))[:-9])
    with open(path, "ab") as writer:
        fcntl.lockf(writer, fcntl.LOCK_EX)
        assert report(tmp_path)["samples"] == 1
        run(PROF, "check", tmp_path)
    assert "torn" in run(PROF, "check", tmp_path, status=1).stdout


def test_what_was_trimmed_from_a_store_is_not_lost(tmp_path):
    process = Process().sample("main", 100)
    process.time = START + 5 * MINUTE
    segment(tmp_path / "store", 2, 5, process.sample("main", 8).blocks[-1])
    assert report(tmp_path / "store")["lost_samples"] == 0
    shutil.copy(next(tmp_path.glob("store/*.prof")), tmp_path / "p")
    assert report(tmp_path / "p")["lost_samples"] == 100
