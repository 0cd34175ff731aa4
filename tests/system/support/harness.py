"""What every system test needs: the built programs, a watchdog, and test programs."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
PROGRAMS = SOURCE / "tests" / "programs"
BUILD = Path(os.environ.get("PROF_BUILD", SOURCE / "build")).resolve()
PROF = BUILD / "bin" / "prof"
PROFD = BUILD / "bin" / "profd"
LIBPROF = BUILD / "lib" / "libprof.so"
LINK_LIBPROF = (f"-I{SOURCE}/libprof", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lprof")
IS_EMULATED = "PROF_EMULATED" in os.environ
WATCHDOG_SECONDS = 1200 if IS_EMULATED else 120


def environment(extra=None):
    """The caller's environment, less whatever could point a test at a real daemon or server.

    The terminal's size goes too. Python's readline exports it, and prof would fit its text to it.
    """
    ours = ("PROF_", "LD_PRELOAD", "DEBUGINFOD_", "XDG_RUNTIME_DIR", "COLUMNS", "LINES")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return clean | {name: str(value) for name, value in (extra or {}).items()}


@contextlib.contextmanager
def started(*command, env=None, **options):
    """A running command in a process group of its own, which is killed on the way out."""
    pipe = subprocess.PIPE
    options = {"stdin": subprocess.DEVNULL, "stdout": pipe, "stderr": pipe, "text": True} | options
    words = [str(word) for word in command]
    with subprocess.Popen(words, env=environment(env), start_new_session=True, **options) as child:
        try:
            yield child
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


def run(*command, status=0, input=None, timeout=WATCHDOG_SECONDS, **options):
    """Runs a command under the watchdog and checks its exit status, unless that is None."""
    if input is not None:
        options["stdin"] = subprocess.PIPE
    with started(*command, **options) as child:
        stdout, stderr = child.communicate(input, timeout)
    assert status in (None, child.returncode), f"{command} ended {child.returncode}: {stderr}"
    return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)


def wait_until(condition):
    deadline = time.monotonic() + WATCHDOG_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "the watchdog expired"
        time.sleep(0.02)
    return result


def record(profile, *command, flags=(), **options):
    return run(PROF, "record", "-o", profile, *flags, "--", *command, **options)


def report(*arguments):
    return json.loads(run(PROF, "report", "--json", *arguments).stdout)


def folded(*arguments):
    """Each stack, as a tuple of names with the root first, and its microseconds."""
    lines = run(PROF, "export", "--format", "folded", *arguments).stdout.splitlines()
    pairs = (line.rsplit(" ", 1) for line in lines)
    return {tuple(stack.split(";")): int(value) for stack, value in pairs}


def seconds_in(summary, name, kind="total"):
    return sum(row[f"{kind}_seconds"] for row in summary["functions"] if row["name"] == name)
