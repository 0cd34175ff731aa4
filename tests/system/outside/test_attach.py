"""prof record -p, as an ordinary user, on programs that are already running."""

import os
import pty
import shutil
import signal
import time

import pytest
from attaching import (
    assert_whole_file,
    build_go,
    finish,
    measured,
    needs_perf_events,
    needs_root,
    whole_share,
)
from harness import PROGRAMS, folded, report, run, seconds_in, started, wait_until
from privileges import needs_ptrace, needs_real_processor

pytestmark = needs_perf_events
FAST = ("-F", 4000)

QUERY = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1200000)
SELECT count(*), sum(length(printf('%d-%x', i, i * i))) FROM n;\n"""
SCRIPT = "local n = 0 for i = 1, 5000000 do n = n + #tostring(i % 977) end return n"


def stages(kind, place, program):
    if kind == "python3":
        return "/usr/bin/python3", place.add(PROGRAMS / "outside/stages.py")
    if kind == "static Go":
        return (build_go("outside/stages.go", place.folder),)
    return (place.add(program("outside/stages.c", "-static", compiler="musl-gcc")),)


def user_shares(summary):
    times = {}
    for row in summary["functions"]:
        own = row["self_seconds"] - row["self_kernel_seconds"]
        times[row["name"]] = times.get(row["name"], 0) + own * bool(row["self_samples"])
    return {name: time / sum(times.values()) for name, time in times.items()}


def assert_reads_as_from_inside(place, attach_to_run):
    """Both samplers watch one run, since the shares of two runs differ on a noisy machine."""
    inside = {"PROF_OUTPUT": place.folder / "inside", "PROF_FREQUENCY": 3000}
    attach_to_run(env=inside | {"LD_PRELOAD": place.folder / "lib" / "libprof.so"})
    ours, theirs = user_shares(report(place.profile)), user_shares(report(inside["PROF_OUTPUT"]))
    for shares, other in (ours, theirs), (theirs, ours):
        for name in sorted(shares, key=shares.get)[-3:]:
            assert other.get(name, 0) == pytest.approx(shares[name], rel=0.25, abs=0.03), name


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param("python3", marks=needs_real_processor("its shares are some two points off")),
        "static Go",
        "static musl",
    ],
)
def test_a_split_is_measured_and_stacks_are_whole(place, program, kind):
    command = (*stages(kind, place, program), 0.8)
    with place.waiting(*command) as target:
        printed, summary = place.attach_and_release(target, *FAST)
    assert whole_share(summary) >= 0.995, summary["incomplete_stacks"]
    truth = measured(printed)
    seen = {name: seconds_in(summary, name) for name in truth}
    assert sum(seen.values()) == pytest.approx(sum(truth.values()), rel=0.15)
    for name in truth:
        share = truth[name] / sum(truth.values())
        assert seen[name] / sum(seen.values()) == pytest.approx(share, abs=0.015), name


def test_python3_reads_as_it_does_from_inside(place, program):
    def attach_to_run(env):
        with place.waiting(*stages("python3", place, program), 0.8, env=env) as target:
            place.attach_and_release(target, *FAST)

    assert_reads_as_from_inside(place, attach_to_run)


def test_sqlite3_reads_as_it_does_from_inside(place):
    def attach_to_run(env=None):
        with place.waiting("sqlite3", "-batch", "-cmd", ".shell echo ready", env=env) as target:
            return place.attach_and_release(target, *FAST, line=QUERY)[1]

    summary = attach_to_run()
    assert whole_share(summary) >= 0.995, summary["incomplete_stacks"]
    assert_reads_as_from_inside(place, attach_to_run)


def test_redis_reads_as_it_does_from_inside(place):
    socket = place.folder / "redis.sock"
    server = ("redis-server", "--port", 0, "--unixsocket", socket, "--save", "")

    def attach_to_run(env=None):
        with started(*server, env=env, **place.options) as target:
            wait_until(socket.exists)
            with place.attached(target.pid, *FAST) as recorder:
                run("redis-cli", "-s", socket, "eval", SCRIPT, 0)
                run("redis-cli", "-s", socket, "shutdown")
                finish(recorder)
        return report(place.profile)

    summary = attach_to_run()
    assert whole_share(summary) >= 0.995, summary["incomplete_stacks"]
    assert_reads_as_from_inside(place, attach_to_run)


def test_threads_children_libraries_and_exec_are_followed(place, program):
    libraries = []
    for name in "plugin_one", "plugin_two":
        built = program("outside/plugin.c", "-shared", "-fPIC", f"-DNAME={name}")
        libraries.append(place.add(built).rename(place.folder / f"{name}.so"))
    with place.waiting(place.add(program("outside/changes.c")), *libraries) as target:
        printed, summary = place.attach_and_release(target)
    truth = measured(printed)
    assert len(truth) == 5
    for name, seconds in truth.items():
        assert seconds_in(summary, name) == pytest.approx(seconds, rel=0.2), name
    assert whole_share(summary) >= 0.995, summary["incomplete_stacks"]
    assert "newcomer" in [thread["name"] for thread in summary["threads"]]
    known = summary["seconds"] + summary["losses"]["uncovered_seconds"]
    assert known == pytest.approx(sum(truth.values()), rel=0.1)


def test_a_program_that_was_replaced_on_disk_keeps_its_names(place, program):
    path = place.add(program("outside/stages.c"))
    with place.waiting(path, 0.2) as target:
        path.unlink()
        shutil.copy("/bin/true", path)
        summary = place.attach_and_release(target)[1]
    assert seconds_in(summary, "simulate") == pytest.approx(0.12, rel=0.3)
    assert whole_share(summary) >= 0.99


@needs_ptrace
def test_a_library_that_was_deleted_is_walked_from_memory(place, program):
    libc = place.add(run("gcc", "-print-file-name=libc.so.6").stdout.strip())
    path = place.add(program("outside/stages.c"))
    with place.waiting(path, 0.2, env={"LD_LIBRARY_PATH": place.folder}) as target:
        libc.unlink()
        summary = place.attach_and_release(target)[1]
    assert whole_share(summary) >= 0.99
    assert seconds_in(summary, "qsort_r") + seconds_in(summary, "__GI___qsort_r") > 0


@needs_root
def test_a_containers_files_are_reached_through_the_process(place, program):
    """The program and its perf map exist only in the container's own /tmp."""
    generated = program("generated_loop.c")
    script = f"""exec 3<{generated}; mount -t tmpfs none /tmp; cat <&3 >/tmp/inner
        chmod +x /tmp/inner; echo ready; read line
        /tmp/inner '%1$lx %2$zx contained_loop'; sleep 0.2"""
    root = {"user": 0, "group": 0}
    with place.waiting("unshare", "-m", "sh", "-c", script, **root) as target:
        summary = place.attach_and_release(target, **root)[1]
    assert seconds_in(summary, "contained_loop") > 0.05
    assert seconds_in(summary, "main") > 0.05


