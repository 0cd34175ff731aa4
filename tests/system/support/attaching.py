"""Records running processes from outside, as an ordinary user even when the tests run as root."""

import contextlib
import os
import shutil
from pathlib import Path

import pytest
from harness import BUILD, PROF, PROGRAMS, WATCHDOG_SECONDS, report, run, started, wait_until
from privileges import needs_perf_for_all

IS_ROOT = os.geteuid() == 0
ORDINARY = {"user": 65534, "group": 65534, "extra_groups": []} if IS_ROOT else {}
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
needs_root = pytest.mark.skipif(not IS_ROOT, reason="it takes root")
needs_perf_events = needs_perf_for_all


class Place:
    """A folder in which an ordinary user finds prof and programs, and may write."""

    def __init__(self, folder):
        self.folder, self.prof, self.profile = folder, folder / "bin" / "prof", folder / "profile"
        for part, pattern in ("bin", "prof*"), ("lib", "*.so*"):
            (folder / part).mkdir(0o755)
            for file in (BUILD / part).glob(pattern):
                self.add(file, part)
        folder.chmod(0o777)
        self.options = {"cwd": folder} | ORDINARY

    def add(self, file, part="."):
        copy = Path(shutil.copy(file, self.folder / part))
        copy.chmod(0o755)
        return copy

    def record(self, *arguments, **options):
        return run(self.prof, "record", "-o", self.profile, *arguments, **self.options | options)

    @contextlib.contextmanager
    def waiting(self, *command, **options):
        """A program that has said "ready", and goes on when it is sent a line."""
        with started(*command, stdin=-1, **self.options | options) as target:
            assert target.stdout.readline() == "ready\n", target.stderr.read()
            yield target

    @contextlib.contextmanager
    def attached(self, pid, *flags, **options):
        command = (self.prof, "record", "-o", self.profile, "-p", pid, *flags)
        with started(*command, **self.options | options) as recorder:
            wait_until(lambda: recorder.poll() is not None or is_recording(recorder.pid))
            yield recorder

    def attach_and_release(self, target, *flags, line="\n", **options):
        """Gives what the target prints from then on, and the report."""
        with self.attached(target.pid, *flags, **options) as recorder:
            printed = target.communicate(line, WATCHDOG_SECONDS)[0]
            assert target.returncode == 0
            finish(recorder)
        return printed, report(self.profile)


def is_recording(pid):
    with contextlib.suppress(OSError):
        names = Path(f"/proc/{pid}/task").glob("*/comm")
        return any(name.read_text() == "prof-recording\n" for name in names)


def finish(recorder):
    messages = recorder.communicate(timeout=WATCHDOG_SECONDS)[1]
    assert recorder.returncode == 0, messages
    return messages


def measured(printed):
    """Sums lines of a name and a number."""
    sums = {}
    for name, number in (line.split()[:2] for line in printed.splitlines() if line != "ready"):
        sums[name] = sums.get(name, 0) + float(number)
    return sums


def whole_share(summary):
    return summary["complete_stacks"] / summary["samples"]


def build_go(source, folder, *flags, cgo=False):
    output = folder / Path(source).stem
    env = {"CGO_ENABLED": int(cgo), "GOCACHE": BUILD / "go-cache", "GOFLAGS": "-buildvcs=false"}
    run("go", "build", *flags, "-o", output, PROGRAMS / source, env=env, timeout=600)
    return output


def assert_whole_file(profile):
    assert "Whole" in run(PROF, "check", profile).stdout
