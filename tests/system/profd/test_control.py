"""prof control reaches the clients that it names and may control, and they follow it."""

import contextlib
import os
import shutil

import pytest
from format_reader import distinct_samples, read_blocks, records_of
from harness import LIBPROF, PROF, report, run, seconds_in, started, wait_until
from privileges import needs_perf, needs_root
from service import CONTROL, LOOSE, Client, as_user, connect, now, profd, was_closed
from synthetic import block, encode, record


def control(daemon, *words, prof=PROF, **options):
    return run(prof, "control", "--socket", daemon.socket, *words, **options)


def join(daemon, service):
    return Client(service).take_requests().hello(daemon)


def test_only_the_chosen_clients_are_asked(folder):
    with profd(folder) as daemon, join(daemon, "api") as api, join(daemon, b"db\x1b[2J") as db:
        paused = control(daemon, "--service", "api", "pause").stdout
        assert paused == f"Paused 1 process: api (pid {os.getpid()})\n"
        assert (api.requests(), db.requests()) == ((99, 1, 0), (99, 0, 0))
        assert "paused" in run(PROF, "status", "--socket", daemon.socket).stdout
        told = control(daemon, "--pid", os.getpid(), "frequency", 500).stdout
        assert "Still paused: 1" in told and "\x1b" not in told
        control(daemon, "resume")
        assert api.requests() == db.requests() == (500, 0, 0)
        for choice in (("--pid", 1), ("--service", "ap")):
            assert "no such client" in control(daemon, *choice, "pause", status=1).stderr
        assert [(c["frequency"], c["paused"]) for c in daemon.status()["clients"]] == 2 * [
            (500, False)
        ]


@needs_root
def test_only_a_client_s_own_user_and_root_may(folder):
    shutil.copy(PROF, folder)
    with profd(folder, "--group", 4000) as daemon:
        with as_user(4001, 4000):
            own = join(daemon, "own")
        with as_user(4002, 4000):
            other = join(daemon, "other")
        with own, other:
            result = control(daemon, "pause", prof=folder / "prof", user=4001, group=4000, status=1)
            assert "own user or root may control 1 process: other" in result.stderr
            assert (own.requests()[1], other.requests()[1]) == (1, 0)
            control(daemon, "pause")
            assert other.requests()[1] == 1
    assert "uid 4001 paused 1" in daemon.log()


def test_a_client_that_cannot_follow_is_named(folder):
    with profd(folder) as daemon, Client("old").hello(daemon) as old:
        with join(daemon, "sandboxed") as dormant:
            dormant.send(LOOSE, record(10, now(), 6, 0))
            wait_until(lambda: daemon.status()["clients"][1]["dormant"])
            told = control(daemon, "pause", status=1).stderr
            assert old.requests() == (0, 0, 0)
    assert "for good in 1 process: sandboxed" in told and "profd in 1 process: old" in told


def test_a_malformed_request_changes_nothing(folder):
    with profd(folder) as daemon, join(daemon, "api") as client:
        for fields in ((3, 0, 0, ""), (3, 10001, 0, ""), (9, 0, 0, ""), (1, 0, 0, "", 1), (1,)):
            with connect(daemon) as connection:
                connection.send(block(b"".join(map(encode, fields)), kind=CONTROL))
                assert was_closed(connection)
        assert client.requests() == (99, 0, 0)


def test_a_rate_is_read_as_people_type_it(folder):
    with profd(folder) as daemon, join(daemon, "api") as client:
        for *words, hertz in (["4k", 4000], ["1.5 kHz", 1500], ["49", "Hz", 49], [" 7\r\n", 7]):
            control(daemon, "Frequency", *words)
            assert client.requests()[0] == hertz
        for *words, cause in (
            ["frequency", "1,500", "comma"],
            ["frequency", "0", "from 1 to 10000"],
            ["frequency", "20k", "from 1 to 10000"],
            ["frequency", "say pause, resume"],
            ["--pid", "0", "pause", "one process id"],
            ["--service", "", "pause", "needs a name"],
        ):
            assert cause in control(daemon, *words, status=2).stderr
        assert client.requests() == (7, 0, 0)


PAUSED = 8


@contextlib.contextmanager
def commanded(program, variables):
    """Gives a function that has on_command.c work, and returns the seconds that it took."""

    def work(name, seconds):
        print(name, seconds, file=child.stdin, flush=True)
        return float(child.stdout.readline())

    with started(program("on_command.c"), env=variables, stdin=-1) as child:
        work("first", 0.03)
        yield work
        child.stdin.close()
        assert child.wait() == 0


