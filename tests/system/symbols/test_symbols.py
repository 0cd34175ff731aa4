"""Addresses get the names, files and lines that other tools read from the same binary."""

import ctypes
import os
import re

import pytest
from harness import PROGRAMS, run
from symbolizers import (
    build_id,
    code_of,
    functions,
    llvm_chains,
    name_addresses,
    outermost_names,
)

LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
OWN_FUNCTIONS = "^main|_function"
LINKERS = ["bfd", "gold", "lld", "mold"]
LAYOUTS = [("-fPIE", "-pie"), ("-fno-PIE", "-no-pie")]


def places(chain):
    """LLVM repeats a compilation directory that is relative, as libc's are."""
    paths = (re.sub(r"^(.+?/)\1", r"\1", os.path.normpath(frame.file)) for frame in chain)
    return [(path if frame.line else "", frame.line) for path, frame in zip(paths, chain)]


def assert_agrees_with_llvm(binary, addresses, compare_names=True):
    ours = name_addresses(binary, addresses)
    theirs = llvm_chains(binary, addresses)
    assert not ours.problem
    for address in addresses:
        assert places(ours.chains[address]) == places(theirs[address]), hex(address)
        if compare_names:
            expected = [frame.name.split(".")[0] for frame in theirs[address]]
            assert [frame.name for frame in ours.chains[address]] == expected
    assert max(map(len, theirs.values())) >= 3, "nothing was inlined, so little was compared"


@pytest.mark.parametrize("layout", LAYOUTS, ids=["pie", "fixed"])
@pytest.mark.parametrize("linker", LINKERS)
def test_each_linker_and_layout(program, linker, layout):
    binary = program("named.c", f"-fuse-ld={linker}", *layout)
    assert_agrees_with_llvm(binary, code_of(binary, OWN_FUNCTIONS))


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-O0"),
        ("gcc", "-O3 -gdwarf-4"),
        ("gcc", "-gz"),
        ("gcc", "-flto"),
        ("gcc", "-gsplit-dwarf -gdwarf-4"),
        ("gcc", "-static -ffunction-sections -Wl,--gc-sections"),
        ("clang", "-O0"),
        ("clang", "-O3 -gdwarf-5"),
        ("clang", "-gdwarf-4"),
        ("clang", "-gline-tables-only"),
    ],
)
def test_each_kind_of_debug_information(program, compiler, flags):
    binary = program("named.c", *flags.split(), compiler=compiler)
    assert_agrees_with_llvm(binary, code_of(binary, "^(main|private_f|exported_f)"))


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_is_demangled_and_its_inlined_code_unfolded(program, compiler):
    binary = program("named.cpp", "-gdwarf-5", compiler=compiler)
    addresses = code_of(binary, "^main|^_Z")
    assert_agrees_with_llvm(binary, addresses, compare_names=False)
    naming = name_addresses(binary, addresses)
    assert outermost_names(naming) >= {
        "shapes::Box<long>::longest(int) const",
        "(anonymous namespace)::arrange(std::vector<long, std::allocator<long> >&)",
    }
    inlined = {frame.name for chain in naming.chains.values() for frame in chain[:-1]}
    assert any(name.startswith("std::max_element<") for name in inlined)
    assert not [name for name in inlined if name.startswith("_Z")]


@pytest.mark.parametrize("mangling", [(), ("-Csymbol-mangling-version=v0",)], ids=["default", "v0"])
def test_rust_is_demangled_without_its_hashes(tmp_path, mangling):
    binary = tmp_path / "named"
    run("rustc", "-O", "-g", "-Cprefer-dynamic", *mangling, PROGRAMS / "named.rs", "-o", binary)
    addresses = code_of(binary, "area")
    assert_agrees_with_llvm(binary, addresses, compare_names=False)
    [name] = outermost_names(name_addresses(binary, addresses))
    assert re.fullmatch("<?named::geometry::Square>?::area", name)


def test_stripped_go_is_named_from_its_runtime_table(tmp_path):
    (tmp_path / "main.go").write_text("package main\nfunc main() { println(1) }\n")
    variables = {"GOCACHE": tmp_path / "cache", "GOPROXY": "off"}
    run("go", "build", "-o", "full", "main.go", cwd=tmp_path, env=variables)
    run("strip", "full", "-o", "stripped", cwd=tmp_path)
    known = functions(tmp_path / "full")
    wanted = {known[name][1]: name for name in ("main.main", "runtime.mallocgc")}
    naming = name_addresses(tmp_path / "stripped", wanted)
    assert {address: chain[0].name for address, chain in naming.chains.items()} == wanted


def test_a_symbol_table_alone_gives_names_and_clones_count_as_their_function(program):
    binary = program("named.c", "-g0")
    known = functions(binary)
    assert [name for name in known if name.endswith(".cold")]
    for symbol, extent in known.items():
        naming = name_addresses(binary, [extent[0], extent[-1]])
        assert list(naming.chains.values()) == [[(symbol.split(".")[0], "", 0)]] * 2


