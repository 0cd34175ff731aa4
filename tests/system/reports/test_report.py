"""The views of prof report, on made-up profiles whose every figure is known."""

import os
import pty
import random
import re
import unicodedata

import pytest
from harness import PROF, record, report, run, seconds_in
from synthetic import ALLOC, GC, JIT, NO_RULE, OFF_CPU, TIME, TOO_DEEP, Process, write, write_stacks

STACKS = {
    "main;load;parse": 500,
    "main;load;parse;parse;lex": 200,
    "main;draw;lex": 100,
    "main;draw": 195,
    "main;tiny": 3,
    "main;tinier": 2,
}
VIEWS = ["", "--top-down", "--bottom-up", "--by=line", "--by=file", "--by=module", "--by=thread"]


@pytest.fixture
def profile(tmp_path):
    return write_stacks(tmp_path / "app.prof", STACKS)


def text(*arguments, **variables):
    variables = {"LC_ALL": "C", "TZ": "UTC", "COLUMNS": ""} | variables
    return run(PROF, "report", *filter(None, arguments), env=variables).stdout


def rows(output):
    """The cells of each row of the first table."""
    return [re.split(r"  +", line.strip()) for line in output.split("\n\n")[1].splitlines()[1:]]


def branches(output):
    """Each row of a tree, as its share and its drawing."""
    title, *lines = output.split("\n\n")[1].splitlines()
    names = slice(title.index("Function"), title.index("Module"))
    return [f"{line.split()[0]} {line[names].rstrip()}" for line in lines]


def test_it_opens_with_what_was_measured(profile):
    assert text(profile).splitlines()[:3] == [
        "1.00 s of CPU time in app (1 thread)",
        "1,000 samples at 1000 Hz, 100.0% of stacks complete, none lost",
        "Recorded over 999 ms from 2024-05-01 12:00:00 UTC",
    ]


def test_functions_have_self_and_total_time_and_recursion_counts_once(profile):
    assert rows(text(profile))[:3] == [
        ["50.0%", "+-3.1", "500 ms", "70.0%", "700 ms", "parse", "app"],
        ["30.0%", "+-2.8", "300 ms", "30.0%", "300 ms", "lex", "app"],
        ["19.5%", "+-2.5", "195 ms", "29.5%", "295 ms", "draw", "app"],
    ]
    assert [row[-2] for row in rows(text(profile, "--sort=total"))[:3]] == ["main", "parse", "load"]


def test_json_has_the_promised_fields_and_every_function(profile):
    summary = report(profile, "--limit=1")
    promised = {"samples": 1000, "seconds": 1, "complete_stacks": 1000, "lost_samples": 0}
    assert summary.items() >= (promised | {"damaged_blocks": 0}).items()
    assert summary["processes"][0].items() >= {"pid": 7, "name": "app", "seconds": 1}.items()
    parse = {"name": "parse", "module": "app", "self_seconds": 0.5, "total_seconds": 0.7}
    assert summary["functions"][0].items() >= parse.items()
    assert len(summary["functions"]) == 7


def test_folded_rows_still_add_up(profile):
    assert rows(text(profile, "-n2"))[2:] == [["20.0%", "+-2.5", "200 ms", "(5 more)"]]
    assert rows(text(profile, "--min=1%"))[-1] == ["0.5%", "+-0.4", "5.00 ms", "(2 more)"]


def test_the_error_holds_the_true_share_95_times_in_100(tmp_path):
    chance, process = random.Random(1), Process()
    for name in chance.choices(range(200), k=6000):
        process.sample(f"f{name}", value=chance.choice([1_000_000, 4_000_000]))
    table = rows(text(write(tmp_path / "p", process), "--all"))
    total = report(tmp_path / "p")["seconds"]
    shares = [100 * row["self_seconds"] / total for row in report(tmp_path / "p")["functions"]]
    held = sum(abs(share - 0.5) <= float(row[1][2:]) for share, row in zip(shares, table))
    assert 180 <= held < 200


def test_top_down_tree(profile):
    assert branches(text(profile, "--top-down")) == [
        "100.0% main",
        "70.0% |- load",
        "70.0% |  parse",
        "20.0% |  parse",
        "20.0% |  lex",
        "29.5% |- draw",
        "10.0% |  lex",
        "0.5% `- (2 more)",
    ]
    assert len(branches(text(profile, "--top-down", "--depth=2", "--all"))) == 5


