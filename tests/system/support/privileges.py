"""Marks for tests that need what a stock kernel may keep from an ordinary user."""

import ctypes
import os
import re
import struct
import subprocess
from pathlib import Path

import pytest
from harness import IS_EMULATED

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}[os.uname().machine]


def perf_refusal():
    """Asks the kernel for an event on our own time in user mode. None if it is given."""
    software, task_clock, size, exclude_kernel_and_hypervisor = 1, 1, 64, 0b1100000
    attributes = struct.pack(
        "IIQ24xQ16x", software, size, task_clock, exclude_kernel_and_hypervisor
    )
    libc = ctypes.CDLL(None, use_errno=True)
    words = map(ctypes.c_long, (0, -1, -1, 0))
    event = libc.syscall(ctypes.c_long(PERF_EVENT_OPEN), attributes, *words)
    if event < 0:
        return os.strerror(ctypes.get_errno())
    os.close(event)
    return None


def kernel_setting(name):
    path = Path("/proc/sys/kernel", name)
    return int(path.read_text()) if path.exists() else 0


IS_ROOT = os.geteuid() == 0
needs_root = pytest.mark.skipif(
    not IS_ROOT, reason="it takes root to act as another user or to mount"
)

PARANOID = kernel_setting("perf_event_paranoid")
PERF_REFUSAL = perf_refusal()
needs_perf = pytest.mark.skipif(
    PERF_REFUSAL is not None,
    reason=f"perf_event_open: {PERF_REFUSAL}. It takes kernel.perf_event_paranoid 2 or less",
)
# These two are for a test that becomes an ordinary user, even when root runs it.
needs_perf_for_all = pytest.mark.skipif(
    PERF_REFUSAL is not None or PARANOID > 2,
    reason="ordinary users are refused perf events. It takes kernel.perf_event_paranoid 2 or less",
)
needs_ptrace = pytest.mark.skipif(
    kernel_setting("yama/ptrace_scope") > 0,
    reason="to read a process that is not a descendant takes kernel.yama.ptrace_scope 0",
)
needs_no_seccomp_filter = pytest.mark.skipif(
    "Seccomp:\t2" in Path("/proc/self/status").read_text(),
    reason="the tests themselves run under a seccomp filter",
)
needs_user_namespace = pytest.mark.skipif(
    subprocess.run(("unshare", "-rm", "true"), capture_output=True).returncode != 0,
    reason="this user may not make a user namespace",
)


def needs_real_processor(why):
    return pytest.mark.skipif(IS_EMULATED, reason=f"under emulation, {why}")


def complaints(result):
    """What prof said, less the note that every profile has where perf events are refused."""
    return (
        re.sub(r"prof: The perf clock .*\n", "", result.stderr) if PERF_REFUSAL else result.stderr
    )
