"""prof annotate puts time on the lines and instructions that the program's own clock says."""

import os
import re
import shutil
import time
from collections import namedtuple
from types import SimpleNamespace

import pytest
from harness import LINK_LIBPROF, PROF, PROGRAMS, record, report, run, seconds_in
from mono_harness import MONO, assembly, needs_agent, own_account
from privileges import complaints
from synthetic import write_stacks

Row = namedtuple("Row", "self_cost share text")
SOURCE_LINES = (PROGRAMS / "annotated.c").read_text().splitlines()
POINTS = 4


def annotate(*arguments, **options):
    return run(PROF, "annotate", *arguments, **options)


def costly_rows(output):
    matches = (re.match(r"(.{9}) .{9} +([\d.]+)% (.*)", line) for line in output.splitlines())
    return [Row(found[1].strip(), float(found[2]), found[3].strip()) for found in matches if found]


def row_with(output, text):
    [row] = [row for row in costly_rows(output) if text in row.text]
    return row


def line_of(text):
    return next(number for number, line in enumerate(SOURCE_LINES, 1) if text in line)


def shares_of(times):
    seconds = [float(part) for part in times]
    return [pytest.approx(100 * part / sum(seconds), abs=POINTS) for part in seconds]


def build_and_record(folder, *flags, compiler="gcc"):
    source, binary, profile = folder / "src" / "annotated.c", folder / "app", folder / "app.prof"
    source.parent.mkdir(exist_ok=True)
    shutil.copy(PROGRAMS / source.name, source)
    run(compiler, "-O2", f"-I{PROGRAMS}", source, "-o", binary, *flags)
    shares = shares_of(record(profile, binary).stdout.split())
    return SimpleNamespace(source=source, binary=binary, profile=profile, shares=shares)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return build_and_record(tmp_path_factory.mktemp("annotate"), "-g")


@pytest.fixture
def moved_source(recorded, tmp_path):
    """The source, gone from where it was built, with its time kept."""
    moved = tmp_path / "new place" / "annotated.c"
    moved.parent.mkdir()
    shutil.copy2(recorded.source, moved)
    aside = recorded.source.rename(recorded.source.with_name("aside"))
    yield moved
    aside.rename(recorded.source)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_lines_have_the_shares_that_the_program_measured(tmp_path, compiler):
    recorded = build_and_record(tmp_path, "-g", compiler=compiler)
    result = annotate("work", recorded.profile)
    own, called, inlined = recorded.shares
    for mark, share in ("/* own */", own), ("/* called */", called), ("/* inlined */", inlined):
        row = row_with(result.stdout, mark)
        assert row.share == share and int(row.text.split()[0]) == line_of(mark)
    assert not row_with(result.stdout, "/* called */").self_cost
    assert row_with(result.stdout, "-> work_called").share == called
    assert row_with(result.stdout, "-> work_inlined (inlined)").share == inlined
    assert row_with(result.stdout, "/* within inlined */").share == inlined
    assert not complaints(result)


def test_its_total_is_the_reports(recorded):
    total = re.search(r"Total (\d+) ms", annotate("work", recorded.profile).stdout)[1]
    assert int(total) == pytest.approx(1000 * seconds_in(report(recorded.profile), "work"), abs=1)


def test_a_function_that_was_inlined_everywhere_can_be_annotated(recorded):
    output = annotate("work_inlined", recorded.profile).stdout
    assert row_with(output, "/* within inlined */").share == pytest.approx(100, abs=POINTS)


def test_recursion_counts_once(recorded):
    assert row_with(annotate("descend", recorded.profile).stdout, "/* recursion */").share == 100


def test_instructions_are_objdumps_and_a_call_bears_its_callee(recorded):
    output = annotate("--asm", "--context", 100, "work", recorded.profile).stdout
    dump = run("objdump", "--disassemble=work", "--no-show-raw-insn", recorded.binary).stdout
    theirs = re.findall(r"^ +([0-9a-f]+):\t(\w+)", dump, re.MULTILINE)
    assert re.findall(r"^.{27} +([0-9a-f]+)  (\w+)", output, re.MULTILINE) == theirs
    assert row_with(output, "<work_called>").share == recorded.shares[1]
    assert sum(row.share for row in costly_rows(output)) == pytest.approx(100, abs=1)
    assert f"annotated.c:{line_of('within inlined')}  return BURN" in output


def test_without_debug_information_it_says_so_and_shows_instructions(tmp_path):
    recorded = build_and_record(tmp_path)
    result = annotate("work", recorded.profile)
    assert "build it with -g" in result.stderr
    assert row_with(result.stdout, "<work_called>").share == recorded.shares[1]


