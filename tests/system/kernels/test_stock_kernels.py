"""Runs system tests on Debian's own kernels, as an ordinary user to whom little is allowed."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from harness import BUILD, SOURCE, run
from virtual_machine import TOOLS, Machine, boot

HOURS = 3600
TESTS = SOURCE / "tests" / "system"

# The guest's time is a count of its instructions, so a busy host breaks no bound on time. That
# holds only with one processor.
MACHINE = Machine(qemu=("qemu-system-x86_64", "-cpu", "max", "-icount", "shift=2"))

# The tests that rest on the kernel, for each perf_event_paranoid: Debian's own, and the one that
# the README advises. Each line is a run of pytest. PROF_GUEST_TESTS gives other lines.
CHOSEN = {
    3: """
        libprof/test_wall_clock.py libprof/test_hazard_processes.py libprof/test_hazard_confined.py
        outside record/test_record.py record/test_record_process.py record/test_cpu_time.py
        libprof/test_hazard_clocks.py libprof/test_hazard_races.py libprof/test_hazard_resources.py
        libprof/test_hazard_handlers.py libprof/test_hazard_signals.py -k 'not rust and not cgo'
        profd/test_profd.py profd/test_profd_recovery.py profd/test_profd_workers.py
        libprof/test_hazard_threads.py libprof/test_library.py unwinding/test_vanished_files.py
    """,
    2: """
        outside/test_auto.py outside/test_kernel.py -k 'not go'
        outside/test_attach.py outside/test_refusal.py -k 'not go and not reads_as'
        libprof/test_hazard_clocks.py record/test_cpu_time.py
    """,
}
PYTEST = f"{shlex.quote(sys.executable)} -m pytest -rsf --tb=short --color=no -m 'not soak'"

SCRIPT = """
set -e
echo {paranoid} >/proc/sys/kernel/perf_event_paranoid
echo 1 >/proc/sys/kernel/yama/ptrace_scope
echo "guest kernel $(uname -r)"
chmod 1777 /tmp
for folder in {folders}; do chmod o+x "$folder"; done
mkdir -m 777 /tmp/guest
cd {tests}
export HOME=/tmp/guest TMPDIR=/tmp/guest LANG=C.UTF-8 PATH=/usr/local/bin:/usr/bin:/bin
export PROF_BUILD={build} PROF_TEST_PROGRAMS={programs} PROF_EMULATED=1 PYTHONDONTWRITEBYTECODE=1
failed=0
check() {{ setpriv --reuid={user} --regid={user} --clear-groups {pytest} "$@" || failed=1; }}
{checks}
exit $failed
"""

pytestmark = [
    pytest.mark.soak,
    pytest.mark.timeout(8 * HOURS),
    pytest.mark.skipif(
        not all(map(shutil.which, TOOLS)) or os.uname().machine != "x86_64",
        reason="it needs x86-64, and the packages qemu-system-x86, busybox-static and cpio",
    ),
]


def chosen(paranoid):
    return os.environ.get("PROF_GUEST_TESTS", CHOSEN[paranoid]).strip().splitlines()


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """Running the tests here first compiles their programs, which a guest would do slowly."""
    if "PROF_TEST_PROGRAMS" in os.environ:
        return os.environ["PROF_TEST_PROGRAMS"]
    folder = tmp_path_factory.mktemp("kept")
    env = {"PROF_BUILD": BUILD, "PROF_TEST_PROGRAMS": folder}
    for line in {*chosen(2), *chosen(3)}:
        run("sh", "-c", f"{PYTEST} {line}", cwd=TESTS, env=env, status=None, timeout=HOURS)
    folder.chmod(0o777)
    return folder


@pytest.mark.parametrize("paranoid", CHOSEN)
@pytest.mark.parametrize("release, version", [("bookworm", "6.1."), ("trixie", "6.12.")])
def test_system_tests_pass_for_an_ordinary_user(tmp_path, programs, release, version, paranoid):
    entered = {SOURCE, BUILD, *SOURCE.parents, *BUILD.parents, *Path(programs).parents}
    script = SCRIPT.format(
        paranoid=paranoid,
        folders=shlex.join(map(str, entered)),
        tests=shlex.quote(str(TESTS)),
        build=shlex.quote(str(BUILD)),
        programs=shlex.quote(str(programs)),
        user=os.getuid() or 65534,
        pytest=PYTEST,
        checks="\n".join(f"check {line}" for line in chosen(paranoid)),
    )
    status, printed = boot(release, script, tmp_path, 7 * HOURS, MACHINE)
    print(printed)
    assert f"guest kernel {version}" in printed
    assert status == 0 and re.search(r"^[1-9]\d* passed, 0 failed", printed, re.M)
