"""Generated code takes its names from the perf map that its runtime writes."""

import json
from pathlib import Path

import pytest
from harness import PROF, PROGRAMS, folded, record, report, run, seconds_in
from privileges import needs_root


def remove_map(pid):
    """So that whatever is named afterwards is named by the profile alone."""
    Path(f"/tmp/perf-{int(pid)}.map").unlink(missing_ok=True)


def hottest(profile):
    return max(report(profile)["functions"], key=lambda row: row["self_seconds"])["name"]


def test_node_shows_javascript_functions_above_native_frames(tmp_path):
    profile = tmp_path / "profile"
    flags = ("--perf-basic-prof", "--interpreted-frames-native-stack", "--no-turbo-inlining")
    truth = json.loads(record(profile, "node", *flags, PROGRAMS / "hot.js", cwd=tmp_path).stdout)
    remove_map(truth["pid"])

    summary = report(profile)
    assert seconds_in(summary, "heavy hot.js:7") == pytest.approx(truth["heavy"], rel=0.1)
    assert seconds_in(summary, "light hot.js:13") == pytest.approx(truth["light"], rel=0.1)
    stacks = folded(profile)
    stack = max(stacks, key=stacks.get)
    assert stack[0] == "_start" and stack[-2:] == ("timed hot.js:19", "heavy hot.js:7")
    assert any(name.startswith("node::Start(") for name in stack)
    run(PROF, "check", profile)


def test_node_without_a_map_is_told_of_the_flag(tmp_path):
    done = record(tmp_path / "profile", "node", PROGRAMS / "hot.js")
    assert "--perf-basic-prof" in done.stderr


MAPS = {
    "plain": "%1$lx %2$zx my loop\n",
    "as java writes it": "0x%1$016lx 0x%2$016zx my loop\n",
    "saved on Windows": "\ufeff%1$lX\t%2$zX  my loop \r\n",
    "with no last line end": "%1$lx %2$zx my loop",
    "among bad lines": "junk\n\n%1$lx %2$zx my loop\n%1$lx 0 empty\n%1$lx ffffffffffffffff wraps\n",
    "over older code": "%1$lx 1000 dead\n10 10 elsewhere\n%1$lx %2$zx my loop\n",
}


@pytest.mark.parametrize("form", MAPS)
def test_a_map_names_the_code(tmp_path, program, form):
    remove_map(record(tmp_path / "profile", program("generated_loop.c"), MAPS[form]).stdout)
    assert hottest(tmp_path / "profile") == "my loop"


def test_only_the_names_that_were_sampled_are_kept(tmp_path, program):
    unused = "".join(f"{16 * i:x} 10 unused\n" for i in range(1, 1000))
    done = record(tmp_path / "profile", program("generated_loop.c"), unused + MAPS["plain"])
    remove_map(done.stdout)
    dump = run(PROF, "dump", tmp_path / "profile").stdout
    assert "my loop" in dump and "unused" not in dump


@pytest.mark.parametrize(
    "change, cause",
    [
        ("touch -d yesterday $map", "another program"),
        ("mv $map moved; ln -s $PWD/moved $map", "symbolic link"),
        ("rm $map; mkfifo $map", "not a regular file"),
        ("truncate -s 2G $map", "over the limit"),
        pytest.param("chown 65534 $map", "another user", marks=needs_root),
    ],
)
def test_a_map_that_may_not_be_the_programs_is_refused(tmp_path, program, change, cause):
    """It appears after the program has ended, so only prof record can find it."""
    plant = "map=/tmp/perf-$pid.map; echo 1 7fffffffffff my loop >$map"
    script = f'pid=$("$@"); echo $pid; {plant}; {change}'
    command = ("sh", "-c", script, "sh", program("generated_loop.c"))
    done = record(tmp_path / "profile", *command, cwd=tmp_path)
    remove_map(done.stdout)
    assert cause in done.stderr
    assert hottest(tmp_path / "profile") != "my loop"