def test_deep_recursion_is_folded_in_a_tree(tmp_path):
    stacks = {"main;match" + ";step;match" * depth + ";compare": 10 for depth in range(40)}
    path = write_stacks(tmp_path / "p", stacks | {"main;match;step": 100})
    assert [
        row[3:] for row in map(str.split, text(path, "--tree").split("\n\n")[1].splitlines()[1:])
    ] == [
        ["ms", "main", "app"],
        ["ms", "match", "recursive", "app"],
        ["ms", "80.0%", "|-", "compare", "app"],
        ["ms", "20.0%", "`-", "step", "app"],
    ]
    assert text(path, "--tree", "--keep-recursion").count("match") == 40


def test_bottom_up_tree(profile):
    assert branches(text(profile, "--bottom-up", "--depth=2", "--min=10"))[:5] == [
        "50.0% |- parse",
        "50.0% |  load",
        "30.0% |- lex",
        "20.0% |  |- parse",
        "10.0% |  `- draw",
    ]


def test_callers_and_callees(profile):
    assert branches(text(profile, "--callers=lex", "--depth=2")) == [
        "30.0% lex",
        "20.0% |- parse",
        "10.0% `- draw",
    ]
    assert branches(text(profile, "--callees=draw")) == ["29.5% draw", "10.0% lex"]
    nodes = report(profile, "--callees=load")["callees"]
    assert [(node["depth"], node["name"], node["seconds"]) for node in nodes] == [
        (0, "load", 0.7),
        (1, "parse", 0.7),
        (2, "parse", 0.2),
        (3, "lex", 0.2),
    ]


def test_an_ambiguous_function_lists_the_matches(profile):
    said = run(PROF, "report", "--callers=tin", profile, status=1).stderr
    assert "tiny" in said and "tinier" in said


def test_grouping_by_line_file_and_module(tmp_path):
    main, first = ("main", "app", "m.c", 1), ("f", "lib", "f.c", 10)
    process = Process().sample([main, first], 3).sample([main, ("f", "lib", "f.c", 20)], 2)
    path = write(tmp_path / "p", process.sample([main], 1))

    def groups(kind):
        found = report(path, "--by", kind)["groups"]
        return [(row["name"], row["self_samples"], row["total_samples"]) for row in found]

    assert groups("line") == [("f.c:10", 3, 3), ("f.c:20", 2, 2), ("m.c:1", 1, 6)]
    assert groups("file") == [("f.c", 5, 5), ("m.c", 1, 6)]
    assert groups(" Modules") == [("lib", 5, 5), ("app", 1, 6)]


def test_the_hottest_line_of_a_real_program_is_in_its_source(program, tmp_path):
    record(tmp_path / "p", program("split.c"), 0.2)
    file, line = report(tmp_path / "p", "--by=line")["groups"][0]["name"].rsplit(":", 1)
    with open(file) as source:
        assert 'report("simulate", BURN' in source.readlines()[int(line) - 1]


def columns_of(line):
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in line)


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_fits_the_terminal_and_sends_it_no_escapes(tmp_path, view):
    names = ["ns::Table<" + "std::pair<int, long>, " * 20 + "int>::put(int)", "日本語" * 40]
    names += ["\033]0;title\a\033[2J\r\n\u202e\udcff"]
    process = Process(name=names[2])
    frames = [(name, name, f"/src/{name}.c", 1) for name in names]
    for depth in range(1, 40):
        process.sample((frames * 14)[:depth] + [f"leaf{depth}"], 5, thread=(names[depth % 3], 7))
    path = write(tmp_path / "p", process)
    for columns in (40, 80, 132):
        output = text(path, view, COLUMNS=columns, LC_ALL="C.UTF-8")
        assert max(map(columns_of, output.splitlines())) <= columns
        assert not set(output) & set("\033\a\r\u202e")


def test_a_pipe_gets_whole_names_and_a_terminal_short_ones(tmp_path):
    name = "ns::Table<" + "std::pair<int, long>, " * 20 + "int>::put(int)"
    path = write_stacks(tmp_path / "p", {name: 100})
    assert name in text(path)
    assert " ns::Table<..>::put(..) " in text(path, COLUMNS=80)


@pytest.mark.parametrize(
    "flags, variables, colored",
    [
        ((), {}, True),
        ((), {"NO_COLOR": "1"}, False),
        ((), {"TERM": "dumb"}, False),
        (("--color=never",), {}, False),
    ],
)
def test_color_follows_the_terminal(profile, flags, variables, colored):
    ours, theirs = pty.openpty()
    variables = {"TERM": "xterm", "NO_COLOR": ""} | variables
    run(PROF, "report", *flags, profile, stdout=theirs, env=variables)
    assert (b"\033[" in os.read(ours, 4096)) == colored
    os.close(ours)
    os.close(theirs)


