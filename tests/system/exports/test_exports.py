"""Each export is read by the tool that it is for, which must arrive at prof report's numbers."""

import collections
import json
import os
import re

import jsonschema
import pytest
from harness import BUILD, LINK_LIBPROF, PROF, PROGRAMS, folded, report, run, seconds_in
from synthetic import ALLOC, MILLISECOND, OFF_CPU, TIME, Process, write, write_stacks

SPEEDSCOPE = BUILD / "node_modules" / "speedscope" / "dist" / "release"
ODD_NAMES = ("a;b c", "two\nlines", "(1) x", 'say "\\"', "\x1b[2J", "caf\udce9", "f<T>(int)", "名前")


@pytest.fixture(scope="module")
def real(tmp_path_factory, program):
    profile = tmp_path_factory.mktemp("real") / "profile"
    run(program("two_tenants.c", *LINK_LIBPROF), env={"PROF_OUTPUT": profile})
    return profile


@pytest.fixture
def odd(tmp_path):
    process = Process(name="a\nb")
    for number, name in enumerate(ODD_NAMES, 1):
        process.sample(["main", (name, "c\nd", "e\nf", 1)], number, thread=(name, number))
    return write(tmp_path / "odd", process)


def export(output, *arguments):
    run(PROF, "export", "-o", output, *arguments)
    return output


def assert_same_times(theirs, *arguments, tolerance=1):
    """`theirs` has the self and total nanoseconds of each function."""
    ours = {row["name"]: row for row in report(*arguments)["functions"]}
    assert theirs.keys() == ours.keys()
    for name, row in ours.items():
        expected = (row["self_seconds"] * 1e9, row["total_seconds"] * 1e9)
        assert theirs[name] == pytest.approx(expected, abs=tolerance), name


def times_of(stacks):
    times = collections.defaultdict(lambda: [0, 0])
    for stack, value in stacks:
        times[stack[-1]][0] += value
        for name in set(stack):
            times[name][1] += value
    return times


def pprof(*arguments):
    done = run("go", "tool", "pprof", *arguments)
    assert done.stderr == ""
    return done.stdout


def pprof_top(*arguments, unit="ns"):
    text = pprof("-top", f"-unit={unit}", "-nodefraction=0", *arguments)
    rows = re.findall(
        r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*?)(?: \(\S*inline\))?$", text, re.M
    )
    return {name: (int(own), int(total)) for own, total, name in rows}


def annotate(*arguments):
    # It drops the current folder from a function's path, but not from that of a call to it.
    options = ("--threshold=100", "--show-percs=no")
    done = run("callgrind_annotate", *options, *arguments, cwd=arguments[-1].parent)
    assert done.stderr == ""
    return done.stdout


def callgrind_costs(path, inclusive):
    text = annotate("--auto=no", "--show=Nanoseconds", f"--inclusive={inclusive}", path)
    costs = collections.Counter()
    for cost, name in re.findall(r"^ *([\d,.]+)  [^:\n]*:(.*?)(?: \[\S*\])?$", text, re.M):
        costs[name] += int(cost.replace(",", "").replace(".", "0"))
    return costs


def speedscope_stacks(path):
    """Checks the file against speedscope's own schema, and gives the stacks of each thread."""
    assert SPEEDSCOPE.exists(), "./setup test installs speedscope"
    document = json.loads(path.read_text())
    jsonschema.validate(document, json.loads((SPEEDSCOPE / "file-format-schema.json").read_text()))
    names = [frame["name"] for frame in document["shared"]["frames"]]
    threads = {}
    for thread in document["profiles"]:
        assert thread["endValue"] == sum(thread["weights"])
        stacks = ([names[frame] for frame in stack] for stack in thread["samples"])
        threads[thread["name"]] = list(zip(stacks, thread["weights"], strict=True))
    return threads


def test_folded_adds_up_to_the_report(real):
    stacks = folded(real)
    times = times_of((stack, 1000 * value) for stack, value in stacks.items())
    assert_same_times(times, real, tolerance=500 * len(stacks))
    assert max(stacks, key=stacks.get)[-6:] == ("main", *["walk"] * 4, "checksum")


def test_pprof_reads_our_times(tmp_path, real):
    exported = export(tmp_path / "cpu.pb.gz", real)
    assert_same_times(pprof_top(exported), real)
    heading = pprof("-top", "-sample_index=samples", exported)
    assert f"of {report(real)['samples']} total" in heading and "File: two_tenants" in heading


def test_pprof_reads_lines_and_inlines(tmp_path, real):
    exported = export(tmp_path / "cpu.pprof", real)
    source = (PROGRAMS / "two_tenants.c").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "the hot line" in text)
    hottest = next(iter(pprof_top("-lines", exported)))
    assert hottest == f"checksum {PROGRAMS}/two_tenants.c:{line}"
    assert_same_times(pprof_top("-noinlines", exported), "--no-inlines", real)


@pytest.mark.parametrize(
    "tag, option",
    [("tenant=large", "--label=tenant=large"), ("thread=worker", "--thread=worker")],
)
def test_pprof_reads_labels(tmp_path, real, tag, option):
    exported = export(tmp_path / "cpu.pprof", real)
    assert_same_times(pprof_top(f"-tagfocus={tag}", exported), option, real)


def test_callgrind_annotate_reads_our_times(tmp_path, real):
    exported = export(tmp_path / "callgrind.out.1", real)
    own, total = callgrind_costs(exported, "no"), callgrind_costs(exported, "yes")
    assert total.pop("[all]") == sum(own.values()) == round(report(real)["seconds"] * 1e9)
    assert_same_times({name: (own[name], total[name]) for name in total}, real)


