"""What cannot be done is said plainly, and the target comes to no harm."""

import os
import signal

import pytest
from attaching import (
    PARANOID,
    assert_whole_file,
    finish,
    measured,
    needs_perf_events,
    needs_root,
)
from harness import PROF, report, run, started, wait_until
from privileges import needs_no_seccomp_filter


def assert_refused(place, *arguments, saying, status=1):
    done = place.record(*arguments, status=status)
    assert len(done.stderr.splitlines()) == 1
    for words in saying:
        assert words in done.stderr
    assert not place.profile.exists()


@pytest.mark.parametrize(
    "arguments, words",
    [
        (("-p", "nginx"), "pgrep"),
        (("-p", ""), "no pid"),
        (("-p", "0"), "takes pids"),
        (("-p", "-5"), "takes pids"),
        (("-p", "99999999999999999999"), "takes pids"),
        (("-p", "1", "-a"), "not both"),
        (("-p", "1", "sleep", "1"), "--duration"),
        (("-p", "1", "--sampler", "inside"), "only be sampled from outside"),
        (("-p", "1", "--alloc"), "--alloc needs libprof"),
        (("--sampler", "beside", "true"), "auto, inside or outside"),
        (("--duration", "10", "true"), "unit"),
        (("--duration", "0s", "true"), "at least"),
        (("--delay", "-1s", "true"), "--delay"),
    ],
)
def test_wrong_usage_names_the_cause(tmp_path, arguments, words):
    assert words in run(PROF, "record", *arguments, cwd=tmp_path, status=2).stderr
    assert not os.listdir(tmp_path)


@needs_perf_events
@pytest.mark.parametrize("form", [["{},{}"], ["{}\n{}\n"], [" {} {}\r\n"], ["{0}", "{1}"]])
def test_pids_are_read_as_tools_give_them(place, sleepers, form):
    with started("sleep", 100, **place.options) as one, started(
        "sleep", 100, **place.options
    ) as two:
        pids = [word.format(one.pid, two.pid) for word in form]
        place.record("-p", *pids, "--wall", "--duration", "100 MS", "--sampler", "Outside")
    assert {row["pid"] for row in report(place.profile)["processes"]} == {one.pid, two.pid}


def test_a_pid_that_is_no_running_process_is_refused(place, sleepers):
    assert_refused(place, "-p", 2**22 + 1, saying=["there is no process 4194305"])
    with place.waiting(place.add(sleepers), "kinds") as target:
        thread = next(t for t in os.listdir(f"/proc/{target.pid}/task") if t != str(target.pid))
        assert_refused(place, "-p", thread, saying=[f"write -p {target.pid}"])
        target.kill()
        os.waitid(os.P_PID, target.pid, os.WEXITED | os.WNOWAIT)
        assert_refused(place, "-p", target.pid, saying=["has already ended"])


@needs_root
@needs_perf_events
def test_another_users_process_is_refused_with_a_command_that_works(place):
    with started("sleep", 100) as target:
        flags = ("-p", target.pid, "--wall", "--duration", "0.1 s")
        assert_refused(place, *flags, saying=["belongs to another user (uid 0)"])
        command = place.record(*flags, status=1).stderr.split("this would work: sudo ")[1]
        run("sh", "-c", command)
    assert report(place.profile)["seconds"] == pytest.approx(0.1, abs=0.02)


@needs_no_seccomp_filter
@pytest.mark.skipif(PARANOID < 1, reason="anyone may sample this whole machine")
def test_the_whole_machine_is_refused_to_an_ordinary_user(place):
    assert_refused(place, "-a", saying=[f"perf_event_paranoid is {PARANOID}", "sudo", " -a"])


def test_a_seccomp_filter_is_named_and_the_command_is_not_run(place, program):
    refusing = (place.add(program("under_filter.c")), "kill", place.prof, "record")
    done = run(*refusing, "--sampler", "outside", "touch", "ran", status=1, **place.options)
    assert "seccomp" in done.stderr and "--cap-add PERFMON" in done.stderr
    assert not {"ran", "prof.data"} & set(os.listdir(place.folder))


def test_auto_runs_a_static_program_that_it_may_not_sample_and_says_why(place, program):
    refusing = (place.add(program("under_filter.c")), "kill", place.prof, "record")
    done = run(*refusing, place.add(program("split.c", "-static")), 0.2, **place.options)
    assert "simulate" in done.stdout
    assert "runs without libprof" in done.stderr and "seccomp" in done.stderr


@needs_perf_events
def test_a_target_that_ends_at_once_leaves_a_whole_file(place):
    with started("sleep", 100, **place.options) as target, place.attached(target.pid) as recorder:
        target.kill()
        assert "no samples" in finish(recorder)
    assert_whole_file(place.profile)


@needs_perf_events
def test_a_killed_recorder_leaves_its_samples_and_an_untouched_target(place, program):
    with place.waiting(place.add(program("outside/stages.c")), 2.5) as target:
        with place.attached(target.pid) as recorder:
            target.stdin.close()
            wait_until(lambda: place.profile.stat().st_size > 1000)
            recorder.send_signal(signal.SIGKILL)
        assert len(measured(target.stdout.read())) == 3
        assert target.wait() == 0
    summary = report(place.profile)
    assert summary["samples"] > 0 and summary["damaged_blocks"] == 0
    assert summary["losses"]["unfinished_recordings"] == 1
