"""prof record stands between a command and its caller, and neither should notice."""

import contextlib
import fcntl
import os
import select
import signal
import termios
from pathlib import Path

import pytest
from harness import PROF, WATCHDOG_SECONDS, record, report, run, seconds_in, started, wait_until

pytestmark = pytest.mark.timeout(WATCHDOG_SECONDS)


@contextlib.contextmanager
def recording(profile, *command):
    """A recording of a command that has printed its first line."""
    with started(PROF, "record", "-o", profile, *command) as recorder:
        recorder.first_line = recorder.stdout.readline().strip()
        yield recorder


def child_named(parent, name):
    def find():
        children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
        return [pid for pid in children if Path(f"/proc/{pid}/comm").read_text() == name + "\n"]

    return int(wait_until(find)[0])


def has_ended(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return "zombie" in Path(f"/proc/{pid}/status").read_text()
    return True


class Terminal:
    """An interactive shell with job control, on a terminal of its own."""

    def __init__(self, descriptor):
        self.descriptor, self.unread = descriptor, b""

    def type(self, text):
        os.write(self.descriptor, text.encode())

    def expect(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.descriptor], [], [], 60)[0], f"no {text} in {self.unread}"
            self.unread += os.read(self.descriptor, 4096)
        self.unread = self.unread.partition(text.encode())[2]


@pytest.fixture
def terminal(tmp_path):
    ours, theirs = os.openpty()
    with started(
        *("bash", "--norc", "--noediting", "+o", "history", "-i"),
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        env={"PS1": "prompt> ", "LC_ALL": "C"},
        cwd=tmp_path,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ):
        shell = Terminal(ours)
        shell.expect("prompt> ")
        yield shell
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 42", 42), ("kill $$", 143)])
def test_the_exit_status_is_the_commands(tmp_path, script, status):
    record(tmp_path / "profile", "sh", "-c", script, status=status)
    run(PROF, "check", tmp_path / "profile")


def test_the_streams_are_the_commands(tmp_path):
    data = bytes(range(256)) * 1000
    done = record("/dev/null", "tee", "/dev/stderr", input=data, text=False)
    assert done.stdout == done.stderr == data


@pytest.mark.parametrize("setup", ["", "trap '' INT CHLD PIPE", "exec 7</dev/zero", "exec <&-"])
def test_the_command_inherits_what_it_would_have(program, setup):
    """It is static, so that what it shows is prof record's doing and not libprof's."""
    probe = program("inheritance.c", "-static")
    control = run("bash", "-c", f"{setup}\nexec {probe}")
    profiled = run("bash", "-c", f"{setup}\nexec {PROF} record -o /dev/null {probe}")
    assert profiled.stdout == control.stdout != ""


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to prof", "to the group"])
def test_each_signal_reaches_the_command_once(tmp_path, program, send):
    # Real-time signals queue up, so a second copy of one cannot hide behind the first.
    numbers = (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGRTMIN)
    with recording(tmp_path / "profile", program("signal_log.c")) as recorder:
        for number in *numbers, signal.SIGRTMIN + 1:
            send(recorder.pid, number)
            assert int(recorder.stdout.readline()) == number
        for number in signal.SIGRTMIN + 2, signal.SIGTERM:
            os.kill(recorder.pid, number)
            assert int(recorder.stdout.readline()) == number
        assert recorder.wait() == 0
    assert seconds_in(report(tmp_path / "profile"), "main") > 0.025


def test_ctrl_c_leaves_a_whole_profile(tmp_path, program, terminal):
    # dash can lose a SIGINT while it starts a command, so the key waits for one that is running.
    terminal.type(f"{PROF} record sh -c '{program('split.c')} 0.2; sed s/^/got./'\n" + "line\n")
    terminal.expect("got.line")
    terminal.type("\x03")
    terminal.expect("wrote prof.data")
    terminal.type("echo status=$?\n")
    terminal.expect("status=130")
    run(PROF, "check", tmp_path / "prof.data")
    assert seconds_in(report(tmp_path / "prof.data"), "simulate") == pytest.approx(0.12, abs=0.025)


def test_the_command_keeps_the_terminal_through_ctrl_z_and_fg(terminal):
    terminal.type(f"{PROF} record sed 's/.*/got &./'\n" + "one\n")
    terminal.expect("got one.")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.type("fg\n" + "two\n")
    terminal.expect("got two.")
    terminal.type("\x04" + "echo status=$?\n")
    terminal.expect("status=0")


def test_a_descendant_that_lives_on_is_not_waited_for(tmp_path, program):
    os.mkfifo(tmp_path / "log")
    script = f"{program('signal_log.c')} >log 2>&1 & read ready <log; echo $!"
    with started(PROF, "record", "sh", "-c", script, cwd=tmp_path) as recorder:
        output, messages = recorder.communicate()
        survivor = int(output)
        assert f"signal_log (pid {survivor}) was still running" in messages
        assert recorder.returncode == 0 and not has_ended(survivor)
    run(PROF, "check", tmp_path / "prof.data")
    summary = report("--pid", survivor, tmp_path / "prof.data")
    assert summary["seconds"] == pytest.approx(0.05, abs=0.025)


def test_nothing_is_left_behind(tmp_path):
    script = 'echo "$PROF_SOCKET"; exec sleep 600'
    with recording(tmp_path / "profile", "sh", "-c", script) as recorder:
        helpers = [child_named(recorder.pid, name) for name in ("profd", "signal-monitor")]
        recorder.terminate()
        assert recorder.wait() == 128 + signal.SIGTERM
        assert all(map(has_ended, helpers))
    assert not Path(recorder.first_line).parent.exists()


def test_killing_the_recorder_keeps_the_samples_so_far(tmp_path, program):
    script = f'{program("split.c")} 0.1 >/dev/null; echo "$PROF_SOCKET"; exec sleep 600'
    with recording(tmp_path / "profile", "sh", "-c", script) as recorder:
        profd = child_named(recorder.pid, "profd")
        os.killpg(recorder.pid, signal.SIGKILL)
        wait_until(lambda: has_ended(profd))
    Path(recorder.first_line).unlink(missing_ok=True)
    Path(recorder.first_line).parent.rmdir()
    run(PROF, "check", tmp_path / "profile")
    assert seconds_in(report(tmp_path / "profile"), "simulate") > 0.035
    assert "unfinished" in run(PROF, "report", tmp_path / "profile").stdout


def test_the_death_of_profd_spares_the_command_and_is_reported(tmp_path, program):
    with recording(tmp_path / "profile", program("signal_log.c")) as recorder:
        os.kill(child_named(recorder.pid, "profd"), signal.SIGKILL)
        recorder.terminate()
        output, messages = recorder.communicate()
    assert int(output) == signal.SIGTERM
    assert recorder.returncode == 1 and "profd died" in messages
