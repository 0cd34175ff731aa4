"""Debug files are found wherever they may be, and only those of the recorded build are used."""

import os
import random
import shutil
import struct

import pytest
from harness import PROGRAMS, run
from symbolizers import build_id, code_of, name_addresses, outermost_names


class Split:
    """A stripped program in bin/, its debug file aside, and the naming of the unstripped one."""

    def __init__(self, original, folder):
        self.binary, self.debug_file = folder / "bin" / "app", folder / "aside" / "app.debug"
        self.binary.parent.mkdir()
        self.debug_file.parent.mkdir()
        run("objcopy", "--only-keep-debug", original, self.debug_file)
        run("objcopy", "-S", f"--add-gnu-debuglink={self.debug_file}", original, self.binary)
        self.id = build_id(original)
        self.addresses = code_of(original, "private_function")
        self.full = name_addresses(original, self.addresses)
        assert max(map(len, self.full.chains.values())) == 3

    def name(self, *directories):
        return name_addresses(self.binary, self.addresses, *directories, recorded_id=self.id)

    def assert_unnamed(self, problem, *directories):
        naming = self.name(*directories)
        assert problem in naming.problem
        assert all(name.startswith("app+0x") for name in outermost_names(naming))


def move(file, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    file.rename(destination)


@pytest.fixture
def split(program, tmp_path):
    return Split(program("named.c"), tmp_path)


@pytest.mark.parametrize("place", ["app.debug", ".debug/app.debug"])
@pytest.mark.parametrize("identifier", ["sha1", "none"])
def test_a_debug_link_is_followed(program, tmp_path, place, identifier):
    split = Split(program("named.c", f"-Wl,--build-id={identifier}"), tmp_path)
    split.assert_unnamed("is stripped")
    move(split.debug_file, split.binary.parent / place)
    assert split.name() == split.full


@pytest.mark.parametrize("identifier", ["sha1", "none"])
def test_a_debug_link_to_another_build_is_not(program, tmp_path, identifier):
    split = Split(program("named.c", f"-Wl,--build-id={identifier}"), tmp_path)
    other = program("named.c", f"-Wl,--build-id={identifier}", "-O1")
    run("objcopy", "--only-keep-debug", other, split.binary.parent / "app.debug")
    split.assert_unnamed("is stripped")


@pytest.mark.parametrize(
    "place",
    [
        "any name",
        "opt/release/app.debug",
        ".build-id/{0:.2}/{1}.debug",
        "usr/lib/debug/.build-id/{0:.2}/{1}.debug",
        "{0}/debuginfo",
        ".build-id/{0:.2}/{1}/debug",
    ],
)
def test_a_symbols_folder_is_searched(split, tmp_path, place):
    move(split.debug_file, tmp_path / "symbols" / place.format(split.id, split.id[2:]))
    assert split.name(tmp_path / "symbols") == split.full
    split.binary.unlink()
    assert split.name(tmp_path / "symbols") == split.full


@pytest.mark.parametrize(
    "variable, place",
    [
        ("NIX_DEBUG_INFO_DIRS", ".build-id/{0:.2}/{1}.debug"),
        ("GDB_DEBUG_FILE_DIRECTORY", "{2}.debug"),
        ("GDB_DEBUG_FILE_DIRECTORY", "{2}"),
        ("HOME", ".debug/.build-id/{0:.2}/{1}/debug"),
        ("XDG_CACHE_HOME", "debuginfod_client/{0}/debuginfo"),
    ],
)
def test_the_folders_of_distributions_and_other_tools_are_searched(
    split, tmp_path, variable, place
):
    relative = place.format(split.id, split.id[2:], split.binary.relative_to("/"))
    move(split.debug_file, tmp_path / "root" / relative)
    split.assert_unnamed("is stripped")
    assert (
        name_addresses(split.binary, split.addresses, env={variable: tmp_path / "root"})
        == split.full
    )


def test_minidebuginfo_adds_to_the_exported_names(program, tmp_path):
    original = program("named.c", "-rdynamic")
    run("objcopy", "--only-keep-debug", original, "mini", cwd=tmp_path)
    run("objcopy", "-S", "-w", "--keep-symbol=private_function*", "mini", cwd=tmp_path)
    run("xz", "mini", cwd=tmp_path)
    run("objcopy", "-S", "--add-section=.gnu_debugdata=mini.xz", original, "app", cwd=tmp_path)
    naming = name_addresses(tmp_path / "app", code_of(original, "^(private|exported)_function"))
    assert outermost_names(naming) == {"private_function", "exported_function"}
    assert not naming.problem


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_a_file_without_section_headers_has_its_exported_names(program, tmp_path, style):
    original = program("named.c", "-rdynamic", f"-Wl,--hash-style={style}")
    run("llvm-objcopy", "--strip-sections", original, tmp_path / "app")
    private = code_of(original, "^private_function.*[^d]$")
    addresses = private + code_of(original, "^(main|exported_function)$")
    naming = name_addresses(tmp_path / "app", addresses, recorded_id=build_id(original))
    assert outermost_names(naming) == {"main", "exported_function", f"app+{private[0]:#x}"}


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections_are_read(split, method):
    plain_size = split.debug_file.stat().st_size
    run("objcopy", f"--compress-debug-sections={method}", split.debug_file)
    assert split.debug_file.stat().st_size < plain_size
    assert split.name(split.debug_file.parent) == split.full


def test_what_dwz_moved_to_a_shared_file_is_read(program, tmp_path):
    original = program("named.cpp", "-gdwarf-4")
    copies = [shutil.copy(original, tmp_path / name) for name in ("one", "two")]
    run("dwz", "-m", "shared.debug", "one", "two", cwd=tmp_path)
    addresses = code_of(original, "^main|^_Z")
    full = name_addresses(original, addresses)
    assert name_addresses(copies[0], addresses) == full
    (tmp_path / "shared.debug").unlink()
    without = name_addresses(copies[0], addresses)
    assert without != full and outermost_names(without) == outermost_names(full)


@pytest.mark.parametrize(
    "compiler, version, packer, place",
    [
        ("clang++", 5, "llvm-dwp", "app.dwp"),
        ("clang++", 4, "llvm-dwp", "symbols/app.dwp"),
        ("g++", 4, "dwp", "app.dwp"),
        ("g++", 5, None, "symbols"),
    ],
)
def test_split_dwarf_is_read_from_packages_and_objects(tmp_path, compiler, version, packer, place):
    (tmp_path / "other.cpp").write_text("int other(int n) { return n * n; }")
    (tmp_path / "symbols").mkdir()
    flags = (compiler, "-O2", f"-gdwarf-{version}", "-g")
    sources = ("other.cpp", PROGRAMS / "named.cpp")
    run(*flags, *sources, "-o", "whole", cwd=tmp_path)
    run(*flags, "-gsplit-dwarf", "-c", *sources, cwd=tmp_path)
    run(compiler, "other.o", "named.o", "-o", "app", cwd=tmp_path)
    if packer:
        run(packer, "-e", "app", "-o", place, cwd=tmp_path)
    for object_file in tmp_path.glob("*.dwo"):
        if not packer:
            shutil.copy(object_file, tmp_path / place)
        object_file.unlink()
        os.mkfifo(object_file)
    addresses = code_of(tmp_path / "whole", "^main|^_Z")
    full = name_addresses(tmp_path / "whole", addresses)
    assert max(map(len, full.chains.values())) >= 3
    assert name_addresses(tmp_path / "app", addresses, tmp_path / "symbols") == full


def test_a_rebuilt_binary_is_never_used(split, program):
    shutil.copy(program("named.c", "-O1"), split.binary)
    split.assert_unnamed(f"{split.binary} has changed since it was recorded")
    assert split.name(split.debug_file.parent) == split.full


@pytest.mark.parametrize(
    "replace, problem",
    [
        (lambda path: None, "is missing"),
        (os.mkfifo, "not an intact ELF file"),
        (os.mkdir, "not an intact ELF file"),
        (lambda path: path.touch(), "not an intact ELF file"),
        (lambda path: path.write_text("#!/bin/sh\n" * 100), "not an intact ELF file"),
        (lambda path: path.symlink_to(path), "Too many levels of symbolic links"),
    ],
    ids=["nothing", "fifo", "folder", "empty", "script", "loop"],
)
def test_whatever_took_the_binarys_place_is_said(split, replace, problem):
    split.binary.unlink()
    replace(split.binary)
    split.assert_unnamed(problem, split.binary.parent)


def tables_of(image):
    """Where the headers and each section of an ELF image lie."""
    [start], [count] = struct.unpack_from("Q", image, 0x28), struct.unpack_from("H", image, 0x3C)
    sections = [struct.unpack_from("QQ", image, start + 64 * i + 24) for i in range(count)]
    extents = [(0, 64), (start, 64 * count), *sections]
    return [range(at, at + size) for at, size in extents if size and at + size <= len(image)]


@pytest.mark.parametrize("rounds", [60, pytest.param(5000, marks=pytest.mark.soak)])
@pytest.mark.parametrize(
    "source, flag, compiler",
    [("named.c", "-g", "gcc"), ("named.c", "-gz", "gcc"), ("named.cpp", "-gdwarf-5", "clang++")],
)
def test_a_damaged_binary_still_gets_an_answer(program, tmp_path, source, flag, compiler, rounds):
    original = program(source, flag, compiler=compiler)
    image, addresses = original.read_bytes(), code_of(original)[::23]
    tables, damaged = tables_of(image), tmp_path / "damaged"
    for seed in range(rounds):
        chance, contents = random.Random(seed), bytearray(image)
        table = chance.choice(tables)
        for at in chance.choices(table, k=chance.choice([1, 4, 40])):
            contents[at] = chance.choice([0, 0xFF, 0x80, chance.randrange(256)])
        damaged.write_bytes(contents[: chance.choice(table)] if seed % 10 == 0 else contents)
        assert sorted(name_addresses(damaged, addresses).chains) == addresses, f"seed {seed}"
