"""-a, and settings that refuse us, in a virtual machine: the host's own are never changed."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, run, seconds_in

pytestmark = pytest.mark.soak
KERNEL = os.environ.get("PROF_TEST_KERNEL") or max(Path("/boot").glob("vmlinuz-*"), default=None)

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev; cd /tmp
step() { echo "@@ $1"; su "$2" -c "rm -f prof.data*; $3" 2>&1; echo "status $?"; rm -f prof.data*; }
set_kernel() { echo "$2" >/proc/sys/kernel/$1; }
began() { until grep -qs prof-recording /proc/*/task/*/comm; do usleep 100000; done; }
json="prof report --json | tr -d ' \\n'; echo"
su user -c 'exec split 1000' & sleep 1; spinner=$(pidof split)
su user -c 'exec sleep 1000' & sleep 1; sleeper=$(pidof sleep)
dd if=/dev/urandom of=/dev/null bs=64k & reader=$!

(began; split 0.3 >/dev/null) &
step machine root "prof record -F 200 -a --wall --duration 10s; $json"
kill $reader
set_kernel perf_event_paranoid 3
step paranoid user "prof record -p $spinner --duration 1s"
step waits user "prof record -p $sleeper --wall --duration 1s; $json"
set_kernel perf_event_paranoid 2
set_kernel yama/ptrace_scope 1
step yama_running user "prof record -F 200 -p $spinner --duration 2s; $json"
step yama_waits user "prof record -p $sleeper --wall --duration 1s"
step yama_command user "prof record --wall sleep 1; $json"
kill $spinner
set_kernel yama/ptrace_scope 2
step yama_fallback user "prof record --wall split 0.3"
set_kernel kptr_restrict 2
reading="dd if=/dev/urandom of=/dev/null bs=1M count=10"
step hidden root "prof record -F 200 --sampler outside $reading"
echo "@@ end"; poweroff -f
"""


def copy_with_libraries(root, source, target):
    (root / target).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, root / target)
    for library in re.findall(r"(/\S+) \(0x", run("ldd", source, status=None).stdout):
        (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, root / library[1:])


@pytest.fixture(scope="module")
def steps(tmp_path_factory, program):
    if not KERNEL or not all(map(shutil.which, ["qemu-system-x86_64", "busybox", "cpio"])):
        pytest.skip("it needs qemu-system-x86, busybox, cpio and linux-image-cloud-amd64")
    root = tmp_path_factory.mktemp("machine") / "root"
    for source in (
        shutil.which("busybox"),
        BUILD / "bin/prof",
        BUILD / "bin/profd",
        program("split.c"),
    ):
        copy_with_libraries(root, source, f"bin/{Path(source).name}")
    copy_with_libraries(root, BUILD / "lib/libprof.so", "lib/libprof.so")
    for name in "proc", "sys", "dev", "tmp", "etc":
        (root / name).mkdir()
    (root / "etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\nuser:x:1000:\n")
    (root / "init").write_text(INIT)
    pack = (
        "chmod -R a+rX .; chmod +x init; chmod 1777 tmp; find . | cpio -o -H newc -R 0:0 >../initrd"
    )
    run("sh", "-c", pack, cwd=root)
    machine = ("-m", 768, "-smp", 2, "-nographic", "-nic", "none", "-no-reboot", "-kernel", KERNEL)
    boot = ("-initrd", root.parent / "initrd", "-append", "console=ttyS0 quiet panic=-1")
    console = run("qemu-system-x86_64", *machine, *boot, timeout=900, errors="replace").stdout
    parts = dict(part.split("\n", 1) for part in console.split("@@ ")[1:])
    assert "end" in parts, console
    return parts


def summary_in(text):
    return json.loads(next(line for line in text.splitlines() if line.startswith("{")))


def test_root_sees_every_process_and_the_kernel(steps):
    summary = summary_in(steps["machine"])
    names = [process["name"] for process in summary["processes"]]
    assert "dd" in names and names.count("split") == 2
    assert seconds_in(summary, "simulate") > 0.5 and seconds_in(summary, "vfs_read") > 0.5
    sleeper = max(row["seconds"] for row in summary["processes"] if row["name"] == "sleep")
    assert sleeper == pytest.approx(10, abs=0.5)
    # Of all stacks, only busybox's are cut: it has no unwind tables.
    assert seconds_in(summary, "main") >= seconds_in(summary, "simulate")


def test_debians_paranoid_level_is_named(steps):
    assert "perf_event_paranoid is 3" in steps["paranoid"] and "status 1" in steps["paranoid"]
    assert "this would work: sudo /bin/prof record -p" in steps["paranoid"]


def test_waits_are_recorded_at_that_level(steps):
    assert "only the waits" in steps["waits"]
    assert summary_in(steps["waits"])["off_cpu_seconds"] == pytest.approx(1, abs=0.2)


def test_yama_leaves_running_threads_and_our_own_commands(steps):
    running = summary_in(steps["yama_running"])
    assert running["complete_stacks"] == running["samples"] > 10
    assert "yama.ptrace_scope is 1" in steps["yama_waits"] and "sudo" in steps["yama_waits"]
    assert "ptrace_scope" not in steps["yama_command"]
    assert summary_in(steps["yama_command"])["off_cpu_seconds"] > 0.8


def test_libprof_samples_the_waits_that_we_may_not_read(steps):
    assert "waits were sampled by signals" in steps["yama_fallback"]
    assert "yama.ptrace_scope is 2" in steps["yama_fallback"]


def test_hidden_kernel_addresses_are_explained(steps):
    assert "kptr_restrict" in steps["hidden"]
