"""Fixtures for the system tests, and the closing line of a run."""

import hashlib
import os
import shlex
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from harness import PROGRAMS, run

pytest.register_assert_rewrite("hazard", "trials")  # so that a failure shows its numbers

# By these, a soak runs tests again with programs that are built for another libc.
EXTRA_FLAGS = os.environ.get("PROF_TEST_CFLAGS", "").split()
# A folder in which one run leaves its programs to the next, so that a guest need not compile.
KEPT_PROGRAMS = os.environ.get("PROF_TEST_PROGRAMS")


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Compiles a file of tests/programs, once for each set of flags, and gives its path."""
    programs = Path(KEPT_PROGRAMS or tmp_path_factory.mktemp("programs"))

    def compile_program(source, *flags, compiler=None):
        compiler = compiler or ("g++" if source.endswith(".cpp") else "gcc")
        recipe = shlex.join(map(str, (compiler, source, *flags)))
        output = programs / hashlib.sha256(recipe.encode()).hexdigest()[:12] / Path(source).stem
        if not output.exists():
            output.parent.mkdir(exist_ok=True)
            common = ("-O2", "-g", "-D_GNU_SOURCE", "-pthread", f"-I{PROGRAMS}")
            run(compiler, *common, PROGRAMS / source, "-o", output, *flags, *EXTRA_FLAGS)
        return output

    return compile_program


@pytest.fixture
def folder():
    """A scratch folder with a path short enough for a socket, which any user may enter."""
    path = Path(tempfile.mkdtemp(prefix="prof-test-"))
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


def pytest_configure():
    """Under & or nohup these start out ignored, which every program that we run would inherit."""
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        count = {kind: len(reports) for kind, reports in reporter.stats.items()}
        failed = count.get("failed", 0) + count.get("error", 0)
        skipped = f", {count['skipped']} skipped" if "skipped" in count else ""
        reporter.write_line(f"{count.get('passed', 0)} passed, {failed} failed{skipped}")
