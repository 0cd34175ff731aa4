"""prof record's options and files, and what it says when there is nothing to show."""

import os
import shutil
from pathlib import Path

import pytest
from harness import BUILD, PROF, record, report, run, seconds_in
from privileges import IS_ROOT, needs_perf, needs_perf_for_all, needs_root

ABOVE_THE_TICK = 750  # Hz; test_accuracy.py runs long enough to measure the rate
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


def install(prefix):
    """A copy of the programs and libraries that any user can read. Gives its prof."""
    for part in "bin", "lib":
        shutil.copytree(BUILD / part, prefix / part, ignore=shutil.ignore_patterns(".*"))
    run("chmod", "-R", "a+rX", prefix)
    return prefix / "bin" / "prof"


def assert_split_was_sampled(profile, seconds):
    assert seconds_in(report(profile), "simulate") == pytest.approx(0.6 * seconds, abs=0.025)


def test_the_default_file_is_prof_data_and_an_older_one_is_kept(tmp_path, program):
    first = run(PROF, "record", program("split.c"), 0.1, cwd=tmp_path)
    samples = report(tmp_path / "prof.data")["samples"]
    assert "wrote prof.data" in first.stderr and f" {samples} samples" in first.stderr
    older = (tmp_path / "prof.data").read_bytes()

    assert run(PROF, "record", "-q", program("split.c"), 0.1, cwd=tmp_path).stderr == ""
    assert (tmp_path / "prof.data.old").read_bytes() == older
    assert sorted(os.listdir(tmp_path)) == ["prof.data", "prof.data.old"]


@pytest.mark.parametrize(
    "command, status, cause",
    [("no-such-program", 127, "not found"), ("./plain", 126, "denied"), ("here", 127, "./here")],
)
def test_a_command_that_cannot_run_leaves_older_files_alone(tmp_path, command, status, cause):
    files = {"prof.data": "new", "prof.data.old": "old", "plain": "", "here": ""}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cause in run(PROF, "record", command, cwd=tmp_path, status=status).stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


@pytest.mark.parametrize(
    "output, cause",
    [("missing/file", "No such"), (".", "folder"), ("-", "standard output"), ("fifo", "regular")],
)
def test_a_bad_output_is_refused_before_the_command_runs(tmp_path, output, cause):
    os.mkfifo(tmp_path / "fifo")
    assert cause in record(output, "touch", "ran", cwd=tmp_path, status=1).stderr
    assert not (tmp_path / "ran").exists()


def test_a_full_disk_fails_the_recording_but_not_the_command(program):
    done = record("/dev/full", program("split.c"), 0.1, status=1)
    assert "save" in done.stdout and "No space left" in done.stderr


def test_a_profile_that_the_command_deletes_is_missed(tmp_path):
    assert "deleted" in record("profile", "rm", "profile", cwd=tmp_path, status=1).stderr
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("text", ["2000", "2k", "2kHz", "2 KHZ", "2000hz", " 2.0k\r\n"])
def test_a_frequency_is_read_as_people_write_it(text):
    assert record("/dev/null", "printenv", "PROF_FREQUENCY", flags=("-F", text)).stdout == "2000\n"


@pytest.mark.parametrize("text", ["0", "-5", "10001", "99.5", "1,000", "fast", "", "nan", "5ms"])
def test_a_bad_frequency_is_wrong_usage(text):
    assert f"'{text}'" in record("/dev/null", "true", flags=("-F", text), status=2).stderr


def test_options_after_the_command_are_the_commands():
    assert run(PROF, "record", "-o", "/dev/null", "echo", "-F", "-o").stdout == "-F -o\n"
    assert "name a command" in run(PROF, "record", "-F", "99", status=2).stderr


def test_the_callers_preload_stays_first_and_its_destination_is_overridden(tmp_path, program):
    theirs = {"LD_PRELOAD": "libm.so.6", "PROF_OUTPUT": tmp_path / "elsewhere"}
    script = f'echo "$LD_PRELOAD"; {program("split.c")} 0.1'
    done = record(tmp_path / "profile", "sh", "-c", script, env=theirs)
    assert done.stdout.startswith("libm.so.6:")
    assert_split_was_sampled(tmp_path / "profile", 0.1)
    assert not (tmp_path / "elsewhere").exists()


def test_it_works_from_a_prefix_that_ld_preload_cannot_name(tmp_path, program):
    prof = install(tmp_path / "my tools: 2")
    script = f'echo "$LD_PRELOAD"; {program("split.c")} 0.1'
    done = run(prof, "record", "sh", "-c", script, cwd=tmp_path)
    Path(done.stdout.splitlines()[0]).parent.unlink()
    assert_split_was_sampled(tmp_path / "prof.data", 0.1)