def paused_seconds(blocks):
    by_stream = {}
    for one in blocks:
        for tally in records_of([one], "tally"):
            by_stream[one.stream] = max(by_stream.get(one.stream, 0), tally["counters"][PAUSED])
    return sum(by_stream.values()) / 1e9


def assert_nothing_is_lost(summary):
    assert summary["lost_samples"] == 0
    assert summary["losses"]["uncovered_seconds"] < 0.05 * summary["seconds"]


@needs_perf
def test_a_paused_program_takes_no_samples_until_it_is_resumed(folder, program):
    with profd(folder) as daemon:
        with commanded(program, daemon.environment()) as work:
            control(daemon, "pause")
            paused = work("first", 0.05) + work("second", 0.4)
            control(daemon, "resume")
            work("first", 0.12)
            resumed = work("threads", 0.2)
        blocks = daemon.stop()
    summary = report(daemon.store)
    assert "second" not in {row["name"] for row in summary["functions"]}
    assert seconds_in(summary, "third") == pytest.approx(resumed, rel=0.1)
    assert paused - 0.03 < paused_seconds(blocks) < paused + 0.12
    assert_nothing_is_lost(summary)


@pytest.mark.parametrize("old, new", [(49, 999), (999, 99)])
def test_a_new_rate_reaches_every_thread_and_keeps_the_time_right(folder, program, old, new):
    with profd(folder) as daemon:
        with commanded(program, daemon.environment(old)) as work:
            control(daemon, "frequency", new)
            work("first", 0.05)
            changed_at = now()
            spent = work("threads", 0.3)
        samples = [s for s in distinct_samples(daemon.stop()).values() if s.time > changed_at]
    # Without the perf clock, the kernel's tick is the limit.
    has_perf = any(sample.flags & 8 for sample in samples)
    assert (new if has_perf else min(new, 100)) * 0.8 < len(samples) / spent < new * 1.2
    summary = report(daemon.store)
    assert seconds_in(summary, "third") == pytest.approx(spent, rel=0.1)


def test_a_child_inherits_a_pause_that_its_idle_parent_has_not_noticed(folder, program):
    with profd(folder) as daemon:
        with commanded(program, daemon.environment(10)) as work:
            control(daemon, "pause")
            work("fork", 0.3)
        blocks = daemon.stop()
    assert paused_seconds(blocks) == pytest.approx(0.3, rel=0.1)
    assert sum(sample.value for sample in distinct_samples(blocks).values()) <= 0.1e9


def test_a_pause_stops_the_wall_clock_too_and_outlasts_profd(folder, program):
    with profd(folder) as first:
        with commanded(program, first.environment(PROF_CLOCK="wall")) as work:
            control(first, "pause")
            work("first", 0.05)
            first.stop()
            with profd(folder) as second:
                wait_until(lambda: work("sleep", 0.2) and second.status()["clients"])
                assert second.status()["clients"][0]["paused"]
                control(second, "resume")
                work("first", 0.15)
                began = now()
                work("sleep", 0.5)
                slept = (now() - began) / 1e6
                work("first", 0.02)
                wait_until(lambda: second.status()["samples"])
                second.stop()
    assert seconds_in(report("--wall", first.store), "rest") == pytest.approx(slept, rel=0.15)


@pytest.mark.parametrize("window, sampled", [("{past},{far}", True), ("{far},0", False)])
def test_a_window_decides_whether_a_program_is_sampled(folder, program, window, sampled):
    window = window.format(past=now() - 10**6, far=now() + 10**9)
    variables = {"LD_PRELOAD": LIBPROF, "PROF_OUTPUT": folder / "out", "PROF_WINDOW": window}
    run(program("split.c"), 0.2, env=variables)
    blocks = read_blocks(folder / "out")
    assert bool(distinct_samples(blocks)) == sampled
    assert paused_seconds(blocks) == pytest.approx(0 if sampled else 0.21, abs=0.02)


def test_sampling_begins_and_ends_with_its_window(folder, program):
    begins, ends = now() + 300_000, now() + 900_000
    variables = {"LD_PRELOAD": LIBPROF, "PROF_OUTPUT": folder / "out"}
    with commanded(program, variables | {"PROF_WINDOW": f"{begins},{ends}"}) as work:
        while now() < ends:
            work("first", 0.02)
        work("first", 0.02)
        work("second", 0.2)
    times = [sample.time for sample in distinct_samples(read_blocks(folder / "out")).values()]
    assert begins <= min(times) and sum(time > ends for time in times) <= 1