def test_wall_clock_time_is_split_into_on_and_off_cpu(tmp_path):
    process = Process(wall=True).sample("main;work", 100).sample("main;read", 50)
    path = write(tmp_path / "p", process.sample("main;read", 250, flags=OFF_CPU))
    assert text(path).splitlines()[:2] == [
        "400 ms of wall-clock time in app (1 thread)",
        "150 ms on the CPU (37.5%), 250 ms off it (62.5%)",
    ]
    assert rows(text(path))[0][2:4] == ["300 ms", "250 ms"]
    assert report(path)["functions"][0]["self_off_cpu_seconds"] == 0.25
    assert seconds_in(report(path, "--on-cpu"), "read") == 0.05
    assert report(path, "--off-cpu")["seconds"] == 0.25


def test_a_long_wait_in_one_sample_is_as_certain_as_its_ticks(tmp_path):
    process = Process(wall=True).sample("work", 50)
    output = text(write(tmp_path / "p", process.sample("sleep", value=950_000_000, flags=OFF_CPU)))
    assert "51 samples at 1000 Hz" in output and "Note" not in output
    assert rows(output)[0][:2] == ["95.0%", "+-1.4"]


def test_each_metric_shows_only_its_own_samples(tmp_path):
    process = Process(metrics=(TIME, ALLOC, JIT, GC)).sample("main", 10)
    process.sample("main;String", 4, value=512 << 10, metric=ALLOC)
    path = write(tmp_path / "p", process.sample("Parse", 2, value=3_000_000, metric=JIT))
    assert report(path)["seconds"] == 0.01
    assert report(path, "--metric=ALLOC")["functions"][0]["self_bytes"] == 2 << 20
    assert text(path, "--metric=alloc").startswith("2.00 MiB of allocated memory in app")
    assert rows(text(path, "--metric=jit"))[0][:3] == ["100.0%", "2", "6.00 ms"]
    assert "There was no garbage collection" in text(path, "--metric=gc")


@pytest.mark.parametrize("metric, advice", [("alloc", "record --alloc"), ("jit", "mono")])
def test_a_metric_that_was_not_recorded_says_how_to_record_it(profile, metric, advice):
    assert advice in run(PROF, "report", "--metric", metric, profile, status=1).stderr


@pytest.mark.parametrize(
    "spoil, said",
    [
        (lambda process: process.tally(ring_full=12), "dropped 12 samples"),
        (lambda process: process.tally(without_perf=3), "3 threads, which fell back"),
        (lambda process: process.tally(without_clock=1), "time of 1 thread is missing"),
        (lambda process: process.tally(uncovered=500_000_000), "500 ms of CPU time is in no"),
        (lambda process: process.sample("main", 300, flags=0), "in step with the tick"),
        (lambda process: process.sample("main", 200, value=7_000_000), "250 Hz (1000 Hz asked"),
        (lambda process: process.sample("f", 50, flags=TOO_DEEP), "20.0% of the stacks were too"),
        (lambda process: process.sample("f", 50, flags=NO_RULE), "80.0% of stacks complete"),
        (lambda process: process.sample([0x1234], 50), "perf map"),
        (lambda process: process.note("The disk was full."), "The disk was full."),
    ],
)
def test_what_weakens_a_profile_is_said(tmp_path, spoil, said):
    process = Process().sample("main", 200)
    sound = run(PROF, "report", write(tmp_path / "p", process))
    assert "Note" not in sound.stdout and not sound.stderr
    spoiled = run(PROF, "report", write(tmp_path / "p", spoil(process)), env={"COLUMNS": ""})
    assert said in spoiled.stdout + spoiled.stderr


def test_too_few_samples_get_advice(tmp_path):
    assert "prof record --wall" in text(write(tmp_path / "p", Process()))
    assert "only 5 samples" in text(write_stacks(tmp_path / "p", {"main": 5}))


@pytest.mark.parametrize("option", ["--by=colour", "-n-1", "--min=1,5", "--sort=x", "--frob"])
def test_a_bad_option_is_wrong_usage(profile, option):
    assert option.lstrip("-n").split("=")[-1] in run(PROF, "report", option, status=2).stderr


def test_output_that_cannot_be_written_is_a_failure(profile):
    with open("/dev/full", "w") as full:
        assert "cannot write" in run(PROF, "report", profile, stdout=full, status=1).stderr
