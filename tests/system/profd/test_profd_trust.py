"""A client that breaks the rules harms neither profd nor another client."""

import contextlib
import fcntl
import os
import random
import shutil
import struct
import threading

import pytest
from format_reader import records_of
from harness import PROFD, report, run, wait_until
from privileges import needs_root
from service import BINARIES, HELLO, LOOSE, RAW
from service import Client, as_user, connect, profd, stored_samples, was_closed
from synthetic import block, record


@pytest.fixture
def daemon(folder):
    """After the test, it must still store a good client's samples and stop cleanly."""
    with profd(folder) as running:
        yield running
        with Client("good").hello(running) as client:
            client.send_batch(client.batch(3))
            assert set(client.samples) <= set(stored_samples(running.stop()))


def test_a_bad_first_message_ends_the_connection(daemon):
    geometry = struct.pack("<II", 4096, 0)
    with Client() as client:
        good = block(geometry + client.process, kind=HELLO)
        messages = [
            b"GET / HTTP/1.1\r\n\r\n",
            bytes(100_000),
            good[:-1],
            good[:-1] + b"!",
            block(geometry + client.process, kind=HELLO, version=2),
            block(geometry + client.process, kind=HELLO, stream=0),
            block(geometry + record(2, 1), kind=HELLO),
            block(b"", kind=HELLO),
            block(client.batch(1), kind=RAW),
        ]
    for message in messages:
        with connect(daemon) as connection:
            connection.send(message)
            assert was_closed(connection)
    assert daemon.status()["refused_connections"] == len(messages)
    assert daemon.log().count(f"sent away pid {os.getpid()}") == len(messages)


def test_memory_that_could_shrink_or_is_too_small_is_refused(daemon):
    with Client().hello(daemon, seals=fcntl.F_SEAL_GROW) as client:
        assert was_closed(client.connection) and "not sealed" in daemon.log()
    for geometry, cause in (((1 << 16, 2), "smaller than"), ((0, 1), "impossible size")):
        with Client() as client:
            client.geometry = geometry
            assert was_closed(client.hello(daemon).connection) and cause in daemon.log()


def test_scribbled_memory_is_survived(daemon):
    chance = random.Random(1)
    for _ in range(100):
        with Client() as client:
            client.write_ring(client.batch(50))
            for _ in range(4):
                os.pwrite(client.memfd, chance.randbytes(2), 4096 + chance.randrange(2000))
            word = chance.choice([0, 4, client.head, 1 << 20, (1 << 64) - 4])
            client.set_word(chance.choice([0, 8, 16, 64]), word)
            client.hello(daemon)
    wait_until(lambda: (now := daemon.status())["connections"] == 100 and not now["clients"])
    assert daemon.status()["malformed_blocks"]


def test_a_malformed_block_costs_only_its_own_rest(daemon):
    with Client().hello(daemon) as client:
        client.send_batch(client.batch(2, struct.pack("<HH", 7, 2)))
        client.send(LOOSE, client.sample())
        client.send_batch(client.batch(2))
    status = wait_until(lambda: (now := daemon.status())["samples"] >= 4 and now)
    assert (status["samples"], status["malformed_blocks"]) == (4, 2)
    assert report(daemon.store)["lost_samples"] == 1


def test_descriptors_that_were_not_asked_for_are_closed(daemon):
    reader, writer = os.pipe()
    with Client().hello(daemon) as client:
        client.send(LOOSE, b"", [writer] * 200)
        client.send(BINARIES, record(3, 1, 1, "not a module"), [writer] * 3)
        os.close(writer)
        assert os.read(reader, 1) == b""
    os.close(reader)


