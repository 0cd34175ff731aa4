"""Built afresh from a clone, the tarball or as Debian packages, prof works with its source gone."""

import shutil

import pytest
from harness import BUILD, SOURCE, run
from installation import Installation, build_step

pytestmark = pytest.mark.soak


def unpack_tarball(work):
    build_step("make", "-C", BUILD, "dist-gzip")
    [tarball] = BUILD.glob("prof-*.tar.gz")
    (work / "source").mkdir()
    run("tar", "-xf", tarball, "--strip-components=1", "-C", work / "source")
    return work / "source"


def from_tarball(work, root):
    source = unpack_tarball(work)
    build_step("./configure", f"--prefix={root}", cwd=source)
    build_step("make", "-j2", "install", cwd=source)


def from_clone(work, root):
    if not (SOURCE / ".git").exists():
        pytest.skip("the source is not a git checkout")
    run("git", "clone", SOURCE.as_uri(), work)
    build_step("autoreconf", "-fi", cwd=work)
    build_step("./configure", f"--prefix={root}", f"--libdir={root}/lib64", cwd=work)
    build_step("make", "-j2", "install", cwd=work)


def from_packages(work, root):
    if not all(map(shutil.which, ["dh", "lintian"])):
        pytest.skip("it needs the packages debhelper and lintian")
    build_step("dpkg-buildpackage", "--no-sign", cwd=unpack_tarball(work))
    complaints = build_step("lintian", *work.glob("*.changes"), status=None)
    assert complaints.returncode == 0, complaints.stdout
    for name in "prof", "libprof0", "libprof-dev", "libmono-profiler-stat":
        [package] = work.glob(f"{name}_*.deb")
        run("dpkg-deb", "--extract", package, root)


@pytest.mark.parametrize("install", [from_tarball, from_clone, from_packages])
def test_it_works_once_the_source_is_removed(folder, install):
    work, root = folder / "work", folder / "root"
    work.mkdir()
    install(work, root)
    shutil.rmtree(work)
    installation = Installation(root, folder / "home")
    installation.assert_profiles_native_code()
    installation.assert_profiles_the_heap_and_locks()
    installation.assert_profiles_mono()