@pytest.mark.parametrize("linker", LINKERS)
def test_stripped_code_is_named_by_its_start_and_never_after_a_neighbour(program, tmp_path, linker):
    binary, stripped = program("named.c", f"-fuse-ld={linker}", "-rdynamic"), tmp_path / "app"
    run("strip", binary, "-o", stripped)
    for symbol, extent in functions(binary).items():
        if re.search(OWN_FUNCTIONS, symbol):
            naming = name_addresses(stripped, extent)
            hidden = symbol.startswith("private")
            assert outermost_names(naming) == {f"app+{extent.start:#x}" if hidden else symbol}
            assert f"{stripped} is stripped" in naming.problem


@pytest.mark.parametrize(
    "flags",
    [f"-fuse-ld={linker} -Wl,-z,{binding}" for linker in LINKERS for binding in ("lazy", "now")]
    + ["-fcf-protection -Wl,-z,ibtplt", "-fno-PIE -no-pie"],
)
def test_a_stub_is_named_after_the_function_that_the_source_calls(program, tmp_path, flags):
    binary = program("named.c", "-O0", "-fno-builtin", *flags.split())
    code = run("objdump", "--disassemble=exported_function", binary).stdout
    targets = [int(target, 16) for target in re.findall(r"\tcall +(\w+)", code)]
    run("strip", binary, "-o", tmp_path / "app")
    for file in binary, tmp_path / "app":
        chains = name_addresses(file, targets).chains
        assert [chains[target][0].name for target in targets[::2]] == ["strlen@plt", "puts@plt"]


def test_libc_is_read_from_its_compressed_debug_file():
    identifier = build_id(LIBC)
    debug_file = f"/usr/lib/debug/.build-id/{identifier[:2]}/{identifier[2:]}.debug"
    addresses = code_of(debug_file, "^(_int_malloc|_int_free|__vfprintf_internal)$")[::7]
    assert_agrees_with_llvm(LIBC, addresses, compare_names=False)


def test_of_many_aliases_the_one_that_callers_write_is_chosen():
    exported = {name.split("@")[0]: extent for name, extent in functions(LIBC, "-D").items()}
    wanted = {exported[name][0]: name for name in ("malloc", "free", "read", "write", "open")}
    chains = name_addresses(LIBC, wanted).chains
    assert {address: chain[-1].name for address, chain in chains.items()} == wanted


def test_the_vdso_is_read_from_the_running_kernel(tmp_path):
    maps = open("/proc/self/maps").read()
    start, end = (int(part, 16) for part in re.search(r"(\w+)-(\w+) .*\[vdso\]", maps).groups())
    copy = tmp_path / "vdso.so"
    copy.write_bytes(ctypes.string_at(start, end - start))
    entry = functions(copy, "-D", "--without-symbol-versions")["__vdso_clock_gettime"][0]

    naming = name_addresses("[vdso]", [entry], recorded_id=build_id(copy))
    assert outermost_names(naming) == {"__vdso_clock_gettime"}
    naming = name_addresses("[vdso]", [entry], recorded_id="ab" * 20)
    assert outermost_names(naming) == {f"[vdso]+{entry:#x}"}
    assert "another kernel" in naming.problem


def test_a_name_that_would_demangle_to_gigabytes_stays_mangled(program, tmp_path):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    bomb = "_Z1f1AIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits[:-1])
    binary = program("named.c", "-g0")
    run("objcopy", f"--redefine-sym=main={bomb}", binary, tmp_path / "app")
    assert outermost_names(name_addresses(tmp_path / "app", code_of(binary, "^main$"))) == {bomb}


@pytest.mark.parametrize(
    "style, symbol", [("dlang", "_D4shop4Cart3addMFiZv"), ("gnat", "shop__cart__add")]
)
def test_d_and_ada_are_demangled(program, tmp_path, style, symbol):
    binary = program("named.c", "-g0")
    runtime = ["--add-symbol=__gnat_malloc=0"] if style == "gnat" else []
    run("objcopy", f"--redefine-sym=main={symbol}", *runtime, binary, tmp_path / "app")
    expected = run("c++filt", "-s", style, symbol).stdout.strip()
    assert "shop." in expected
    assert outermost_names(name_addresses(tmp_path / "app", code_of(binary, "^main$"))) == {
        expected
    }


def test_c_that_looks_like_ada_is_left_alone(program, tmp_path):
    binary = program("named.c", "-g0")
    run("objcopy", "--redefine-sym=main=uv__run", binary, tmp_path / "app")
    assert outermost_names(name_addresses(tmp_path / "app", code_of(binary, "^main$"))) == {
        "uv__run"
    }


def test_paths_have_no_dots_inside(program):
    binary = program("named.cpp", compiler="clang++")
    addresses = code_of(binary, "^main|^_Z")
    assert any(
        "/../" in frame.file for chain in llvm_chains(binary, addresses).values() for frame in chain
    )
    files = {
        frame.file for chain in name_addresses(binary, addresses).chains.values() for frame in chain
    }
    assert all(os.path.normpath(file) == file and os.path.exists(file) for file in files - {""})
