"""An arm64 Debian under qemu: its root, the project cross-built for it, and its compilers.

Compiling under emulation is too slow. So the guest's compilers are a script that passes each
command to this machine's cross compilers, through a shared folder.
"""

import contextlib
import os
import platform
import re
import shlex
import shutil
import sys
import tempfile
import threading
from pathlib import Path

import pytest
from harness import BUILD, SOURCE, run
from virtual_machine import FETCH_SECONDS, Machine, boot

TRIPLET = "aarch64-linux-gnu"
TOOLS = (f"{TRIPLET}-g++", "qemu-system-aarch64", "qemu-aarch64", "mmdebstrap", "cpio")
needs_arm_tools = pytest.mark.skipif(
    not all(map(shutil.which, TOOLS)),
    reason=f"it needs the packages g++-{TRIPLET}, qemu-system-arm, qemu-user, mmdebstrap and cpio",
)
# The cross compiler's libc must be the root's.
RELEASE = platform.freedesktop_os_release().get("VERSION_CODENAME")
ROOT = BUILD / "machines" / "arm64-root"
ARM_BUILD = BUILD / "machines" / "arm64-build"
SIGNED = "-mbranch-protection=standard"
BUILD_SECONDS = 3600
# The guest's clock counts instructions, 4 ns each, so that no load here can upset its accounts.
QEMU = ("qemu-system-aarch64", "-M", "virt", "-cpu", "max,pauth-impdef=on", "-icount", "shift=2")

PACKAGES = """
    base-files base-passwd bash busybox-static coreutils dash grep libc-bin mount procps sed
    util-linux binutils gdb strace xz-utils sqlite3 libc6-dbg libc6-dev libstdc++6 libgc-dev
    libjemalloc2 libmimalloc-dev libtcmalloc-minimal4 mono-runtime mono-mcs libpython3-dev
    python3-pytest python3-pytest-timeout libcmocka-dev linux-perf musl-dev
""".split()

COMPILERS = {
    "gcc": (f"{TRIPLET}-gcc", f"--sysroot={ROOT}", f"-B{ROOT}/lib/{TRIPLET}/", SIGNED),
    "g++": (f"{TRIPLET}-g++", f"--sysroot={ROOT}", SIGNED),
    "clang": ("clang", f"--target={TRIPLET}", f"--sysroot={ROOT}", SIGNED),
    "clang++": ("clang++", f"--target={TRIPLET}", f"--sysroot={ROOT}", SIGNED),
    "musl-gcc": (
        f"{TRIPLET}-gcc",
        f"-specs={ROOT}/musl-gcc.specs",
        f"-L{ROOT}/lib/aarch64-linux-musl",
        SIGNED,
    ),
    "go": ("env", "GOARCH=arm64", f"CC={TRIPLET}-gcc", f"GOCACHE={BUILD}/go-cache", "go"),
    "mcs": ("mcs",),
}

# $TMPDIR is in the guest's memory. /exchange is the folder that has that path on this machine.
COMPILER_SCRIPT = """#!/bin/bash
job=$(mktemp -d /exchange/job-XXXXXX)
for word in . "$@"; do
    word=${word##*=}
    [[ $word = /* ]] || word=$PWD/$word
    [[ $last = -o ]] && output=$word
    [[ $word = */-out:* ]] && output=${word#*/-out:}
    last=${word##*/}
    [[ $word = "$TMPDIR"/* ]] || continue
    [[ -f $word ]] && install -D "$word" "/exchange${word#"$TMPDIR"}"
done
printf '%s\\0' "$PWD" "$output" "$CGO_ENABLED" "${0##*/}" "$@" >"$job/part"
mv "$job/part" "$job/request"
until [[ -e $job/status ]]; do sleep 0.1; done
for made in "/exchange${output#"$TMPDIR"}"{,.mdb}; do
    [[ -f $made ]] && cp "$made" "${output%/*}"
done
cat "$job/stdout"; cat "$job/stderr" >&2
exit "$(<"$job/status")"
"""

SCRIPT = """
set -e
export PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin HOME=/root LANG=C.UTF-8
export TMPDIR={scratch} PROF_BUILD={build} PROF_EMULATED=1 PYTHONDONTWRITEBYTECODE=1
echo "guest $(uname -m) $(uname -r), pages of $(getconf PAGESIZE)"
echo 2 >/proc/sys/kernel/perf_event_paranoid
mkdir -p $TMPDIR /usr/local/bin
mount -t tmpfs scratch $TMPDIR
for name in {compilers}; do cp /exchange/compiler /usr/local/bin/$name; done
cd {tests}
{script}
"""


def build_dependencies():
    """The libraries among those that debian/control asks for."""
    text = re.search(r"Build-Depends:\n((?: .*\n)+)", (SOURCE / "debian/control").read_text())[1]
    choices = (entry.split("|")[-1].split() for entry in text.split(","))
    return [words[0] for words in choices if words and words[0].endswith("-dev")]


