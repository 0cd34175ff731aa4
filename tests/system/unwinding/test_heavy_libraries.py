"""Debian's heavy libraries, as shipped: stacks reach their root, and gdb denies no caller."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import BUILD, PROGRAMS, SOURCE, folded, record, report, run

pytestmark = pytest.mark.soak

HEAVY = PROGRAMS / "heavy"
ROOTS = re.compile("libc_start_main|start_thread|_dl_start|_dl_init")
VIDEO = "-v error -nostdin -y -f lavfi -i testsrc2=size=960x540:duration=4"

# Each is a file of HEAVY and how to compile it, or a command.
WORKLOADS = {
    "openssl-aes-gcm": "openssl speed -seconds 2 -bytes 16384 -evp aes-256-gcm",
    "openssl-chacha": "openssl speed -seconds 2 -bytes 16384 -evp chacha20-poly1305",
    "openssl-keys": "openssl speed -seconds 1 rsa2048 ecdsap256 ecdhx25519",
    "gmp": ("gmp.c", "gcc", "-lgmp"),
    "nettle": ("nettle.c", "gcc", "-lnettle"),
    "openblas": ("blas.c", "gcc", "-lopenblas"),
    "openblas-haswell": ("blas.c", "gcc", "-lopenblas"),
    "libjpeg-turbo": ("jpeg.c", "gcc", "-lturbojpeg"),
    "ffmpeg-x264": f"ffmpeg {VIDEO} -vf scale=1280:720 -c:v libx264 -preset fast -f null -",
    "ffmpeg-x265": f"ffmpeg {VIDEO} -c:v libx265 -preset ultrafast -f null -",
    "ffmpeg-vp9": f"ffmpeg {VIDEO} -c:v libvpx-vp9 -deadline realtime -f null -",
    "ffmpeg-decode": "ffmpeg -v error -nostdin -stream_loop 15 -i video.mkv -f null -",
    "zstd": f"zstd -b3 -i1 {Path(sys.executable).resolve()}",
    "llvm": f"clang++ -O2 -S -o templates.s {HEAVY / 'templates.cpp'}",
    "gnu-openmp": ("openmp.c", "gcc", "-fopenmp", "-lm"),
    "llvm-openmp": ("openmp.c", "clang", "-fopenmp", "-lm"),
    "fortran": ("arrays.f90", "gfortran"),
}


@pytest.fixture(params=WORKLOADS)
def workload(request, program, folder):
    """The command, and options for running it."""
    recipe = WORKLOADS[request.param]
    tool = recipe.split()[0] if isinstance(recipe, str) else recipe[1]
    if not shutil.which(tool):
        pytest.skip(f"it needs {tool}: see doc/unwinding.md")
    if request.param == "ffmpeg-decode":
        run("ffmpeg", *VIDEO.split(), "-preset", "veryfast", "video.mkv", cwd=folder)
    variables = {"OPENBLAS_NUM_THREADS": 2}
    if request.param == "openblas-haswell":  # its kernels are assembly, and later ones mostly C
        if "avx2" not in Path("/proc/cpuinfo").read_text():
            pytest.skip("this processor has no AVX2")
        variables["OPENBLAS_CORETYPE"] = "Haswell"
    if isinstance(recipe, str):
        command = [shutil.which(tool, path="/usr/bin"), *recipe.split()[1:]]
    else:
        command = [program(f"heavy/{recipe[0]}", *recipe[2:], compiler=tool)]
    return command, {"cwd": folder, "env": variables}


def test_time_lies_under_a_root(workload, folder):
    command, options = workload
    record(folder / "profile", *command, flags=("-q", "--no-names"), **options)
    summary = report(folder / "profile")
    print(f"complete: {summary['complete_stacks']} of {summary['samples']}")
    assert summary["samples"] > 200 and summary["complete_stacks"] >= 0.995 * summary["samples"]
    # A stripped program's _start has no name, so a root is known by what it calls.
    stacks = folded(folder / "profile")
    walked = {stack: time for stack, time in stacks.items() if not stack[0].startswith("[exec")}
    rooted = sum(time for stack, time in walked.items() if ROOTS.search(";".join(stack[:2])))
    assert rooted >= 0.995 * sum(walked.values())


def test_gdb_denies_no_caller(workload, program):
    command, options = workload
    flags = ("-shared", "-fPIC", f"-I{SOURCE}", BUILD / "tests" / "libunwinder.a")
    preload = f"set exec-wrapper env LD_PRELOAD={program('heavy/stopper.c', *flags)}"
    script = HEAVY / "compare_in_gdb.py"
    gdb = ("gdb", "-nx", "-batch", "-ex", preload, "-x", script, "--args")
    done = run(*gdb, *command, timeout=600, **options)
    counts = json.loads(done.stdout.split("\nCOUNTS")[1].splitlines()[0])
    print(counts)
    assert counts["denied"] == [] and counts["agreed"] + counts["proved"] > 50
