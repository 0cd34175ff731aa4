"""Real programs, sampled at 4 kHz, do just what they do unprofiled, and their time is all there."""

import hashlib
import random
import resource
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import PROF, PROGRAMS, SOURCE, record, report, run, started, wait_until

REAL = PROGRAMS / "real"
FAST = ("-q", "-F", "4000")
LONG_WATCHDOG = 3600


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def assert_sampled(profile, used, share):
    """`used` is the kernel's count. It includes prof and profd, and each exec and exit."""
    run(PROF, "check", profile)
    summary = report(profile)
    assert share * used <= summary["seconds"] <= 1.05 * used
    assert summary["samples"] >= 1000 * summary["seconds"], "no faster than a kernel's tick"
    assert summary["lost_samples"] == 0
    return summary


@pytest.fixture
def compare(tmp_path):
    """Runs a command plainly and then profiled, each time in a new folder. Gives the report."""

    def run_both(*command, share=0.75, **options):
        folder, profile = tmp_path / "work", tmp_path / "profile"
        options |= {"cwd": folder, "text": False}
        folder.mkdir()
        control = run(*command, **options)
        shutil.rmtree(folder)
        folder.mkdir()
        before = children_cpu_seconds()
        profiled = record(profile, *command, flags=FAST, **options)
        used = children_cpu_seconds() - before

        assert profiled.stdout == control.stdout != b""
        lines = profiled.stderr.splitlines()
        assert [line for line in lines if not line.startswith(b"prof: ")] == (
            control.stderr.splitlines()
        )
        return assert_sampled(profile, used, share)

    return run_both


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    numbers = random.Random(1)
    path = tmp_path_factory.mktemp("text") / "lines"
    path.write_text("".join(f"{numbers.random()} line {i % 977}\n" for i in range(140_000)))
    return path


def share_of(summary, part):
    """Of the largest function that has `part` in its name or in its module's."""
    rows = [row for row in summary["functions"] if part in row["name"] or part in row["module"]]
    return max((row["total_seconds"] for row in rows), default=0) / summary["seconds"]


def test_sort_with_threads(compare, text):
    summary = compare("sort", "-g", "--parallel=4", "-S", "64M", text)
    assert share_of(summary, "strtold") > 0.1


def test_xz_with_threads(compare, text):
    summary = compare("xz", "-1", "-T4", "--block-size=1MiB", "-c", text)
    assert share_of(summary, "liblzma") > 0.8
    assert summary["complete_stacks"] >= 0.995 * summary["samples"]


@pytest.mark.soak
def test_git(compare, text):
    script = f"""
        git init -q -b main . && split -n l/20 {text}
        git add . && git commit -qm one
        sed -i 's/line 5$/five/' x* && git commit -qam two
        git -c pack.threads=4 gc -q && git fsck && git log --stat -1
    """
    who = {"NAME": "test", "EMAIL": "test@example.org", "DATE": "2020-01-01T00:00Z"}
    env = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
    env |= {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": 1}
    assert share_of(compare("sh", "-ec", script, env=env), "deflate") > 0.1


def test_python_with_threads_and_processes(compare):
    summary = compare(sys.executable, "-B", REAL / "workers.py")
    assert sum(process["seconds"] > 0.01 for process in summary["processes"]) >= 3
    assert share_of(summary, "_PyEval_EvalFrameDefault") > 0.8


def test_node_with_workers(compare):
    assert share_of(compare("node", REAL / "workers.js"), "node::worker::Worker::Run") > 0.2


def test_rust(compare, tmp_path):
    run("rustc", "-O", "-o", tmp_path / "workers", REAL / "workers.rs")
    assert share_of(compare(tmp_path / "workers"), "workers::work") > 0.9


def test_go(compare, tmp_path):
    """Linked against libc, as any Go program that uses cgo is: a static one cannot be preloaded."""
    binary = tmp_path / "workers"
    run("go", "build", "-ldflags=-linkmode=external", "-o", binary, REAL / "workers.go")
    assert share_of(compare(binary), "main.grow") > 0.1


@pytest.mark.soak
@pytest.mark.skipif(not shutil.which("javac"), reason="it needs the package default-jdk-headless")
def test_java(compare):
    assert share_of(compare("java", REAL / "Workers.java"), "libjvm") > 0.1


@pytest.mark.soak
def test_a_parallel_build_of_this_project(compare, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(SOURCE, source, ignore=shutil.ignore_patterns("build*", ".git", "*.cache"))
    run("autoreconf", "--install", "--force", cwd=source)
    script = (
        f"{source}/configure -q CFLAGS=-O1 && make -j4 >/dev/null && sha256sum bin/prof* lib/*.so"
    )
    summary = compare("sh", "-c", script, share=0.6, timeout=LONG_WATCHDOG)
    compilers = [process for process in summary["processes"] if process["name"] == "cc1"]
    assert len(compilers) >= len(list(source.glob("decoder/**/*.c")))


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
        assert server.wait(LONG_WATCHDOG) == 0
    used = sum(float(value) for name, value in times.items() if "main_thread" not in name)
    return (replies, digest), used


@pytest.mark.soak
def test_redis_under_load(folder):
    profile = folder / "profile"
    control, _ = serve_redis(folder / "plain")
    profiled, used = serve_redis(folder / "profiled", PROF, "record", "-o", profile, *FAST)
    assert profiled == control
    summary = assert_sampled(profile, used, 0.85)
    assert share_of(summary, "processCommand") > 0.3
    assert share_of(summary, "rdbSaveBackground") > 0