def test_each_build_is_listed_with_its_own_lines(tmp_path):
    old = build_and_record(tmp_path, "-g")
    (tmp_path / "kept").mkdir()
    old.binary.rename(tmp_path / "kept" / "app")
    old_profile = old.profile.rename(tmp_path / "old.prof")
    new = build_and_record(tmp_path, "-g", "-O0")
    output = annotate("--symbols", tmp_path / "kept", "work", old_profile, new.profile).stdout
    assert len(set(re.findall(r", build (\w+)", output))) == 2
    own = [row.share for row in costly_rows(output) if "/* own */" in row.text]
    assert own in (old.shares[:1] + new.shares[:1], new.shares[:1] + old.shares[:1])


def test_missing_source_is_said_and_the_lines_keep_their_numbers(recorded, moved_source):
    result = annotate("work", recorded.profile)
    assert f"cannot read {recorded.source}" in result.stderr and "--source-map" in result.stderr
    shares = {row.text: row.share for row in costly_rows(result.stdout)}
    assert shares[str(line_of("/* own */"))] == recorded.shares[0]


@pytest.mark.parametrize(
    "option",
    ["--source-map={old}={new}", "--source-map={old}/={new}/", "--source-dir={new}"],
)
def test_moved_source_is_found(recorded, moved_source, option):
    flag = option.format(old=recorded.source.parent, new=moved_source.parent)
    result = annotate(flag, "work", recorded.profile)
    assert row_with(result.stdout, "/* own */") and not complaints(result)


def test_newer_source_is_said(recorded, moved_source):
    os.utime(moved_source, (time.time() + 5,) * 2)
    result = annotate("--source-dir", moved_source.parent, "work", recorded.profile)
    assert f"{moved_source} is newer than the code" in result.stderr


@pytest.mark.parametrize(
    "encoding, line_end",
    [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n"), ("utf-8", "\r")],
)
def test_source_reads_the_same_however_it_was_saved(recorded, moved_source, encoding, line_end):
    text = line_end.join(SOURCE_LINES).replace("/* own */", "/* caf\xe9 \x1b[2J */")
    moved_source.write_bytes(text.encode(encoding))
    flags = ("--source-dir", moved_source.parent)
    output = annotate(*flags, "work", recorded.profile, env={"LC_ALL": "C.UTF-8"}).stdout
    row = row_with(output, "/* caf\xe9 \\x1b[2J */")
    assert row.share == recorded.shares[0]


def test_an_ambiguous_name_lists_its_matches(recorded):
    result = annotate("work_", recorded.profile, status=1)
    assert re.findall(r"ms  (\w+)  in app", result.stderr) == ["work_called", "work_inlined"]
    assert not result.stdout


@pytest.mark.parametrize("name", ["k_call", "WORK_CALLED", " work_called\r\n", "work_called()"])
def test_a_name_need_not_be_exact(recorded, name):
    assert annotate(name, recorded.profile).stdout.startswith("work_called  in ")


def test_a_cpp_name_may_leave_out_scopes_arguments_and_parameters(tmp_path):
    symbols = {"work": "_ZNK2ns3BoxIiE3getEv", "work_called": "_ZN2ns3putEi", "descend": "_Z3putl"}
    profile = build_and_record(tmp_path, "-g", *(f"-D{a}={b}" for a, b in symbols.items())).profile
    for name in "get", "Box::get", "ns::Box<int>::get() const", symbols["work"]:
        result = annotate(name, profile)
        assert result.stdout.startswith("ns::Box<int>::get() const  in ") and not complaints(result)
    overloads = annotate("put", profile, status=1).stderr
    assert "put(int)" in overloads and "put(long)" in overloads
    assert annotate("put(int)", profile).stdout.startswith("ns::put(int)  in ")


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["absent"], 1, "no function with samples matches 'absent'"),
        (["--module", "libc.so.6", "work"], 1, "in libc.so.6 matches 'work'"),
        ([""], 2, "name a function"),
        (["--context", "some", "work"], 2, "--context takes a number"),
        (["--source-map", "/old", "work"], 2, "takes OLD=NEW"),
        (["--source-dir", "absent", "work"], 2, "No such file"),
    ],
)
def test_mistakes_are_explained(recorded, arguments, status, message):
    assert message in annotate(*arguments, recorded.profile, status=status).stderr


def test_it_fits_the_terminal(recorded):
    for flags in (), ("--asm",):
        output = annotate(*flags, "work", recorded.profile, env={"COLUMNS": 60}).stdout
        lines = [line for line in output.splitlines() if not line.startswith("Total ")]
        assert max(map(len, lines)) == 60


def test_filters_apply(recorded):
    output = annotate("--focus", "work_called", "work", recorded.profile).stdout
    assert [row.share for row in costly_rows(output)] == [100, 100]


