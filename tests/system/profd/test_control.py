"""prof control reaches the clients that it names and may control, and they follow it."""

import os
import shutil

import pytest
from harness import PROF, run, wait_until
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


@pytest.mark.skipif(os.geteuid() != 0, reason="acting as other users needs root")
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
