"""libprof for aarch64, cross-built and run by qemu-user, with return addresses signed."""

import json
import shutil
from pathlib import Path

import pytest
from harness import BUILD, PROGRAMS, SOURCE, folded, report, run

COMPILER = "aarch64-linux-gnu-gcc"
SYSTEM = Path("/usr/aarch64-linux-gnu")
SIGNED = "-mbranch-protection=standard"

pytestmark = [
    pytest.mark.soak,
    pytest.mark.skipif(
        not (shutil.which(COMPILER) and shutil.which("qemu-aarch64")),
        reason="it needs the packages gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user",
    ),
]


def emulated(*command, **variables):
    settings = [word for name, value in variables.items() for word in ("-E", f"{name}={value}")]
    return run("qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", SYSTEM, *settings, *command)


def portable_sources():
    """Those that this build has put into its own libprof, less the processor's."""
    for prefix in "lib_libprof_la-", "libframing_la-":
        for built in BUILD.rglob(f"{prefix}*.lo"):
            name = built.stem.removeprefix(prefix)
            source = SOURCE / built.parent.relative_to(BUILD) / f"{name}.c"
            if source.exists() and source.parent.name not in ("x86_64", "aarch64"):
                yield source


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with libprof.so, and with its objects in libprof.a."""
    folder = tmp_path_factory.mktemp("aarch64")
    (folder / "config.h").touch()
    shutil.copy("/usr/include/xxhash.h", folder)
    sources = [
        *portable_sources(),
        *SOURCE.glob("unwind/aarch64/*.c"),
        PROGRAMS / "qemu_timer_id.c",
    ]
    flags = ("-O2", "-g", "-fPIC", "-fvisibility=hidden", "-Wall", "-Wextra", "-Werror", SIGNED)
    objects = [folder / f"{index}.o" for index in range(len(sources))]
    for source, output in zip(sources, objects):
        includes = ("-D_GNU_SOURCE", f"-I{SOURCE}", f"-I{folder}")
        run(COMPILER, "-c", *flags, *includes, source, "-o", output)
    run(
        COMPILER,
        "-shared",
        "-Wl,-z,now,-z,defs,--wrap=cpu_clock_signal",
        *objects,
        "-o",
        folder / "libprof.so",
    )
    unwinder = ("/unwind/", "/modules", "/stack/", "/format/", "/common/")
    names = [f"/{source.relative_to(SOURCE)}" for source in sources]
    parts = [out for name, out in zip(names, objects) if any(word in name for word in unwinder)]
    run("ar", "cr", folder / "libprof.a", *parts)
    return folder


@pytest.mark.parametrize("mode", ["tables", "no-tables", "sp-and-pc"])
@pytest.mark.parametrize("flags", ["-O0", f"-O2 {SIGNED}", "-Os -fomit-frame-pointer"])
def test_frames_equal_backtrace_at_every_instruction(program, built, flags, mode):
    link = (f"-I{SOURCE}", built / "libprof.a")
    steps = program("unwind_steps.c", *flags.split(), *link, compiler=COMPILER)
    done = emulated(steps, mode, LD_BIND_NOW=1)  # glibc's lazy binding has faulty CFI here
    counts = json.loads(done.stdout)
    assert counts["steps"] > 3000 and counts["deepest"] > 20
    assert counts["differing"] == 0, done.stderr
    assert counts["incomplete"] <= (0.15 * counts["steps"] if mode == "sp-and-pc" else 0)


def stacks_of(built, folder, *command):
    """As this processor's prof reads them."""
    profile = folder / "profile"
    emulated(*command, LD_PRELOAD=built / "libprof.so", PROF_OUTPUT=profile, PROF_FREQUENCY=250)
    summary = report(profile, "--focus", "^leaf$")
    assert summary["complete_stacks"] == summary["samples"] > 5
    return [stack[: stack.index("leaf") + 1] for stack in folded(profile, "--focus", "^leaf$")]


@pytest.mark.parametrize(
    "shape, expected",
    [
        ("recursion 3", "main recurse recurse recurse leaf"),
        ("coroutine", "coroutine recurse recurse recurse leaf"),
        ("signals", "main interrupted outer_handler inner_handler leaf"),
    ],
)
def test_sampled_stacks_are_whole(program, built, folder, shape, expected):
    shapes = program("unwind_shapes.c", SIGNED, compiler=COMPILER)
    for stack in stacks_of(built, folder, shapes, *shape.split()):
        assert [name for name in stack if name in expected.split()] == expected.split()


def test_a_runtime_says_where_it_saved_the_link_register(program, built, folder):
    link = (f"-I{SOURCE}/libprof", built / "libprof.so")
    for stack in stacks_of(built, folder, program("unwind_links.c", *link, compiler=COMPILER)):
        assert stack[-3:] == ("main", "generated", "leaf")