def compile_mono_ahead(root):
    cache = root / "usr/lib/mono/aot-cache/arm64"
    cache.mkdir(parents=True, exist_ok=True)
    for name in "mscorlib.dll", "mcs.exe":
        aot = f"--aot=outfile={cache / name}.so,tool-prefix={TRIPLET}-"
        mono = ("qemu-aarch64", "-L", root, root / "usr/bin/mono")
        run(*mono, aot, "-O=all", root / "usr/lib/mono/4.5" / name, timeout=BUILD_SECONDS)


def make_root():
    """Its packages' scripts cannot be run, so this does the little of their work that counts."""
    scratch = ROOT.with_suffix(".part")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.parent.mkdir(exist_ok=True)
    packages = ",".join(PACKAGES + build_dependencies())
    choice = ("--variant=extract", "--arch=arm64", f"--include={packages}")
    run("mmdebstrap", *choice, RELEASE, scratch, timeout=FETCH_SECONDS)
    for link in scratch.rglob("*"):
        if link.is_symlink() and link.readlink().is_absolute() and "dev" not in link.parts:
            target = os.path.relpath(f"{scratch}{link.readlink()}", link.parent)
            link.unlink()
            link.symlink_to(target)
    for name in "passwd", "group":
        shutil.copy(scratch / f"usr/share/base-passwd/{name}.master", scratch / "etc" / name)
    specs = next(scratch.rglob("musl-gcc.specs")).read_text()
    (scratch / "musl-gcc.specs").write_text(specs.replace("/usr/", f"{ROOT}/usr/"))
    libraries = scratch.glob("usr/lib/python3*")
    run(sys.executable, "-m", "compileall", "-q", "-s", scratch, "-p", "/", *libraries, status=None)
    compile_mono_ahead(scratch)
    scratch.rename(ROOT)


def cross_build():
    """Through the project's own configure, hardened as a package is, with warnings as errors."""
    if not ROOT.exists():
        make_root()
    if not (ARM_BUILD / "Makefile").exists():
        ARM_BUILD.mkdir(exist_ok=True)
        folders = (f"usr/lib/{TRIPLET}", "usr/lib", "usr/share")
        run(
            *(SOURCE / "configure", f"--host={TRIPLET}", f"--with-sysroot={ROOT}"),
            "CFLAGS=-g -O2 -fstack-protector-strong",
            *("--enable-werror", f"CC={shlex.join(COMPILERS['gcc'])}", "PKG_CONFIG=pkg-config"),
            f"PKG_CONFIG_LIBDIR={':'.join(f'{ROOT}/{folder}/pkgconfig' for folder in folders)}",
            cwd=ARM_BUILD,
            timeout=BUILD_SECONDS,
        )
    targets = ("all", "tests/libunwinder.a", "tests/name_addresses")
    for target in targets:
        run("make", "-s", "-j2", "-C", ARM_BUILD, target, timeout=BUILD_SECONDS)


def compile_for_guest(job):
    cwd, output, cgo, name, *arguments = (job / "request").read_text().split("\0")[:-1]
    for folder in Path(cwd), Path(output).parent:
        if folder.is_relative_to(job.parent):
            folder.mkdir(parents=True, exist_ok=True)
    options = {
        "cwd": cwd,
        "env": {"CGO_ENABLED": cgo or 1},
        "status": None,
        "timeout": BUILD_SECONDS,
    }
    done = run(*COMPILERS[name], *arguments, **options)
    (job / "request").unlink()
    printed = done.stdout.replace(str(ROOT), "")
    for file, text in ("stdout", printed), ("stderr", done.stderr), ("part", done.returncode):
        (job / file).write_text(str(text))
    (job / "part").rename(job / "status")


@contextlib.contextmanager
def serving_compilers():
    """Gives the folder to share. Its path is short, since the guest puts sockets under it."""

    def serve():
        while not stopped.wait(0.05):
            for request in Path(exchange).glob("job-*/request"):
                compile_for_guest(request.parent)

    stopped = threading.Event()
    with tempfile.TemporaryDirectory(prefix="arm-") as exchange:
        Path(exchange, "compiler").write_text(COMPILER_SCRIPT)
        Path(exchange, "compiler").chmod(0o755)
        server = threading.Thread(target=serve)
        server.start()
        try:
            yield Path(exchange)
        finally:
            stopped.set()
            server.join()


def run_on_arm(script, folder, timeout, release=RELEASE, flavour="arm64"):
    """Runs a script as root in tests/system. What it writes to /results appears in `folder`."""
    with serving_compilers() as exchange:
        machine = Machine(
            architecture="arm64",
            flavour=flavour,
            qemu=QEMU,
            console="ttyAMA0",
            root=ROOT,
            shares=(
                (SOURCE, SOURCE, False),
                (ARM_BUILD, ARM_BUILD, False),
                (exchange, "/exchange", True),
                (folder, "/results", True),
            ),
        )
        script = SCRIPT.format(
            scratch=exchange,
            build=shlex.quote(str(ARM_BUILD)),
            compilers=" ".join(COMPILERS),
            tests=shlex.quote(str(SOURCE / "tests" / "system")),
            script=script,
        )
        return boot(release, script, folder, timeout, machine)
