"""Redis, with I/O threads and a fork that saves, answers its clients as it does unprofiled."""

import hashlib
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import PROF, WATCHDOG_SECONDS, report, run, seconds_in, started, wait_until


def load_redis(path, client):
    """Pipelines commands on keys of its own, and gives a digest of the replies."""
    replies = hashlib.sha256()
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(path))
        lines = connection.makefile("rb")
        for batch in range(100):
            commands = "".join(
                f"ZADD {client} {i * batch % 977} {batch}.{i}\r\nZRANK {client} {batch}.{i}\r\n"
                for i in range(200)
            )
            connection.sendall(commands.encode())
            replies.update(b"".join(lines.readline() for _ in range(400)))
    return replies.hexdigest()


def serve_redis(folder, *wrapper):
    """Gives what the clients were told, and the digest of the data that a fork saved."""
    folder.mkdir()
    path = folder / "socket"
    settings = ("--port", 0, "--unixsocket", path, "--save", "", "--enable-debug-command", "yes")
    settings += ("--io-threads", 2, "--logfile", "log")

    def ask(*words):
        return run("redis-cli", "-s", path, *words, status=None).stdout

    with started(*wrapper, "redis-server", *settings, cwd=folder) as server:
        wait_until(lambda: "PONG" in ask("ping"))
        with ThreadPoolExecutor(4) as clients:
            replies = list(clients.map(load_redis, [path] * 4, "abcd"))
        ask("bgsave")
        wait_until(lambda: "rdb_bgsave_in_progress:0" in ask("info", "persistence"))
        assert ask("debug", "reload", "nosave") == "OK\n"
        digest = ask("debug", "digest")
        times = dict(line.split(":") for line in ask("info", "cpu").split() if ":" in line)
        server.terminate()
        assert server.wait(WATCHDOG_SECONDS) == 0
    used = sum(float(value) for name, value in times.items() if "main_thread" not in name)
    return (replies, digest), used


@pytest.mark.soak
def test_redis_under_load(folder):
    profile = folder / "profile"
    control, _ = serve_redis(folder / "plain")
    profiled, used = serve_redis(
        folder / "profiled", PROF, "record", "-o", profile, "-q", "-F", 4000
    )
    assert profiled == control
    summary = report(profile)
    assert 0.85 * used <= summary["seconds"] <= 1.05 * used and summary["lost_samples"] == 0
    assert seconds_in(summary, "processCommand") > 0.3 * summary["seconds"]
    assert seconds_in(summary, "rdbSaveBackground") > 0