@needs_perf_for_all
def test_it_works_as_an_ordinary_user(folder, program):
    prof, split = install(folder), shutil.copy(program("split.c"), folder)
    folder.chmod(0o777)
    run(prof, "record", split, 0.3, cwd=folder, **(NOBODY if IS_ROOT else {}))
    assert_split_was_sampled(folder / "prof.data", 0.3)
    assert report(folder / "prof.data")["samples"] >= 0.3 * ABOVE_THE_TICK


@needs_root
def test_a_descendant_that_becomes_another_user_is_sampled(folder, program):
    prof, split = install(folder), shutil.copy(program("split.c"), folder)
    run(prof, "record", "setpriv", "--reuid=65534", split, 0.1, cwd=folder)
    assert_split_was_sampled(folder / "prof.data", 0.1)


@needs_perf
def test_a_seccomp_filter_that_allows_perf_events_keeps_the_full_rate(tmp_path, program):
    run(program("under_filter.c"), "allow", PROF, "record", program("split.c"), 0.3, cwd=tmp_path)
    assert report(tmp_path / "prof.data")["samples"] >= 0.3 * ABOVE_THE_TICK


def test_a_seccomp_filter_that_kills_for_perf_events_harms_nothing(tmp_path, program):
    run(program("under_filter.c"), "kill", PROF, "record", program("split.c"), 0.3, cwd=tmp_path)
    assert_split_was_sampled(tmp_path / "prof.data", 0.3)
    assert os.listdir(tmp_path) == ["prof.data"]


INSIDE = ("--sampler", "inside")


def assert_explained(done, profile, *phrases):
    """The reason is given at once, and again to whoever reads the profile."""
    shown = run(PROF, "report", profile)
    for phrase in phrases:
        assert phrase in done.stderr
        assert phrase in " ".join((shown.stdout + shown.stderr).split())
    run(PROF, "check", profile)


@pytest.mark.parametrize("wrapper", [(), ("nice",)], ids=["alone", "wrapped"])
@pytest.mark.parametrize("link", ["-static", "-static-pie"])
def test_a_static_program_is_explained(tmp_path, program, link, wrapper):
    done = record(tmp_path / "profile", *wrapper, program("split.c", link), 0.2, flags=INSIDE)
    assert_explained(done, tmp_path / "profile", "is statically linked")


@needs_root
def test_a_set_uid_program_is_explained(folder, program):
    split = shutil.copy(program("split.c"), folder)
    os.chown(split, NOBODY["user"], -1)
    os.chmod(split, 0o4755)
    assert_explained(record(folder / "profile", split, 0.1), folder / "profile", "is set-uid")


def test_a_cleared_environment_is_explained(tmp_path, program):
    done = record(tmp_path / "profile", "env", "-i", program("split.c"), 0.2, flags=INSIDE)
    assert_explained(done, tmp_path / "profile", "cleared environment")


def test_a_program_that_ends_at_once_is_explained(tmp_path):
    done = record(tmp_path / "profile", "true", flags=("-F", "1"))
    assert_explained(done, tmp_path / "profile", "no samples", "too soon")


@pytest.mark.parametrize(
    "script, status, cause", [("kill -SEGV $$", 139, "signal 11"), ("exit 3", 3, "status 3")]
)
def test_a_command_that_fails_is_not_told_to_work_more(tmp_path, script, status, cause):
    done = record(tmp_path / "profile", "sh", "-c", script, flags=("-F", "1"), status=status)
    assert_explained(done, tmp_path / "profile", "no samples", cause)
    assert "more work" not in done.stderr


@pytest.mark.parametrize("other", ["main.c", "main.c.old"])
def test_a_file_that_is_no_profile_is_never_replaced(tmp_path, other):
    record(tmp_path / "main.c", "true")
    (tmp_path / other).write_text("int main;")
    done = record("main.c", "touch", "ran", cwd=tmp_path, status=1)
    assert "not a profile" in done.stderr and other in done.stderr
    assert (tmp_path / other).read_text() == "int main;" and not (tmp_path / "ran").exists()


def test_a_program_that_only_waits_is_explained(tmp_path):
    done = record(tmp_path / "profile", "sleep", 0.5, flags=("-F", "1"))
    assert_explained(done, tmp_path / "profile", "no samples", "--wall")