def test_callgrind_annotate_puts_the_time_on_its_line(tmp_path, real):
    text = annotate("--show=Nanoseconds", export(tmp_path / "a.callgrind", real))
    cost = re.search(r"([\d,]+) .*the hot line", text)[1]
    assert int(cost.replace(",", "")) == round(seconds_in(report(real), "checksum", "self") * 1e9)


def test_speedscope_has_our_times_for_each_thread(tmp_path, real):
    main, worker = speedscope_stacks(export(tmp_path / "cpu.json", real)).values()
    assert_same_times(times_of(main + worker), real)
    assert_same_times(times_of(worker), "--thread=worker", real)


def test_speedscope_has_the_order_of_time(tmp_path):
    process = Process().sample("first", 5).sample("second", 9).sample("first", 2)
    profile = write(tmp_path / "profile", process)
    (stacks,) = speedscope_stacks(export(tmp_path / "cpu.json", profile)).values()
    order = [stack[0] for stack, value in stacks for _ in range(value // MILLISECOND)]
    assert order == ["first"] * 5 + ["second"] * 9 + ["first"] * 2


def test_odd_names_break_no_format(tmp_path, odd):
    milliseconds = list(range(1, len(ODD_NAMES) + 1))
    exact = [name.replace("\udce9", "\ufffd") for name in ODD_NAMES]
    plain = [re.sub("[\n\x1b]", "?", name) for name in exact]

    assert folded(odd) == {
        ("main", name.replace(";", ":")): 1000 * time for name, time in zip(plain, milliseconds)
    }
    threads = speedscope_stacks(export(tmp_path / "odd.json", odd)).values()
    assert [stacks[0][0][-1] for stacks in threads] == exact[::-1]
    costs = callgrind_costs(export(tmp_path / "odd.callgrind", odd), "no")
    assert [costs[name] // MILLISECOND for name in plain] == milliseconds
    listing = pprof("-top", export(tmp_path / "odd.pprof", odd))
    assert all(f"%  {name}\n" in listing for name in exact)


def test_allocations_are_exported_in_bytes(tmp_path):
    process = Process(metrics=(TIME, ALLOC)).sample("main", 9)
    process.sample("main;String", 3, value=4096, metric=ALLOC)
    alloc = ("--metric", "alloc", write(tmp_path / "profile", process))
    assert folded(*alloc) == {("main", "String"): 12288}
    exported = export(tmp_path / "a.pprof", *alloc)
    assert pprof_top("-alloc_space", exported, unit="B")["String"] == (12288, 12288)
    assert "12,288" in annotate(
        "--auto=no", "--show=Bytes", export(tmp_path / "a.callgrind", *alloc)
    )
    (thread,) = json.loads(export(tmp_path / "a.json", *alloc).read_text())["profiles"]
    assert (thread["unit"], thread["endValue"]) == ("bytes", 12288)


def test_pprof_tells_waiting_from_running(tmp_path):
    process = Process(wall=True).sample("work", 2).sample("wait", 7, flags=OFF_CPU)
    exported = export(tmp_path / "a.pprof", write(tmp_path / "profile", process))
    waiting = pprof_top("-sample_index=wall", "-tagfocus=state=off-cpu", exported)
    assert waiting == {"wait": (7 * MILLISECOND, 7 * MILLISECOND)}


def test_a_filter_that_leaves_nothing_gives_files_that_can_be_read(tmp_path, real):
    nothing = ("--thread", "absent", real)
    assert folded(*nothing) == {}
    assert "cpu/nanoseconds" in pprof("-raw", export(tmp_path / "a.pprof", *nothing))
    assert speedscope_stacks(export(tmp_path / "a.json", *nothing)) == {}


def test_a_damaged_input_is_exported_as_far_as_it_goes(tmp_path):
    profile = write_stacks(tmp_path / "profile", {"main": 1000})
    os.truncate(profile, profile.stat().st_size - 1)
    done = run(PROF, "export", "--format", "folded", profile)
    assert done.stdout == "main 500000\n" and done.stderr


@pytest.mark.parametrize(
    "name, kind",
    [
        ("a.folded", "folded"),
        ("A.TXT", "Folded"),
        ("a.pb.gz", "pprof"),
        ("a.speedscope.json", "speedscope"),
        ("callgrind.out", "CALLGRIND"),
        ("callgrind.svg", "svg"),
        ("a.Html", "html"),
    ],
)
def test_the_format_is_told_from_the_name(tmp_path, odd, name, kind):
    told = run(PROF, "export", "--format", kind, odd, text=False).stdout
    assert export(tmp_path / name, odd).read_bytes() == told != b""


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        ((), 2, "give --format"),
        (("--format", "pdf"), 2, "'pdf' is not a format"),
        (("-o", "a.dat"), 2, "tells no format"),
        (("-o", "a.txt", "--base", "odd"), 2, "html and svg"),
        (("-o", "odd", "--format", "folded"), 1, "will not be overwritten"),
        (("-o", "missing/a.txt"), 1, "No such file"),
        (("-o", "/dev/full", "--format", "pprof"), 1, "No space"),
        (("-o", "a.txt", "absent"), 1, "absent"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(tmp_path, odd, arguments, status, cause):
    before = odd.read_bytes()
    assert cause in run(PROF, "export", *arguments, odd, cwd=tmp_path, status=status).stderr
    assert os.listdir(tmp_path) == ["odd"] and odd.read_bytes() == before


def test_pprof_is_not_written_to_a_terminal(odd):
    ours, theirs = os.openpty()
    assert "binary" in run(PROF, "export", "-f", "pprof", odd, stdout=theirs, status=2).stderr
    os.close(ours)
    os.close(theirs)
