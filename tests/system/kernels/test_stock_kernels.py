"""Runs system tests on Debian's own kernels, as an ordinary user to whom little is allowed."""

import os
import re
import shlex
import shutil
import sys

import pytest
from harness import BUILD, SOURCE
from virtual_machine import TOOLS, boot

HOURS = 3600

# Those that rest most on the kernel. PROF_GUEST_TESTS gives others, as arguments for pytest.
CHOSEN = "record libprof outside profd --ignore libprof/test_model.py"

SCRIPT = """
set -e
echo 3 >/proc/sys/kernel/perf_event_paranoid
echo 1 >/proc/sys/kernel/yama/ptrace_scope
echo "guest kernel $(uname -r)"
chmod 1777 /tmp
for folder in {folders}; do chmod o+x "$folder"; done
mkdir -m 777 /tmp/guest
cd {tests}
setpriv --reuid={user} --regid={user} --clear-groups env HOME=/tmp/guest LANG=C.UTF-8 \\
    PATH={path} PROF_BUILD={build} PYTHONDONTWRITEBYTECODE=1 \\
    {python} -m pytest -q -rsf --tb=short --color=no -p no:cacheprovider -m 'not soak' \\
    --basetemp=/tmp/guest/pytest {chosen}
"""

pytestmark = [
    pytest.mark.soak,
    pytest.mark.timeout(8 * HOURS),
    pytest.mark.skipif(
        not all(map(shutil.which, TOOLS)) or os.uname().machine != "x86_64",
        reason="it needs x86-64, and the packages qemu-system-x86, busybox-static and cpio",
    ),
]


@pytest.mark.parametrize("release, version", [("bookworm", "6.1."), ("trixie", "6.12.")])
def test_system_tests_pass_for_an_ordinary_user(tmp_path, release, version):
    script = SCRIPT.format(
        folders=shlex.join(map(str, {SOURCE, BUILD, *SOURCE.parents, *BUILD.parents})),
        tests=shlex.quote(str(SOURCE / "tests" / "system")),
        user=os.getuid() or 65534,
        path="/usr/local/bin:/usr/bin:/bin",
        build=shlex.quote(str(BUILD)),
        python=shlex.quote(sys.executable),
        chosen=os.environ.get("PROF_GUEST_TESTS", CHOSEN),
    )
    status, printed = boot(release, script, tmp_path, timeout=7 * HOURS)
    print(printed)
    assert f"guest kernel {version}" in printed
    assert status == 0 and re.search(r"^[1-9]\d* passed, 0 failed", printed, re.M)
