"""A store keeps the names that its samples need from a perf map."""

import os
import time

from format_reader import is_self_contained, records_of
from harness import folded, wait_until
from service import PERF_MAP, Client, now, profd


def send_map(client, path):
    with open(path, "rb") as file:
        client.send(PERF_MAP, b"", [file.fileno()])


def sample(daemon, client, *addresses, at=None):
    """Waits until they are stored."""
    before = daemon.status()["samples"]
    client.send_batch(client.batch(0, *(client.sample(at, [address]) for address in addresses)))
    wait_until(lambda: daemon.status()["samples"] == before + len(addresses))


def leaves(*arguments):
    return sorted(stack[-1] for stack in folded(*arguments))


def test_only_the_sampled_names_are_kept_and_a_reused_address_gets_each_in_its_time(folder):
    with open(folder / "map", "w", buffering=1) as perf_map, profd(folder) as daemon:
        perf_map.write("".join(f"{n << 16:x} 100 unused{n}\n" for n in range(1, 100_000)))
        perf_map.write("1000 100 first\r\nno entry\n2000 100 JS:*parse /app/main.js:12:3\n")
        with Client().hello(daemon) as client:
            send_map(client, folder / "map")
            os.unlink(folder / "map")
            sample(daemon, client, 0x1010, 0x2000, 0x2100)
            perf_map.write("1000 20 second\n1000 20 still being writ")
            sample(daemon, client, 0x1010)
        blocks = daemon.stop()
    names = [b"first", b"parse main.js:12", b"second"]
    assert sorted(code["name"] for code in records_of(blocks, "code") if code["id"] > 1) == names
    assert all(map(is_self_contained, blocks))
    assert leaves(daemon.store) == ["[unknown code]", "first", "parse main.js:12", "second"]


def test_a_map_that_comes_at_the_exit_names_samples_of_earlier_segments(folder):
    (folder / "map").write_text("0x0000000000001000 0x0000000000000100 void Main.work()\n")
    with profd(folder, "--max-age", "30s") as daemon:
        with Client().hello(daemon) as client:
            sample(daemon, client, 0x1010, at=now() - 3600 * 10**6)
            time.sleep(2)  # a segment's lifetime at this age
            send_map(client, folder / "map")
        daemon.stop()
    assert len(list(daemon.store.glob("*.prof"))) == 2
    assert leaves("--until", "30m", daemon.store) == ["void Main.work()"]


def test_a_map_that_is_written_again_is_read_again(folder):
    (folder / "map").write_text("1000 100 old\n")
    with profd(folder) as daemon, Client().hello(daemon) as client:
        send_map(client, folder / "map")
        sample(daemon, client, 0x1000)
        (folder / "map").write_text("1000 100 new\n2000 100 other\n")
        sample(daemon, client, 0x1000)
    assert leaves(daemon.store) == ["new", "old"]


def test_a_map_that_is_no_regular_file_is_refused(folder):
    with profd(folder) as daemon, Client().hello(daemon) as client:
        send_map(client, "/dev/zero")
        sample(daemon, client, 0x1000)
        assert daemon.status()["malformed_blocks"] == 1