def test_a_damaged_profile_gives_what_is_intact(recorded, tmp_path):
    (tmp_path / "damaged").write_bytes(b"\xa5" * 100 + recorded.profile.read_bytes())
    result = annotate("work", tmp_path / "damaged")
    assert result.stdout == annotate("work", recorded.profile).stdout and complaints(result)


def test_jit_code_is_shown_by_the_lines_that_its_runtime_gave(program, tmp_path):
    script, profile = tmp_path / "script", tmp_path / "p"
    script.write_text("count up\ncount down\n")
    account = record(profile, program("annotated_jit.c", *LINK_LIBPROF), script).stdout
    for flags in (), ("--asm",):
        result = annotate(*flags, "get", profile)
        shares = [row_with(result.stdout, text).share for text in ("1  count up", "2  count down")]
        assert shares == shares_of(account.split())
        assert ("JIT-compiled code is not kept" in result.stderr) == bool(flags)


def test_a_perf_map_is_said_to_have_only_first_lines(tmp_path):
    script = tmp_path / "main.js"
    script.write_text("\nfunction f(n) {\n  return n < 2 ? n : f(n - 1) + f(n - 2);\n}\nf(33);\n")
    record(tmp_path / "p", "node", "--perf-basic-prof", script, cwd=tmp_path)
    os.remove(f"/tmp/perf-{report(tmp_path / 'p')['processes'][0]['pid']}.map")
    result = annotate("f", tmp_path / "p")
    assert result.stdout.startswith("f main.js:2  in ") and "first line" in result.stderr


@needs_agent
def test_mono_lines_have_the_shares_that_the_program_measured(tmp_path):
    account = own_account(record(tmp_path / "p", MONO, "--debug", assembly("Shares")))
    output = annotate("Shares.Main", tmp_path / "p").stdout
    shares = [row_with(output, f"+= {name}();").share for name in ("Sixty", "Thirty", "Ten")]
    assert shares == shares_of(account.values())


@needs_agent
def test_mono_allocations_are_shown_by_line(tmp_path):
    source = tmp_path / "Fill.cs"
    source.write_text(
        "class Fill { static object kept; static void Main() {\n"
        "  for (int i = 0; i < 300; i++) kept = new byte[1 << 20];\n"
        "  for (int i = 0; i < 100; i++) kept = new int[1 << 18];\n"
        "} }\n"
    )
    run("mcs", "-debug", source)
    record(tmp_path / "p", MONO, "--debug", tmp_path / "Fill.exe", flags=["--alloc"])
    output = annotate("--metric", "alloc", "Fill.Main", tmp_path / "p").stdout
    shares = [row_with(output, text).share for text in ("new byte[", "new int[")]
    assert shares == shares_of([300, 100]) and "MiB" in output


@needs_agent
def test_mono_without_lines_says_how_to_get_them(tmp_path):
    record(tmp_path / "p", MONO, assembly("Shares"))
    result = annotate("Shares.Main", tmp_path / "p")
    assert "mono --debug" in result.stderr and row_with(result.stdout, "-> Shares.Sixty()")


@pytest.mark.parametrize("typed", ["Rec::score", "score", "m::Rec::score", "Rec<T>::score"])
def test_a_rust_method_is_found_without_its_trait(tmp_path, typed):
    name = "<m::Rec<T> as m::Score<u8>>::score"
    profile = write_stacks(tmp_path / "p", {f"main;{name}": 5, "main;<m::Rec<T>>::scores": 5})
    assert annotate(typed, profile).stdout.startswith(name)


@pytest.mark.parametrize("variables, columns", [({}, 160), ({"COLUMNS": 70}, 70)])
def test_a_long_name_is_shortened_in_the_heading(tmp_path, variables, columns):
    name = "ns::Table<" + "std::pair<long, char const*>, " * 25 + "int>::insert(int)"
    profile = write_stacks(tmp_path / "p", {name: 5})
    heading = annotate("insert", profile, env=variables).stdout.splitlines()[0]
    assert heading.startswith("ns::Table<") and "insert" in heading and len(heading) <= columns


def test_paths_may_hold_any_bytes(tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9 \x1b")
    folder.mkdir()
    shutil.copy(PROGRAMS / "annotated.c", folder)
    run("gcc", "-O2", "-g", f"-I{PROGRAMS}", folder / "annotated.c", "-o", folder / "app")
    record(tmp_path / "p", folder / "app")
    for flags in (), ("--asm",):
        done = annotate(*flags, "work", tmp_path / "p")
        assert "/* own */" in done.stdout and not complaints(done) and "\x1b" not in done.stdout
    assert "annotated.c:18" in run(PROF, "report", "--by", "line", tmp_path / "p").stdout
