"""What must hold of prof wherever and however it was installed."""

import json

import pytest
from harness import PROGRAMS, run, seconds_in
from privileges import IS_ROOT

NOBODY = 65534
ORDINARY_USER = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if IS_ROOT else {}
BUILD_WATCHDOG_SECONDS = 3600


def build_step(*command, env=None, **options):
    """Runs a long command apart from any make that is running the tests."""
    variables = {"MAKEFLAGS": "", "MAKELEVEL": ""} | (env or {})
    return run(*command, env=variables, timeout=BUILD_WATCHDOG_SECONDS, **options)


def only_file(root, name):
    [path] = [path for path in root.rglob(name) if not path.is_dir()]
    return path


class Installation:
    """The files under a root, used by an ordinary user from a folder of their own."""

    def __init__(self, root, home):
        self.prof, self.home = only_file(root, "bin/prof"), home
        self.libraries = only_file(root, "libprof.so").parent
        home.mkdir()
        home.chmod(0o777)

    def run(self, *command, env=None):
        variables = {"HOME": self.home, "TMPDIR": self.home} | (env or {})
        return run(*command, cwd=self.home, env=variables, **ORDINARY_USER)

    def report(self, *flags):
        return json.loads(self.run(self.prof, "report", "--json", *flags).stdout)

    def assert_profiles(self, *command):
        """The command prints lines of a function's name and the seconds that it took."""
        account = self.run(self.prof, "record", "--", *command).stdout.splitlines()
        summary = self.report()
        assert len(account) == 3
        for name, seconds, *_ in map(str.split, account):
            assert seconds_in(summary, name) == pytest.approx(float(seconds), rel=0.1, abs=0.02)

    def assert_profiles_native_code(self):
        run("gcc", "-O2", "-g", "-pthread", PROGRAMS / "split.c", "-o", self.home / "split")
        self.assert_profiles("./split", "0.3")
        assert "simulate" in self.run(self.prof, "export", "--format", "html").stdout

    def assert_profiles_the_heap_and_locks(self):
        sources = PROGRAMS / "memory"
        for name in "heap", "locks":
            flags = ("-O2", "-pthread", "-D_GNU_SOURCE", f"-I{PROGRAMS}")
            run("gcc", *flags, sources / f"{name}.c", "-o", self.home / name)
        record = (self.prof, "record", "--alloc", "--locks", "--")
        told = self.run(*record, "./locks").stdout.splitlines()
        waited = sum(float(line.split()[-1]) for line in told)
        assert self.report("--metric", "lock")["seconds"] == pytest.approx(waited, rel=0.1)
        self.run(*record, "sh", "-c", "echo map 10000 | ./heap obey")
        assert self.report("--metric", "live")["bytes"] == pytest.approx(10000 * 4096, rel=0.3)

    def assert_profiles_mono(self):
        sources = (PROGRAMS / "mono" / name for name in ("Shares.cs", "Common.cs"))
        run("mcs", f"-out:{self.home}/Shares.exe", *sources)
        self.assert_profiles("mono", "Shares.exe")
