"""libprof's calls and variables, as a program that links or preloads it meets them."""

import pytest
from harness import LIBPROF, LINK_LIBPROF, report, run, seconds_in, started, wait_until
from hazard import Outcome, preloaded
from privileges import needs_perf


@pytest.fixture
def linked(program):
    return program("linked.c", *LINK_LIBPROF)


@pytest.fixture
def burn(program):
    return (program("hazards/resources.c"), "burn")


def play(folder, linked, scenario):
    return Outcome(folder / "profile", run(linked, scenario, folder / "profile").stderr)


def test_only_time_between_start_and_stop_is_sampled(folder, linked):
    outcome = play(folder, linked, "start_twice")
    outcome.assert_sampled("while_on")
    assert seconds_in(outcome.summary, "while_off") == 0
    assert outcome.summary["samples"] == outcome.measured["samples"]


def test_bad_calls_give_their_errno_and_structs_can_differ_in_size(folder, linked):
    assert "No such file" in play(folder, linked, "bad_calls").stderr


def test_labels_and_names_follow_their_thread(folder, linked):
    outcome = play(folder, linked, "label_requests")
    for label in ("route=/slow", "route=/fast"):
        seconds = report("--label", label, outcome.profile)["seconds"]
        assert seconds == pytest.approx(outcome.measured[label], rel=0.1)
    assert report("--label", "tenant=one", outcome.profile)["seconds"] == pytest.approx(0.6, 0.1)
    named = report("--thread", "a name longer than the kernel allows", outcome.profile)
    assert named["seconds"] == pytest.approx(outcome.measured["other_thread"], rel=0.1)


def test_a_thread_that_renames_itself_is_followed_at_once(folder, linked):
    outcome = play(folder, linked, "rename_thread")
    for name, seconds in outcome.measured.items():
        assert report("--thread", name, outcome.profile)["seconds"] == pytest.approx(seconds, 0.2)


def test_a_thread_that_blocked_signals_before_the_start_is_sampled(folder, linked):
    play(folder, linked, "start_beside_blocked_thread").assert_sampled("older_thread")


@needs_perf
def test_losses_to_an_absent_daemon_are_counted(folder, linked):
    assert play(folder, linked, "no_daemon").stderr.count("libprof: no profd answers") == 1


def settings(folder, linked, **variables):
    result = run(linked, "show_settings", env={"PROF_OUTPUT": folder / "profile"} | variables)
    return result.stdout.splitlines()[0], result.stderr.splitlines()


def test_a_linked_library_starts_only_when_asked(folder, linked):
    assert settings(folder, linked, PROF_OUTPUT="")[0].startswith("running=0")
    assert settings(folder, linked) == ("running=1 frequency=999 wall=0", [])
    to_daemon = settings(folder, linked, PROF_OUTPUT="", PROF_SOCKET=folder / "absent")
    assert to_daemon[0] == "running=1 frequency=99 wall=0"
    assert len(to_daemon[1]) == 1 and "no profd answers" in to_daemon[1][0]


@pytest.mark.parametrize("typed", ["2000", " 2000\r", "2000Hz", "2000 hz", "2k", "2 kHz", "02000"])
def test_a_frequency_is_read_as_it_is_typed(folder, linked, typed):
    assert settings(folder, linked, PROF_FREQUENCY=typed, PROF_CLOCK=" Wall\r") == (
        "running=1 frequency=2000 wall=1",
        [],
    )


@pytest.mark.parametrize(
    "name, value",
    [("PROF_FREQUENCY", value) for value in ("0", "10001", "-5", "1,000", "fast", "9" * 40)]
    + [("PROF_CLOCK", "sundial"), ("PROF_SIGNAL", "KILL"), ("PROF_SIGNAL", "RTMIN+99")],
)
def test_a_bad_value_gets_one_line_and_the_default(folder, linked, name, value):
    line, messages = settings(folder, linked, **{name: value})
    assert line == "running=1 frequency=999 wall=0"
    assert len(messages) == 1 and name in messages[0]


@pytest.mark.parametrize("typed, name", [("usr2", "USR2"), ("26", "VTALRM"), ("SIGRTMIN+3", "RT")])
def test_another_signal_can_be_borrowed(folder, burn, typed, name):
    env = preloaded(folder / "profile", PROF_SIGNAL=typed, PROF_DEBUG=1)
    outcome = Outcome(folder / "profile", run(*burn, 0.2, env=env).stderr)
    assert f"with SIG{name}" in outcome.stderr
    outcome.assert_sampled("burn")


def test_with_no_destination_one_line_is_said_and_no_file_appears(folder, burn):
    env = {"LD_PRELOAD": LIBPROF, "XDG_RUNTIME_DIR": folder}
    messages = Outcome(None, run(*burn, 0.6, env=env, cwd=folder).stderr).messages
    assert len(messages) == 1 and f"no profd answers at {folder}/profd.sock" in messages[0]
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_descendants_share_a_relative_file_and_an_older_one_is_kept(folder, burn, shell):
    (folder / "profile").write_text("older")
    script = f"{burn[0]} burn 0.1; cd /; {burn[0]} burn 0.1; exec {burn[0]} burn 0.1"
    result = run(shell, "-c", script, env=preloaded("profile"), cwd=folder)
    Outcome(folder / "profile", result.stderr).assert_sampled("burn")
    assert (folder / "profile.old").read_text() == "older"


def test_a_file_that_is_being_written_is_joined(folder, burn):
    profile = folder / "profile"
    with started("cat", env=preloaded(profile), stdin=-1):
        wait_until(lambda: profile.exists() and profile.stat().st_size)
        Outcome(profile, run(*burn, 0.2, env=preloaded(profile)).stderr).assert_sampled("burn")
    assert not (folder / "profile.old").exists()


def test_each_process_can_have_a_file_of_its_own(folder, program):
    run(program("hazards/processes.c"), "fork_workers", env=preloaded(folder / "%p.prof"))
    files = list(folder.glob("*.prof"))
    assert len(files) == 7
    for file in files:
        assert [process["pid"] for process in report(file)["processes"]] == [int(file.stem)]
