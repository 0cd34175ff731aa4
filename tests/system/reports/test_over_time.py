"""Finding when and where: --by time, times from the start, and a diff of two periods or labels."""

import json
import random

import pytest
from harness import BUILD, PROF, environment, report, run
from synthetic import MILLISECOND, OFF_CPU, START, Process, run_record, write

SECOND = 1_000_000
UTC = {"TZ": "UTC"}


def busy(process, seconds, stack, cpus, **options):
    """In each of these seconds from START, ten samples that keep so many CPUs busy."""
    for second in seconds:
        process.time = START + second * SECOND
        process.sample(stack, 10, int(cpus * 100 * MILLISECOND), gap=SECOND // 10, **options)
    return process


def steady(process, seconds, stack, cpus, **options):
    """The same with 20 samples for each CPU, give or take a tenth."""
    chance = random.Random(seconds.start)
    for second in seconds:
        process.time = START + second * SECOND
        count = round(20 * cpus * chance.uniform(0.9, 1.1))
        process.sample(stack, count, 50 * MILLISECOND, gap=SECOND // count, **options)
    return process


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """Twenty minutes of three services. The quietest has a spike of 20 s, from 12:13:10."""
    api = steady(Process("api", 1), range(1200), "main;parse", 2)
    search = steady(Process("search", 2), range(1200), "main;look_up", 0.5)
    steady(search, range(790, 810), "main;rebuild;sort", 1.5)
    idle = busy(Process("redis", 3, wall=True), range(1200), "main;epoll_wait", 4, flags=OFF_CPU)
    return write(tmp_path_factory.mktemp("night") / "last night", api, search, idle)


def paste(command):
    """Runs a command that prof has printed, as a user would."""
    path = {"PATH": f"{BUILD / 'bin'}:{environment()['PATH']}"}
    return json.loads(run("bash", "-c", command + " --json", env=path).stdout)


def diff(*arguments, **options):
    return json.loads(run(PROF, "diff", "--json", *arguments, **options).stdout)


def test_intervals_add_up_to_the_report_and_name_their_leaders(night):
    view = report(night, "--by", "time")
    assert view["interval_seconds"] == 60 and len(view["intervals"]) == 20
    assert sum(row["seconds"] for row in view["intervals"]) == pytest.approx(
        report(night)["seconds"]
    )
    for row in view["intervals"][::7]:
        alone = report(night, "--since", row["start"], "--until", row["end"])
        assert (row["samples"], row["seconds"]) == (alone["samples"], alone["seconds"])
        assert row["load"] == pytest.approx(2.5, rel=0.03)
        assert [service["name"] for service in row["services"]] == ["api", "search"]
        assert row["functions"][0]["name"] == "parse"
    assert [row["start"][11:16] for row in view["intervals"] if row["unusual"]] == ["12:13"]


@pytest.mark.parametrize("zone", ["UTC", "IST-5:30", "EDT4"])
def test_a_short_spike_is_found_and_its_commands_open_it(night, zone):
    done = run(PROF, "report", "--by=time", night, env={"TZ": zone})
    assert "for 20 s: search rose to" in done.stdout and "is in sort." in done.stdout
    opened, compared = (
        paste(line) for line in done.stdout.splitlines() if line.startswith("  prof ")
    )
    assert opened["functions"][0]["name"] == compared["functions"][0]["name"] == "sort"
    assert opened["seconds"] == pytest.approx(40, rel=0.05)
    assert compared["whole"]["change_seconds"] == pytest.approx(1.5, rel=0.1)


def test_a_steady_load_and_a_regular_job_are_not_unusual(tmp_path):
    api = steady(Process("api", 1), range(600), "parse", 1)
    job = Process("job", 2)
    for minute in range(10):
        steady(job, range(60 * minute, 60 * minute + 6), "collect", 2)
    assert report(write(tmp_path / "p", api, job), "--by=time")["unusual"] == []


def test_a_mild_rise_of_a_sparsely_sampled_service_is_found(tmp_path):
    chance, app = random.Random(3), Process()
    while (second := (app.time - START) / SECOND) < 300:
        rate = 25 if 100 <= second < 120 else 9
        app.sample("work", 1, 10 * MILLISECOND, gap=int(chance.expovariate(rate) * SECOND))
    (rise,) = report(write(tmp_path / "p", app), "--by=time")["unusual"]
    assert "12:01:38" <= rise["start"][11:19] <= "12:01:42"
    assert "12:01:58" <= rise["end"][11:19] <= "12:02:02"


def test_a_stall_is_unusual_and_a_late_start_is_not(tmp_path):
    api = steady(steady(Process("api", 1), range(200), "parse", 2), range(240, 400), "parse", 2)
    late = steady(Process("late", 2), range(100, 400), "work", 2)
    (stall,) = report(write(tmp_path / "p", api, late), "--by=time")["unusual"]
    assert (stall["service"], stall["load"], stall["start"][11:19]) == ("api", 0, "12:03:20")


def test_a_spike_over_many_callees_is_told_by_their_caller(tmp_path):
    app = steady(Process(), range(200), "main;serve", 1)
    for index in range(8):
        steady(app, range(100, 120), f"main;reindex;step{index}", 0.25)
    assert report(write(tmp_path / "p", app), "--by=time")["unusual"][0]["function"] == "reindex"


@pytest.mark.parametrize("name", ["it's $(touch made)", "-x *", "a\x1b[2Jb\nc"])
def test_a_service_name_stays_text_in_a_command(tmp_path, name):
    odd = steady(steady(Process(name, 1), range(100), "a", 1), range(50, 60), "b", 3)
    path = write(tmp_path / "p", odd, steady(Process("other", 2), range(100), "c", 1))
    command = report(path, "--by=time")["unusual"][0]["report_command"]
    assert command.isprintable()
    assert [process["name"] for process in paste(command)["processes"]] == [name]


def test_totals_stay_exact_when_functions_are_estimated(tmp_path):
    app = Process()
    for _ in range(500):
        app.sample("light", 450).sample("heavy", 50, 3 * MILLISECOND)
    view = report(write(tmp_path / "p", app), "--by=time", "--interval=50s")
    assert view["functions_estimated"]
    assert [(row["samples"], row["seconds"]) for row in view["intervals"]] == [(50_000, 60)] * 5
    assert view["intervals"][-1]["functions"][0]["self_seconds"] == pytest.approx(45, rel=0.1)


def test_times_count_from_the_start_of_the_input(tmp_path, night):
    assert report(night, "--since=+10m", "--until", "+ 10m30s") == report(
        night, "--since=2024-05-01T12:10:00Z", "--until=2024-05-01T12:10:30Z"
    )
    late = busy(Process(), range(3, 6), "work", 1)
    path = write(tmp_path / "p", run_record(), late)
    with open(path) as piped:
        done = run(PROF, "report", "--json", "--since=+4s", "-", stdin=piped)
    assert json.loads(done.stdout)["seconds"] == 2


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("report --since=+3", "a unit"),
        ("report --since=+5s --until=+2s", "is not before"),
        ("report --by=time --interval=0s", "1ms or more"),
        ("report --interval=1s", "--by time"),
        ("diff --by-label=version", "two values"),
        ("diff --split=+1s --vs", "exclude each other"),
    ],
)
def test_wrong_usage_names_its_cause(night, arguments, cause):
    assert cause in run(PROF, *arguments.split(), night, status=2).stderr


