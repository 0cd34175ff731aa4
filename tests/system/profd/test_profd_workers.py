"""Forked workers share their parent's connection, and profd times those that cannot report."""

import contextlib
import os
import socket
import struct
import time
import traceback

import pytest
from format_reader import read_blocks, records_of
from harness import PROFD, WATCHDOG_SECONDS, started, wait_until
from privileges import needs_root
from service import (
    BINARIES,
    GOODBYE,
    HELLO,
    LOOSE,
    Client,
    Profd,
    connect,
    now,
    profd,
    stored_samples,
)
from synthetic import MILLISECOND, record

CPU, CHARGED, STARTUP = 5, 6, 7
PERF_REFUSED, SECCOMP = 0, 6


@contextlib.contextmanager
def worker(work):
    """Gives the pid and the number that `work` returned, and keeps the process until the end."""
    ours, theirs = socket.socketpair()
    if not (pid := os.fork()):
        try:
            ours.close()
            theirs.send(struct.pack("<Q", work() or 0))
            theirs.recv(1)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    theirs.close()
    ours.settimeout(WATCHDOG_SECONDS)
    try:
        yield pid, struct.unpack("<Q", ours.recv(8))[0]
    finally:
        ours.send(b".")
        ours.close()
        os.waitpid(pid, 0)


def samples_by_process(blocks):
    counts = {}
    for block in blocks:
        process = records_of([block], "process")[0]
        key = (process["pid"], process["uid"])
        counts[key] = counts.get(key, 0) + len(block.samples)
    return counts


@needs_root
def test_workers_on_one_connection_are_known_by_their_own_pid_and_uid(folder):
    def work():
        os.setuid(4001)
        client = Client(pid=1, uid=0).hello(daemon, connection=parent.connection)
        client.send(BINARIES, record(5, 2, 0, 4096, 0, 0, 0, b"\xab", "/app"), [binary.fileno()])
        client.write_ring(sent := client.batch(2))
        client.send(1, sent)
        client.write_ring(client.batch(3))

    (folder / "app").write_text("binary")
    with profd(folder) as daemon, Client().hello(daemon) as parent, open(folder / "app") as binary:
        with worker(work) as (first, _), worker(work) as (second, _):
            wait_until(lambda: len(daemon.status()["clients"]) == 3)
        wait_until(lambda: len(daemon.status()["clients"]) == 1)
        parent.send_batch(parent.batch(1))
        counts = samples_by_process(daemon.stop())
    assert counts == {(os.getpid(), 0): 1, (first, 4001): 5, (second, 4001): 5}
    assert [path.parent.name for path in daemon.store.glob("binaries/*/*")] == ["4001"]


def test_a_connection_outlives_the_process_that_opened_it(folder):
    def open_it():
        shared.connect(str(daemon.socket))
        client = Client().hello(daemon, connection=shared)
        client.send_batch(client.batch(1))

    with profd(folder) as daemon, socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as shared:
        with worker(open_it) as (opener, _):
            pass
        wait_until(lambda: (status := daemon.status())["samples"] and not status["clients"])
        with Client().hello(daemon, connection=shared) as client:
            client.send_batch(client.batch(2))
            counts = samples_by_process(daemon.stop())
    assert counts == {(opener, os.getuid()): 1, (os.getpid(), os.getuid()): 2}


def test_a_worker_that_ended_before_profd_read_it_loses_nothing(folder):
    def work():
        client = Client().hello(daemon, connection=parent.connection)
        for _ in range(40):
            client.send_batch(client.batch(1))

    with profd(folder) as daemon, Client().hello(daemon) as parent:
        daemon.freeze()
        with worker(work):
            pass
        assert len(stored_samples(daemon.stop())) == 40


def test_a_worker_can_neither_write_its_parent_s_stream_nor_end_the_connection(folder):
    def work():
        parent.send_batch(parent.batch(7))
        parent.connection.send(b"a line of the program's log\n")
        parent.connection.send(b"")

    with profd(folder) as daemon, Client().hello(daemon) as parent, worker(work):
        parent.send_batch(parent.batch(2))
        assert wait_until(lambda: (s := daemon.status())["samples"] and s)["malformed_blocks"] == 3
        assert stored_samples(daemon.stop()) == parent.samples


def test_a_stream_may_say_hello_again_on_the_same_connection(folder):
    with profd(folder) as daemon, Client().hello(daemon) as client:
        client.send_batch(client.batch(2))
        client.hello(daemon, connection=client.connection).send_batch(client.batch(3))
        assert len(daemon.status()["clients"]) == 1
        blocks = daemon.stop()
    assert stored_samples(blocks) == client.samples
    assert [block.sequence for block in blocks] == list(range(len(blocks)))


