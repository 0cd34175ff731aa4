"""This build, installed under a folder, works from there and leaves nothing when uninstalled."""

import re
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, PROF, SOURCE, run, seconds_in
from installation import Installation, build_step, only_file
from mono_harness import needs_agent

STARTS_ITSELF = """
#include <prof.h>
#include <string.h>
#include <time.h>

int main(void)
{
    struct prof_options options;
    memset(&options, 0, sizeof options);
    options.size = sizeof options;
    options.output = "prof.data";
    if (prof_start(&options))
        return 1;
    while (clock() < CLOCKS_PER_SEC / 10) {
    }
    return prof_stop();
}
"""


def files_under(root):
    return {path.name for path in root.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def root():
    path = Path(tempfile.mkdtemp(prefix="prof-test-"))
    path.chmod(0o755)
    build_step("make", "-C", BUILD, "install", f"DESTDIR={path}")
    yield path
    shutil.rmtree(path)


@pytest.fixture
def installation(root, folder):
    return Installation(root, folder / "home")


def test_it_profiles_a_native_program(installation):
    installation.assert_profiles_native_code()


@needs_agent
def test_it_profiles_a_mono_program(installation):
    installation.assert_profiles_mono()


def test_it_profiles_the_heap_and_locks(installation):
    installation.assert_profiles_the_heap_and_locks()


def test_nothing_is_loaded_from_the_checkout_or_from_binutils(root):
    binaries = [only_file(root, name) for name in ("bin/prof", "bin/profd", "libprof.so.0")]
    for binary in [*binaries, *root.rglob("lib*-*.so")]:
        links = re.findall(
            r"\((?:NEEDED|R\w*PATH)\).*\[(.*)\]", run("readelf", "-d", binary).stdout
        )
        assert "libc.so.6" in links
        for unwanted in str(BUILD), str(SOURCE), "libbfd", "libopcodes", "libsframe":
            assert unwanted not in " ".join(links)


@pytest.mark.parametrize(
    "compiler", ["gcc -xc -std=c99", "clang -xc -std=c17", "g++ -xc++ -std=c++11", "clang++ -xc++"]
)
def test_a_program_builds_with_pkg_config(root, installation, compiler):
    search = {
        "PKG_CONFIG_PATH": only_file(root, "libprof.pc").parent,
        "PKG_CONFIG_SYSROOT_DIR": root,
    }
    flags = run("pkg-config", "--cflags", "--libs", "libprof", env=search).stdout.split()
    strict = ("-Wall", "-Wextra", "-Werror", "-pedantic")
    run(
        *compiler.split(),
        *strict,
        "-",
        "-o",
        installation.home / "app",
        *flags,
        input=STARTS_ITSELF,
    )
    installation.run("./app", env={"LD_LIBRARY_PATH": installation.libraries})
    assert seconds_in(installation.report(), "main") == pytest.approx(0.1, abs=0.03)


def test_uninstall_leaves_nothing(folder):
    build_step("make", "-C", BUILD, "install", f"DESTDIR={folder}")
    assert files_under(folder) >= {"prof", "profd", "libprof.so", "prof.h", "libprof.pc", "prof.1"}
    build_step("make", "-C", BUILD, "uninstall", f"DESTDIR={folder}")
    assert not files_under(folder)


@pytest.mark.skipif(not (SOURCE / ".git").exists(), reason="the source is not a git checkout")
def test_the_tarball_has_every_source_file_and_nothing_compiled(folder):
    build_step("make", "-C", BUILD, "distdir", f"distdir={folder}/dist")
    tracked = run("git", "-C", SOURCE, "ls-files").stdout.splitlines()
    assert not [
        name for name in tracked if name[0] != "." and not (folder / "dist" / name).exists()
    ]
    assert not list((folder / "dist").rglob(".deps"))


def test_the_debian_packages_follow_the_version_and_the_dependencies():
    version = run(PROF, "--version").stdout.split()[1]
    assert (SOURCE / "debian" / "changelog").read_text().startswith(f"prof ({version}) ")
    assert (SOURCE / "NEWS").read_text().startswith(f"{version}\n")
    configuration = [SOURCE / "configure.ac", *SOURCE.glob("m4/prof_*.m4")]
    development = r"[\w.+-]+-dev\b"
    needed = set(re.findall(development, "".join(path.read_text() for path in configuration)))
    listed = (SOURCE / "debian" / "control").read_text().split("\n\n")[0]
    assert set(re.findall(development, listed)) == needed - {"libcmocka-dev"}
