"""One build of the libraries loads with any glibc from 2.28 on, and with musl."""

import re
import shutil
import sys

import pytest
from harness import BUILD, LIBPROF, PROGRAMS, SOURCE, report, run, seconds_in
from hazard import preloaded

OLDEST = (2, 28)
LIBRARIES = sorted((BUILD / "lib").glob("*.so"))
COMPANIONS = sorted((BUILD / "lib").glob("libprof-*.so"))
ALL_PRELOADED = ":".join(map(str, [*COMPANIONS, LIBPROF]))
WRAPPED = "dlerror none\ncaught 27\njoined 1, slept 0 0\nchild 7\n"
NEWER = "timed out 1, in time 1\npolled 1\n" + WRAPPED

needs_musl = pytest.mark.skipif(
    not shutil.which("musl-gcc"), reason="it needs the package musl-tools"
)


@pytest.mark.parametrize("library", LIBRARIES, ids=lambda path: path.name)
def test_a_library_needs_nothing_newer_than_the_oldest_glibc(library):
    listing = run("readelf", "--version-info", "--wide", library).stdout
    needed = re.findall(r"Name: GLIBC_(\S+)", listing.partition("Version needs")[2])
    assert needed and all(re.fullmatch(r"[\d.]+", version) for version in needed), needed
    too_new = [version for version in needed if tuple(map(int, version.split("."))) > OLDEST]
    symbols = run("nm", "-D", "--undefined-only", library).stdout.split()
    assert not too_new, [name for name in symbols if name.partition("@GLIBC_")[2] in too_new]


@needs_musl
@pytest.mark.parametrize("libraries", [LIBPROF, ALL_PRELOADED], ids=["alone", "with companions"])
def test_under_musl_a_program_runs_unsampled_and_one_line_says_so(folder, program, libraries):
    built = program("any_libc.c", compiler="musl-gcc")
    result = run(built, env=preloaded(folder / "profile", LD_PRELOAD=libraries))
    assert result.stdout == run(built).stdout == WRAPPED
    assert re.fullmatch(r"libprof: any_libc .* unsampled.* prof record -p PID\n", result.stderr)
    assert not list(folder.iterdir())


@needs_musl
def test_under_musl_the_line_can_be_silenced(folder, program):
    built = program("any_libc.c", compiler="musl-gcc")
    result = run(built, env=preloaded(folder / "profile", PROF_QUIET="yes"))
    assert (result.stdout, result.stderr) == (WRAPPED, "")


@pytest.fixture(scope="module")
def old_root():
    """The files of glibc 2.28, as RHEL 8 has them."""
    prefix = BUILD / "machines" / "glibc-2.28"
    if not prefix.exists():
        if not shutil.which("micromamba"):
            pytest.skip("it needs micromamba, to fetch conda-forge's sysroot_linux-64")
        package = "sysroot_linux-64=2.28"
        run("micromamba", "create", "-yp", prefix, "-c", "conda-forge", package, timeout=900)
    return next(prefix.glob("*/sysroot"))


def flags_for(root, libraries=None):
    """The program is built against the old glibc, and run by its loader."""
    libraries = libraries or root / "lib64"
    return (
        f"--sysroot={root}",
        f"-B{root}/usr/lib64",
        f"-L{root}/usr/lib64",
        f"-Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2",
        f"-Wl,--disable-new-dtags,-rpath,{libraries},-rpath-link,{root}/lib64",
        "-Wl,--as-needed",
        "-ldl",
    )


def assert_split_is_sampled(profile, printed):
    summary = report(profile)
    for name, seconds, _ in map(str.split, printed.splitlines()):
        assert seconds_in(summary, name) == pytest.approx(float(seconds), rel=0.1)
    assert printed and summary["complete_stacks"] > 0.99 * summary["samples"]


@pytest.mark.soak
@pytest.mark.parametrize("how", ["threads", "processes"])
@pytest.mark.parametrize("libraries", [LIBPROF, ALL_PRELOADED], ids=["alone", "with companions"])
def test_it_samples_with_the_oldest_glibc(folder, program, old_root, how, libraries):
    split = program("split.c", *flags_for(old_root))
    env = preloaded(folder / "profile", LD_PRELOAD=libraries, LD_LIBRARY_PATH=old_root / "lib64")
    result = run(split, 1, how, env=env)
    assert not result.stderr
    assert_split_is_sampled(folder / "profile", result.stdout)


@pytest.mark.soak
@pytest.mark.parametrize("kept", [(), ("libdl.so.2", "libpthread.so.0")], ids=["bare", "whole"])
def test_it_samples_a_program_that_links_only_libc(folder, old_root, kept):
    for name in "libc.so.6", "ld-linux-x86-64.so.2", *kept:
        shutil.copy(old_root / "lib64" / name, folder)
    source = folder / "split.c"
    text = (PROGRAMS / "split.c").read_text()
    source.write_text(re.sub(r"pthread_(create|join)\(.*", "abort();", text))
    flags = (*flags_for(old_root, folder), "-Wl,-z,nodefaultlib")
    run("gcc", "-O2", "-D_GNU_SOURCE", f"-I{PROGRAMS}", source, "-o", folder / "split", *flags)
    assert run("readelf", "-d", folder / "split").stdout.count("NEEDED") == 1
    result = run(folder / "split", 1, env=preloaded(folder / "profile"))
    assert_split_is_sampled(folder / "profile", result.stdout)


@pytest.mark.soak
@pytest.mark.parametrize("clock", ["cpu", "wall"])
def test_wrappers_of_functions_that_the_oldest_glibc_lacks_work(folder, program, old_root, clock):
    built = program("any_libc.c", *flags_for(old_root))
    result = run(built, "newer", env=preloaded(folder / "profile", PROF_CLOCK=clock))
    assert result.stdout == NEWER == run(program("any_libc.c"), "newer").stdout


@pytest.mark.soak
def test_errors_have_their_text_with_the_oldest_glibc(folder, program, old_root):
    built = program("any_libc.c", *flags_for(old_root))
    assert "No such file or directory" in run(built, env=preloaded(folder / "no" / "file")).stderr


@pytest.mark.soak
@pytest.mark.timeout(1800)
def test_the_hazards_of_threads_are_met_with_the_oldest_glibc(old_root):
    file = SOURCE / "tests" / "system" / "libprof" / "test_hazard_threads.py"
    # These three programs crash in this partial root even with no profiler.
    chosen = ("-m", "not soak", "-k", "not (brief_threads or libc_started or nobody_was_awake)")
    env = {"PROF_BUILD": BUILD, "PROF_TEST_CFLAGS": " ".join(flags_for(old_root))}
    result = run(sys.executable, "-m", "pytest", *chosen, file, env=env, status=None, timeout=1700)
    assert result.returncode == 0, result.stdout
