"""The managed view, and the names of Mono's and .NET's methods."""

import gzip
import json
import shutil

import pytest
from harness import LIBPROF, PROF, PROGRAMS, folded, record, report, run, seconds_in
from mono_harness import MONO, SOURCES, assembly, needs_agent, own_account
from synthetic import Process, write
from synthetic import record as encoded

BINARY = 1 << 63 | 999 << 32  # plus an offset: a frame in a binary that has no names
DEFINE_BINARY = encoded(5, 999, 0, 1 << 20, 0, 0, 0, b"id", "/gone/runtime")


def mapped(name):
    return (name, "[jit]", "", 0)


def text_of(*arguments):
    return " ".join(run(PROF, "report", *arguments).stdout.split())


@pytest.fixture
def made_up(tmp_path):
    process = Process().add(DEFINE_BINARY)
    wrapper = "Io.Read() [managed-to-native]"
    process.sample([BINARY + 1, "Main()", "Parse()"], 20)
    process.sample([BINARY + 1, "Main()", "Load()", wrapper, BINARY + 2, BINARY + 3], 40)
    process.sample([BINARY + 1, "Main()", BINARY + 4, "Callback()", BINARY + 5], 10)
    process.sample([BINARY + 6], 7, thread=("SGen worker", 8))
    process.sample([BINARY + 6], 5, thread=("C2 CompilerThre", 9))
    process.sample([BINARY + 1], 3)
    return write(tmp_path / "p", process)


def test_native_time_goes_to_the_nearest_managed_caller_or_a_plain_row(made_up):
    assert folded("--managed", made_up) == {
        ("Main()", "Parse()"): 20_000,
        ("Main()", "Load()"): 40_000,
        ("Main()", "Callback()"): 10_000,
        ("[collector]",): 7_000,
        ("[compiler]",): 5_000,
        ("[native code]",): 3_000,
    }
    summary = report("--managed", made_up)
    assert summary["seconds"] == report(made_up)["seconds"]
    assert seconds_in(summary, "[collector]", "self") == pytest.approx(0.007)


def test_filters_see_native_frames_and_plain_rows(made_up):
    assert list(folded("--managed", "--focus", r"runtime\+0x3", made_up)) == [("Main()", "Load()")]
    assert list(folded("--managed", "--focus", "collector", made_up)) == [("[collector]",)]


@pytest.mark.parametrize("kind", ["folded", "pprof", "callgrind", "svg"])
def test_an_export_changes_only_when_asked(made_up, tmp_path, kind):
    def exported(*flags):
        run(PROF, "export", "--format", kind, "-o", tmp_path / "out", *flags, made_up)
        data = (tmp_path / "out").read_bytes()
        return gzip.decompress(data) if kind == "pprof" else data

    assert b"runtime+0x3" in exported()
    assert b"Load()" in exported("--managed") and b"runtime+0x3" not in exported("--managed")


def test_so_does_speedscope(made_up):
    document = json.loads(run(PROF, "export", "--format=speedscope", "--managed", made_up).stdout)
    frames = document["shared"]["frames"]
    stacks = [stack for thread in document["profiles"] for stack in thread["samples"]]
    assert {tuple(frames[at]["name"] for at in stack) for stack in stacks} == set(
        folded("--managed", made_up)
    )


def test_a_text_report_leads_with_it_where_nameless_code_would(made_up):
    text = text_of(made_up)
    assert "--managed view" in text and "runtime+0x" not in text and "[collector]" in text
    assert text.index("Load()") < text.index("Parse()")
    for flags in ["--no-managed"], ["--json"], ["--callees", "Load"]:
        assert "runtime+0x3" in text_of(*flags, made_up)
    assert "--managed view" not in text_of("--by", "module", made_up)


@pytest.mark.parametrize("stack", [["Main()", "Parse()"], [BINARY + 9]], ids=["named", "native"])
def test_but_not_where_a_name_leads_or_little_is_managed(tmp_path, stack):
    process = Process().add(DEFINE_BINARY).sample(["Main()", BINARY + 1], 30).sample(stack, 70)
    assert "runtime+0x1" in text_of(write(tmp_path / "p", process))


def test_an_interpreted_frame_is_not_charged_to_its_caller(tmp_path):
    stacks = [
        [mapped("void A.run()"), mapped(name)] for name in ("Interpreter", "StubRoutines (2)")
    ]
    profile = write(tmp_path / "p", Process().sample(stacks[0]).sample(stacks[1]))
    assert set(folded("--managed", profile)) == {("void A.run()", "Interpreter"), ("void A.run()",)}