def test_a_duration_and_a_delay_bound_the_recording(place, program):
    with place.waiting(place.add(program("outside/stages.c")), 100) as target:
        target.stdin.close()
        began = time.time()
        place.record("-p", target.pid, "--wall", "--delay", "300ms", "--duration", "0.5 s")
        assert time.time() - began >= 0.8
        assert target.poll() is None
    assert 0.3 < report(place.profile)["seconds"] < 0.55


@pytest.mark.parametrize("sampler", ["inside", "outside"])
def test_a_command_runs_on_after_its_duration(place, program, sampler):
    split = place.add(program("split.c"))
    script = f"{split} 0.1 >/dev/null; sleep 1.5; {place.add(program('outside/stages.c'))} 30"
    flags = ("--sampler", sampler, "--delay", "1s", "--duration", "1.5s")
    command = (place.prof, "record", "-o", place.profile, *flags, "sh", "-c", script)
    with started(*command, **place.options) as recorder:
        assert any("wrote" in line or "no samples" in line for line in recorder.stderr)
        summary = report(place.profile)
        assert recorder.poll() is None
        recorder.terminate()
        assert recorder.wait() == 128 + signal.SIGTERM
    assert [row["name"] for row in summary["processes"] if row["samples"]] == ["stages"]
    assert 0 < summary["seconds"] < 1.05
    assert not summary["losses"]["unfinished_recordings"]


def test_ctrl_c_ends_a_recording_that_shows_its_progress(place, program):
    terminal, other_end = pty.openpty()
    with place.waiting(place.add(program("outside/stages.c")), 100) as target:
        target.stdin.close()
        with place.attached(target.pid, stderr=other_end, env={"TERM": "xterm"}) as recorder:
            os.close(other_end)
            shown = b""
            while b"samples (Ctrl-C ends it)" not in shown:
                shown += os.read(terminal, 1000)
            os.killpg(recorder.pid, signal.SIGINT)
            assert recorder.wait() == 0
        assert target.poll() is None
    assert_whole_file(place.profile)
    assert any("simulate" in stack for stack in folded(place.profile))


def test_what_the_kernel_drops_is_counted(place, program):
    with place.waiting(place.add(program("outside/stages.c")), 0.6) as target:
        with place.attached(target.pid, *FAST) as recorder:
            recorder.send_signal(signal.SIGSTOP)
            truth = sum(measured(target.communicate("\n")[0]).values())
            recorder.send_signal(signal.SIGCONT)
            assert "kernel dropped" in finish(recorder)
    summary = report(place.profile)
    assert summary["lost_samples"] > 500
    assert summary["samples"] + summary["lost_samples"] == pytest.approx(4000 * truth, rel=0.2)
    known = summary["seconds"] + summary["losses"]["uncovered_seconds"]
    assert known == pytest.approx(truth, rel=0.15)


def test_children_that_were_already_running_are_pointed_out(place):
    with place.waiting("sh", "-c", "sleep 100 & echo ready; wait") as target:
        done = place.record("-p", target.pid, "--duration", "50ms")
    assert f"-p {target.pid},$(pgrep -d, -P {target.pid})" in done.stderr