def test_unequal_periods_are_compared_as_rates(tmp_path):
    app = busy(busy(Process(), range(100), "same", 1), range(80, 100), "added", 0.5)
    path = write(tmp_path / "p", app)
    rows = {row["name"]: row["self"] for row in diff("--split=+80s", path)["functions"]}
    assert rows["same"]["old_seconds"] == 1 and not rows["same"]["beyond_noise"]
    assert rows["added"]["change_seconds"] == pytest.approx(0.5, rel=0.01)
    done = run(PROF, "diff", "--split=+80s", "--fail-above=20", path, status=1, env=UTC)
    assert "before 2024-05-01 12:01:20 UTC, for 1 min 20 s" in done.stdout
    assert "added grew by 50" in done.stderr
    assert "must lie between" in run(PROF, "diff", "--split=+1h", path, status=1).stderr


def test_two_values_of_a_label_are_compared_across_a_rollback(tmp_path):
    def version(number, pid, seconds, cpus):
        return busy(Process(pid=pid), seconds, "parse", cpus, labels={"version": number})

    parts = version("1", 1, range(100), 1), version("2", 2, range(100, 150), 2)
    path = write(tmp_path / "p", *parts, version("1", 3, range(150, 200), 1))
    whole = diff("--by-label", "version = 1, 2", path)["whole"]
    assert (whole["old_seconds"], whole["new_seconds"]) == pytest.approx((1, 2), rel=0.01)
    assert "version=2" in run(PROF, "diff", "--by-label=version=1,3", path, status=1).stderr


def test_two_files_can_be_compared_as_rates(tmp_path):
    paths = (write(tmp_path / str(n), busy(Process(), range(n), "work", 1)) for n in (30, 90))
    assert not diff("--rates", "--fail-above=1", *paths)["whole"]["beyond_noise"]