@pytest.mark.parametrize(
    "recorded, shown",
    [
        ("void [app] Shop.Cart::Pay()", "Shop.Cart.Pay()"),
        (
            "instance int32[] [app] Shop.Cart`1[System.__Canon]::.ctor(!0,!!1&,native int,uint8[])",
            "Shop.Cart<T>..ctor(T, ref T1, nint, byte[])",
        ),
        (
            "class [lib]A.B [app] C+D::E(class [lib]System.Func`2<int64,valuetype F/G>,"
            "int32[0...,0...])",
            "C.D.E(Func<long, F.G>, int[,])",
        ),
        ("instance void [app] Shop.Cart+<Pay>d__2::MoveNext()", "Shop.Cart.Pay [async]"),
        (
            "instance bool [app] Cart+<Items>d__3`1[System.Int32]::MoveNext()",
            "Cart.Items [iterator]",
        ),
        ("instance bool [app] Cart+<>c::<Pay>b__4_1(string)", "Cart.Pay.{lambda#2}(string)"),
        ("void [app] Cart+<>c__DisplayClass5_0::<Pay>b__0()", "Cart.Pay.{lambda#1}()"),
        ("void [app] Cart::<Pay>g__Check|2_0(float64)", "Cart.Pay.Check(double)"),
        ("void [app] Program::<Main>$(string[])", "Program.Main(string[])"),
        ("instance void [app] Program+<<Main>$>d__0::MoveNext()", "Program.Main [async]"),
        ("instance void [app] Cart+<>c+<<Pay>b__0_0>d::MoveNext()", "Cart.Pay.{lambda#1} [async]"),
        ("instance void [app] Cart+<Items>d__3::.ctor(int32)", "Cart.<Items>d__3..ctor(int)"),
    ],
)
def test_a_dotnet_method_reads_as_its_source_and_its_tiers_are_one_row(tmp_path, recorded, shown):
    process = Process()
    for tier in "[QuickJitted]", "[OptimizedTier1OSR]", "":
        process.sample([mapped(recorded + tier)])
    [row] = report(write(tmp_path / "p", process))["functions"]
    assert (row["name"], row["module"], row["self_samples"]) == (shown, "app", 3)


def test_overloads_that_come_to_read_the_same_stay_apart(tmp_path):
    process = (
        Process().sample("Cart.<Pay>c__async0.MoveNext()").sample("Cart.<Pay>c__async1.MoveNext()")
    )
    names = [row["name"] for row in report(write(tmp_path / "p", process))["functions"]]
    assert names == ["Cart.Pay [async]"] * 2


@pytest.mark.parametrize(
    "binary, switch",
    [
        ("node", "--perf-basic-prof"),
        ("libjvm.so", "DumpPerfMapAtExit"),
        ("libcoreclr.so", "DOTNET_PerfMapEnabled"),
        ("mono-sgen", "--profile=stat"),
        ("other", "prof_code_add"),
    ],
)
def test_a_missing_map_gets_the_switch_of_its_runtime(tmp_path, binary, switch):
    process = Process().add(encoded(5, 999, 0, 4096, 0, 0, 0, b"id", f"/gone/{binary}"))
    text = text_of(write(tmp_path / "p", process.sample([BINARY, 0x7000], 50)))
    assert switch in text and (binary == "node") == ("node with" in text)


@pytest.mark.parametrize("mode", ["exe", pytest.param("pie", marks=pytest.mark.soak)])
def test_go_is_managed_but_for_its_runtime(tmp_path, mode):
    variables = {"GOCACHE": tmp_path / "cache", "GOPROXY": "off"}
    flags = (f"-buildmode={mode}", "-ldflags=-s -w -linkmode=external", "-o", tmp_path / "app")
    run("go", "build", *flags, PROGRAMS / "names" / "garbage.go", env=variables)
    record(tmp_path / "p", tmp_path / "app")
    assert seconds_in(report(tmp_path / "p"), "runtime.mallocgc")
    managed = report("--managed", tmp_path / "p")
    assert not seconds_in(managed, "runtime.mallocgc")
    assert seconds_in(managed, "main.litter", "self") and seconds_in(managed, "[collector]")


@needs_agent
def test_monos_generated_methods_read_as_their_source(tmp_path):
    spent = own_account(record(tmp_path / "p", MONO, assembly("Generated")))
    summary = report(tmp_path / "p")
    assert len(spent) == 3
    for name, seconds in spent.items():
        assert seconds_in(summary, name) == pytest.approx(seconds, abs=0.025)


@needs_agent
def test_time_in_mono_goes_to_the_method_that_caused_it(tmp_path):
    [(name, seconds)] = own_account(record(tmp_path / "p", MONO, assembly("Generated"), 1)).items()
    summary = report("--managed", tmp_path / "p")
    assert seconds_in(summary, name) == pytest.approx(seconds, abs=0.04)
    assert summary["functions"][0]["name"].startswith("System.")
    assert not [row for row in summary["functions"] if row["module"].startswith(("mono", "libc"))]


@needs_agent
def test_allocations_by_line_show_the_allocating_line(tmp_path):
    record(tmp_path / "p", MONO, "--debug", assembly("Generated"), flags=["--alloc"])
    lines = (SOURCES / "Generated.cs").read_text().splitlines()
    [number] = [at for at, line in enumerate(lines, 1) if "// allocating" in line]
    table = run(PROF, "report", "--metric", "alloc", "--by", "line", tmp_path / "p").stdout
    assert f"Generated.cs:{number}" in table.split("\n\n")[1].splitlines()[1]


@needs_agent
@pytest.mark.parametrize("launcher", ["mono", "cli"])
def test_a_mono_process_goes_by_its_assembly(tmp_path, launcher):
    (tmp_path / launcher).symlink_to(shutil.which(MONO))
    variables = {"LD_PRELOAD": LIBPROF, "PROF_OUTPUT": tmp_path / "p"}
    run(tmp_path / launcher, "--optimize=all", assembly("Generated"), "other.exe", env=variables)
    [process] = report(tmp_path / "p")["processes"]
    assert process["name"] == process["service"] == "Generated.exe"