def test_a_flood_neither_starves_others_nor_grows_profd(folder):
    def flood():
        with contextlib.suppress(OSError):
            while not done.is_set():
                flooder.send_batch(batch)

    done = threading.Event()
    with profd(folder) as daemon, Client(slot_size=1 << 20, slots=16384).hello(daemon) as flooder:
        os.pwrite(flooder.memfd, struct.pack("<Q", 16384), 0)
        batch = flooder.batch(2000)
        (thread := threading.Thread(target=flood)).start()
        try:
            with Client("meek").hello(daemon) as client:
                client.write_ring(client.batch(5))
                client.set_word(16, client.head)
                wait_until(client.stored)
            assert thread.is_alive() and daemon.kernel_figure("VmHWM") < 64 << 10
        finally:
            done.set()
            thread.join()


def test_silent_connections_give_way(folder):
    with profd(folder, wrapper=("prlimit", "--nofile=100")) as daemon:
        with contextlib.ExitStack() as stack:
            silent = [stack.enter_context(connect(daemon)) for _ in range(120)]
            client = stack.enter_context(Client().hello(daemon))
            client.send_batch(client.batch(3))
            assert was_closed(silent[0]) and stored_samples(daemon.stop()) == client.samples
    assert len(daemon.log().splitlines()) < 30


@needs_root
def test_one_user_cannot_take_every_connection(folder):
    with profd(folder, "--group", 4000, wrapper=("prlimit", "--nofile=100")) as daemon:
        with contextlib.ExitStack() as stack:
            daemon.freeze()
            with as_user(4001, 4000):
                for _ in range(30):
                    stack.enter_context(Client("greedy").hello(daemon))
            client = stack.enter_context(Client().hello(daemon))
            client.send_batch(client.batch(3))
            assert stored_samples(daemon.stop()) == client.samples
    assert "uid 4001: that user has its share" in daemon.log()


@needs_root
@pytest.mark.parametrize("flags", [(), ("--group", 4000)])
def test_only_the_owner_and_the_group_connect_and_read(folder, flags):
    def may(action):
        with contextlib.suppress(PermissionError), action():
            return True
        return False

    with profd(folder, *flags, umask=0) as daemon:
        with Client().hello(daemon) as client:
            client.send_batch(client.batch(1))
        wait_until(lambda: daemon.status()["samples"])
        (segment,) = daemon.store.glob("*.prof")
        for gid, admitted in ((4000, bool(flags)), (4001, False)):
            with as_user(4001, gid):
                assert may(lambda: connect(daemon)) == may(segment.open) == admitted
                assert not may(lambda: segment.open("a"))


@needs_root
def test_a_user_cannot_pass_as_another_nor_supply_its_binaries(folder):
    module = record(5, 2, 0, 4096, 0, 0, 0, b"\xab", "/app")
    with profd(folder, "--group", 4000) as daemon:
        for uid in (4001, 0):
            (folder / str(uid)).write_text(f"binary of {uid}")
            with as_user(uid, 4000), Client(pid=1, uid=0, stream=77).hello(daemon) as client:
                with open(folder / str(uid)) as file:
                    client.send(BINARIES, module, [file.fileno()])
                client.send_batch(client.batch(3))
        blocks = daemon.stop()
    owners = {(b.stream, p["uid"], p["pid"]) for b in blocks for p in records_of([b], "process")}
    assert sorted(owner[1:] for owner in owners) == [(0, os.getpid()), (4001, os.getpid())]
    assert len({owner[0] for owner in owners}) == 2 and report(daemon.store)["samples"] == 6
    for uid in (4001, 0):
        assert (daemon.store / f"binaries/{uid}/ab").read_text() == f"binary of {uid}"


@needs_root
def test_the_library_keeps_its_memory_from_another_user_s_socket(folder, program):
    os.chown(folder, 4001, 4001)
    shutil.copy(PROFD, folder)
    with profd(folder, program=folder / "profd", user=4001, group=4001) as daemon:
        refused = run(program("split.c"), 0.05, env=daemon.environment())
        assert "belongs to another user" in refused.stderr
        assert daemon.status()["connections"] == 0
        run(program("split.c"), 0.05, env=daemon.environment(PROF_SOCKET_OWNER=4001))
        assert stored_samples(daemon.stop())
