"""Two functions are one row only if they are one function, and a call bears its own name."""

import shutil

import pytest
from harness import PROF, PROGRAMS, folded, record, report, run, seconds_in
from symbolizers import code_of, functions, name_addresses, outermost_names

SMALL = PROGRAMS / "names" / "small.c"


def rows(summary, name):
    return [row for row in summary["functions"] if row["name"] == name]


@pytest.mark.parametrize("flags", ["-g", "-g0", "-g0 -flto", "-g0 -fuse-ld=lld"])
def test_static_functions_of_one_name_have_a_row_each(program, tmp_path, flags):
    spent = record(tmp_path / "p", program("names/big.c", SMALL, *flags.split())).stdout.split()
    summary = report(tmp_path / "p")
    steps = rows(summary, "step")
    assert [row["total_seconds"] for row in steps] == pytest.approx(
        list(map(float, spent)), abs=0.02
    )
    if flags == "-g":
        assert [row["file"].split("/")[-1] for row in steps] == ["big.c", "small.c"]
        assert len(rows(summary, "shared")) == 1, "a header's function is one, in many copies"
    if "lto" not in flags:
        text = run(PROF, "report", tmp_path / "p").stdout
        assert text.index("step [big.c]") < text.index("step [small.c]")
        callers = run(PROF, "report", "--callers", "step [small.c]", tmp_path / "p").stdout
        assert " small " in callers


def test_they_stay_two_rows_over_two_builds_whose_lines_moved(tmp_path):
    for name in "shared.h", "big.c", "small.c":
        shutil.copy(PROGRAMS / "names" / name, tmp_path)
    for profile in "old", "new":
        (tmp_path / "big.c").write_text("\n" + (tmp_path / "big.c").read_text())
        run("gcc", "-O2", "-g", f"-I{PROGRAMS}", "big.c", "small.c", "-o", "app", cwd=tmp_path)
        record(tmp_path / profile, tmp_path / "app")
    summary = report(tmp_path / "old", tmp_path / "new")
    assert [row["total_seconds"] for row in rows(summary, "step")] == pytest.approx(
        [0.6, 0.2], abs=0.04
    )
    assert len(rows(summary, "main")) == 1


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_lambdas_have_a_row_each(program, tmp_path, compiler):
    spent = record(tmp_path / "p", program("names/lambdas.cpp", compiler=compiler)).stdout.split()
    lambdas = [row for row in report(tmp_path / "p")["functions"] if "operator()" in row["name"]]
    seconds = [row["total_seconds"] for row in sorted(lambdas, key=lambda row: row["name"])]
    assert seconds == pytest.approx(list(map(float, spent)), abs=0.02)


@pytest.mark.parametrize("linker", ["gold", "lld", "mold"])
def test_folded_code_says_so_and_an_alias_does_not(program, linker):
    flags = ("-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all")
    binary = program("names/folded.c", *flags, compiler="clang")
    names = outermost_names(name_addresses(binary, code_of(binary, "^audit$")))
    if linker == "mold" and "render" not in functions(binary):  # a newer one drops the symbol
        assert names == {"audit"}
    else:
        assert code_of(binary, "^audit$") == code_of(binary, "^render$")
        assert names == {"audit [folded with render]"}
    if linker != "mold":  # which makes a weak alias local, like any other function
        assert outermost_names(name_addresses(binary, code_of(binary, "^paint$"))) == {"draw"}


@pytest.mark.parametrize("stripping", ["-g", "-s"])
def test_a_call_bears_its_name_through_shared_helpers(program, tmp_path, stripping):
    flags = ("-shared", "-fPIC", "-fno-optimize-sibling-calls", stripping)
    library = program("names/cancellable.c", *flags)
    spent = record(tmp_path / "p", program("names/read_and_write.c"), library).stdout.split()
    summary = report(tmp_path / "p")
    for name, seconds in zip(["read", "write"], spent):
        assert seconds_in(summary, name, "self") == pytest.approx(float(seconds), abs=0.04)
    assert {row["module"] for row in rows(summary, "read")} == {library.name}
    assert not [stack for stack in folded(tmp_path / "p") if "cancel" in stack[-1]]