def test_only_the_parent_of_a_private_profd_speaks_for_other_processes(folder):
    def speak_for(*pids):
        with connect(daemon) as connection:
            for pid in pids:
                with Client(pid=pid, uid=7, stream=pid) as client:
                    client.connection = connection.dup()
                    client.send(HELLO, bytes(8) + client.process)
                    client.send_batch(client.batch(2))
                    if pid % 2:
                        client.send(GOODBYE, b"")
            wait_until(lambda: len(daemon.status()["clients"]) == len(pids) // 2)

    daemon, pids = Profd(folder), range(5_000_000, 5_000_100)
    command = ("prlimit", "--nofile=100", PROFD, "--socket", daemon.socket, "--output", "out")
    with started(*command, cwd=folder) as daemon.process:
        wait_until(daemon.listens)
        speak_for(*pids)
        with worker(lambda: speak_for(1)) as (other, _):
            daemon.process.terminate()
            daemon.process.wait()
    expected = {(pid, 7): 2 for pid in pids} | {(other, os.getuid()): 2}
    assert samples_by_process(read_blocks(folder / "out")) == expected


def test_every_block_repeats_the_obstacles(folder):
    with profd(folder) as daemon, Client().hello(daemon) as client:
        client.send(LOOSE, record(10, at := now(), PERF_REFUSED, 13))
        for age in (9, 6, 3):
            client.send_batch(client.batch(0, client.sample(at - age * 10**6)))
        blocks = daemon.stop()
    obstacle = {"type": "obstacle", "time": at, "kind": PERF_REFUSED, "error": 13}
    assert len(blocks) >= 3 and all(records_of([b], "obstacle") == [obstacle] for b in blocks)


def counters_in(store):
    tallies = [tally["counters"] for tally in records_of(read_blocks(store), "tally")]
    return [max(column) for column in zip([0] * 8, *tallies)]


def test_samples_that_wait_in_a_ring_are_not_taken_for_uncovered_time(folder):
    def work():
        origin = time.process_time_ns()
        kept.append(client := Client().hello(daemon, cpu_clock_origin=origin))
        client.send_batch(client.batch(1))
        time.sleep(1)  # past the first salvage, and before the clock is read
        client.write_ring(client.batch(200))
        while time.process_time_ns() - origin < 200 * MILLISECOND:
            pass
        time.sleep(0.5)
        client.send(LOOSE, b"")  # in case we were so late that profd has stopped looking
        return 0

    kept = []
    with profd(folder) as daemon, worker(work):
        wait_until(lambda: daemon.status()["samples"] == 201)
        counters = counters_in(daemon.store)
    assert counters[CPU] - counters[CHARGED] < 41 * MILLISECOND


@pytest.mark.parametrize("dormant", [False, True])
def test_the_cpu_time_of_a_process_that_falls_silent_is_read_from_its_clock(folder, dormant):
    def burn(until):
        while time.process_time() < until:
            pass

    def work():
        burn(0.1)
        origin = time.process_time_ns() - 2 * MILLISECOND
        kept.append(client := Client().hello(daemon, cpu_clock_origin=origin))
        client.send(LOOSE, record(8, now() - 1, 8, 0, 0, 0, 0, 0, *[2 * MILLISECOND] * 3))
        client.send_batch(client.batch(5))
        if dormant:
            client.send(LOOSE, record(10, now(), SECCOMP, 0))
            client.send(GOODBYE, b"")
            client.connection.close()
        burn(0.4)
        return time.process_time_ns() - origin

    kept = []
    with profd(folder) as daemon:
        with worker(work) as (_, spent):
            # A process that only seems silent may lag by four samples of 10 ms.
            wait_until(lambda: counters_in(daemon.store)[CPU] >= spent - (not dormant) * 41e6)
            counters = counters_in(daemon.store)
        wait_until(lambda: not daemon.status()["clients"])
    assert counters[CPU] < spent + 20 * MILLISECOND
    assert (counters[CHARGED], counters[STARTUP]) == (7 * MILLISECOND, 2 * MILLISECOND)


def test_profd_stops_without_waiting_for_a_dormant_process(folder):
    with profd(folder) as daemon:
        with Client().hello(daemon, cpu_clock_origin=0) as client:
            client.send(LOOSE, record(10, now(), SECCOMP, 0))
        wait_until(lambda: any(listed["dormant"] for listed in daemon.status()["clients"]))
        before = time.process_time_ns()
        daemon.stop()
    assert before <= counters_in(daemon.store)[CPU] <= time.process_time_ns()
