"""Runs hazards under shadow stacks, on Debian 13's kernel and Bochs, since qemu lacks them."""

import base64
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import LIBPROF, PROGRAMS, run
from hazard import Outcome
from virtual_machine import kernel_of

LOADER = [
    Path("/usr/lib/ISOLINUX/isolinux.bin"),
    Path("/usr/lib/syslinux/modules/bios/ldlinux.c32"),
]
BOOT_SECONDS = 3600

# The program, its arguments, the clock, and a function whose time must be seen.
# None forks or starts a thread: under Bochs that can be fatal, with no profiler too.
CASES = [
    ("handlers", "large_handler", "cpu", "large_handler"),
    ("handlers", "large_handler", "wall", "large_handler"),
    ("handlers", "painted_stack", "cpu", "busy_handler"),
    ("handlers", "masks_in_waits on_stack", "wall", "masks_in_waits"),
    ("handlers", "masks_in_waits in_place", "wall", "masks_in_waits"),
    ("handlers", "handle_everything", "cpu", "handle_everything"),
    ("signals", "small_signal_stack", "cpu", "small_signal_stack"),
    ("signals", "demanding_handler", "cpu", "demanding_handler"),
]

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t devtmpfs dev /dev
play() {{
    mkdir -p /results/$1; cd /results/$1; clock=$2; shift 2
    "$@" >control 2>control.err; echo "status $?" >>control
    LD_PRELOAD={libprof} PROF_OUTPUT=profile PROF_CLOCK=$clock PROF_FREQUENCY=999 \\
        "$@" >profiled 2>profiled.err; echo "status $?" >>profiled
}}
{plays}
echo "results: $(tar -C /results -cz . | base64 -w 0) end"
sleep 5; poweroff -f
"""

SYSLINUX = """
default linux
label linux
kernel vmlinuz
append initrd=initrd console=ttyS0,115200 quiet panic=-1 reboot=triple mitigations=off
"""

MACHINE = """
cpu: model=tigerlake, ips=200000000, reset_on_triple_fault=0
memory: guest=512, host=512
clock: sync=none
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
vgaromimage: file=/usr/share/vgabios/vgabios.bin
com1: enabled=1, mode=file, dev=console
display_library: term
speaker: enabled=0
sound: driver=dummy
log: log
"""


def has_bochs_3():
    """In 2.7, one process's shadow stack stays on for the next."""
    return shutil.which("bochs") and "Emulator 2." not in run("bochs", "--help").stdout


pytestmark = [
    pytest.mark.soak,
    pytest.mark.skipif(
        os.uname().machine != "x86_64"
        or not has_bochs_3()
        or not all(map(shutil.which, ("xorriso", "busybox", "cpio")))
        or not all(map(Path.exists, LOADER)),
        reason="it needs x86-64, and the packages bochs (3.0), bochs-term, bochsbios, vgabios,"
        " xorriso, isolinux, syslinux-common, busybox-static and cpio",
    ),
]


def make_disc(folder, files, init):
    """The files and their libraries have the same paths in the guest, so that reports find them."""
    root, disc = folder / "root", folder / "disc"
    for made in root / "bin", root / "proc", root / "dev", disc:
        made.mkdir(parents=True)
    libraries = re.findall(r"(/\S+) \(0x", run("ldd", *files).stdout)
    run("cp", "--parents", "--dereference", *{*map(str, files), *libraries}, root)
    shutil.copy(shutil.which("busybox"), root / "bin")
    (root / "init").write_text(init)
    (root / "init").chmod(0o755)
    run("sh", "-c", "find . | cpio --quiet -o -H newc >../disc/initrd", cwd=root)
    shutil.copy(next(kernel_of("trixie").glob("boot/vmlinuz-*")), disc / "vmlinuz")
    (disc / "isolinux.cfg").write_text(SYSLINUX)
    run("cp", *LOADER, disc)
    bootable = ("-b", "isolinux.bin", "-no-emul-boot", "-boot-load-size", 4, "-boot-info-table")
    run("xorriso", "-as", "mkisofs", *bootable, "-o", folder / "disc.iso", disc)


@pytest.fixture(scope="module")
def results(tmp_path_factory, program):
    folder = tmp_path_factory.mktemp("shadow")
    flags = (PROGRAMS / "hazards/shadow_stack.c", "-Wl,--wrap=main,-z,now")
    built = {name: program(f"hazards/{name}.c", *flags) for name, *_ in CASES}
    plays = (
        f"play {index} {clock} {built[name]} {arguments}"
        for index, (name, arguments, clock, _) in enumerate(CASES)
    )
    init = INIT.format(libprof=LIBPROF, plays="\n".join(plays))
    make_disc(folder, [LIBPROF, *built.values()], init)
    (folder / "machine").write_text(MACHINE)
    bochs = ("bochs", "-f", "machine")
    run(*bochs, cwd=folder, env={"TERM": "vt100"}, status=None, timeout=BOOT_SECONDS)
    console = (folder / "console").read_text(errors="replace")
    packed = re.search(r"results: (\S+) end", console)
    assert packed, console
    (folder / "results.tgz").write_bytes(base64.b64decode(packed.group(1)))
    run("tar", "-xf", "results.tgz", cwd=folder)
    return folder


@pytest.mark.parametrize("index", range(len(CASES)), ids=["-".join(case[1:3]) for case in CASES])
def test_a_program_behaves_as_its_control_and_is_sampled(results, index):
    folder = results / str(index)
    control = (folder / "control").read_text()
    assert control.endswith("status 0\n"), (folder / "control.err").read_text()
    assert (folder / "profiled").read_text() == control
    Outcome(folder / "profile", (folder / "profiled.err").read_text()).assert_seen(CASES[index][3])
