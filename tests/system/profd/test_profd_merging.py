"""A finished segment is replaced by a smaller one, and no reader can tell."""

import os
import shutil
import signal
import time

import pyroscope
from format_reader import is_self_contained, read_blocks, segments
from harness import PROF, SOURCE, report, run, started, wait_until
from memory import PRELOAD_ALLOC, obeying
from service import Client, now, profd, stored_samples
from synthetic import MILLISECOND

SECOND = 1_000_000


def is_merged(segment):
    return all(block.merged for block in read_blocks(segment))


def merge(folder, *flags):
    """Runs profd on a store that looks two minutes old, until its last segment is merged."""
    files, then = segments(folder / "store"), time.time() - 120
    for file in files:
        os.utime(file, (then, then))
    with profd(folder, *flags) as daemon:
        wait_until(lambda: is_merged(files[-1]))
        size = daemon.status()["store"]["bytes"]
        blocks = daemon.stop()
    kept = [file for file in daemon.store.rglob("*") if file.is_file()]
    assert size == sum(file.stat().st_size for file in kept)
    assert all(abs(file.stat().st_mtime - then) < 0.01 for file in files)
    assert all(map(is_self_contained, blocks))
    return blocks


def size_of(store):
    return sum(file.stat().st_size for file in segments(store))


def send_seconds(daemon, seconds, samples=5):
    """Two clients in turn, with samples in each of so many past seconds, two seconds apart."""
    start = now() - 2 * seconds * SECOND
    one, two = Client("one", start=start), Client("two", start=start)
    with one.hello(daemon), two.hello(daemon):
        for second in range(seconds):
            for client, count in (one, samples), (two, samples + 1):
                times = (start + 2 * second * SECOND + step for step in range(count))
                client.send_batch(client.batch(0, *map(client.sample, times)))
    return start


def test_every_report_stays_the_same_and_the_store_shrinks(folder):
    with profd(folder) as daemon:
        start = send_seconds(daemon, 100)
        before = daemon.stop()
    windows = [(), ("--by", "process")] + [
        ("--since", f"@{start // SECOND + first}", "--until", f"@{start // SECOND + last}")
        for first, last in ((10, 20), (55, 130), (190, 300))
    ]
    reports, size = [report(daemon.store, *each) for each in windows], size_of(daemon.store)

    after = merge(folder)
    assert sorted(stored_samples(after)) == sorted(stored_samples(before))
    assert sum(block.merged for block in after) == len(before) >= 200
    for times in ([sample.time for sample in block.samples] for block in after if block.samples):
        assert max(times) - min(times) <= 60 * SECOND
    assert [report(daemon.store, *each) for each in windows] == reports
    assert size_of(daemon.store) < size / 4
    run(PROF, "check", daemon.store)


def test_parts_that_are_too_large_together_go_into_several_blocks(folder):
    with profd(folder) as daemon:
        send_seconds(daemon, 28, 1500)
        before = daemon.stop()
    after = merge(folder)
    assert sorted(stored_samples(after)) == sorted(stored_samples(before))
    assert len([block for block in after if block.merged > 5]) >= 4


def test_the_heap_of_a_real_program_reads_the_same(folder, program):
    with profd(folder) as daemon:
        with obeying(program("memory/heap.c"), env=daemon.environment() | PRELOAD_ALLOC) as child:
            for _ in range(3):
                child.do("leak 20")
                written = daemon.status()["written_bytes"]
                wait_until(lambda: daemon.status()["written_bytes"] > written)
        daemon.stop()
    metrics = [("--metric", metric) for metric in ("time", "alloc", "live", "peak")]
    before = [report(daemon.store, *metric) for metric in metrics]
    assert max(block.merged for block in merge(folder)) > 1
    assert [report(daemon.store, *metric) for metric in metrics] == before


def test_a_store_of_the_first_release_is_merged_whole(folder):
    store = shutil.copytree(SOURCE / "tests" / "golden" / "v1-store", folder / "store")
    before = report(store)
    merge(folder, "--max-age", "100y")
    assert report(store) == before
    run(PROF, "check", store)


def test_a_damaged_segment_is_left_as_it_is(folder):
    for _ in range(2):
        with profd(folder) as daemon:
            send_seconds(daemon, 2)
            daemon.stop()
    first, *_, last = segments(daemon.store)
    damaged = first.read_bytes()[:-1] + b"?"
    first.write_bytes(damaged)
    for file in segments(daemon.store):
        os.utime(file, (time.time() - 120,) * 2)
    with profd(folder) as daemon:
        wait_until(lambda: is_merged(last))
        assert f"{first.name} stays as it is: it is damaged" in daemon.log()
    assert first.read_bytes() == damaged


def test_a_follower_goes_on_in_the_middle_of_a_merged_block(folder):
    def follow_until(server, samples):
        flags = ("--follow", "--interval", "1s", "--state", folder / "state")
        with started(PROF, "push", "--url", server.url, *flags, store, env={"no_proxy": "*"}) as it:
            wait_until(lambda: server.total() >= samples * MILLISECOND)
            it.send_signal(signal.SIGTERM)
            assert it.wait(60) == 0
        assert server.total() == samples * MILLISECOND

    store = folder / "store"
    with pyroscope.serving() as server:
        with profd(folder) as daemon, Client().hello(daemon) as client:
            client.send_batch(client.batch(3))
            follow_until(server, 3)
            client.send_batch(client.batch(4))
            daemon.stop()
        assert [len(block.samples) for block in merge(folder) if block.merged > 1] == [7]
        follow_until(server, 7)
        with profd(folder) as daemon, Client().hello(daemon) as client:
            client.send_batch(client.batch(5))
            follow_until(server, 12)


def test_a_query_counts_no_loss_from_outside_its_time(folder):
    start = now() - 100 * SECOND
    with profd(folder) as daemon, Client(start=start).hello(daemon) as client:
        for second in range(0, 50, 2):
            if second == 10:
                client.samples += [None] * 500
            client.send_batch(client.batch(0, client.sample(start + second * SECOND)))
        daemon.stop()
    assert max(block.merged for block in merge(folder)) > 20

    def lost(first, last):
        since, until = (f"@{start // SECOND + second}" for second in (first, last))
        return report(daemon.store, "--since", since, "--until", until)["lost_samples"]

    assert (lost(1, 7), lost(5, 15), lost(40, 46)) == (0, 500, 0)
