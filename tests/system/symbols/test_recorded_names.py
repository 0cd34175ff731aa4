"""A recording holds the names that it needs, read from the files that were mapped."""

import contextlib
import json
import os
import pty
import re
import shutil
import signal
import time
from types import SimpleNamespace

import pytest
from format_reader import read_blocks, recorded_names
from harness import (
    PROF,
    PROGRAMS,
    SOURCE,
    folded,
    record,
    report,
    run,
    seconds_in,
    started,
    wait_until,
)
from symbolizers import llvm_chains
from synthetic import Process, block, write
from synthetic import record as encoded

VIEWS = [
    ("report", "--all"),
    ("report", "--by", "line", "--all"),
    ("report", "--top-down", "--json"),
    ("export", "--format", "folded"),
    ("export", "--format", "callgrind"),
    ("export", "--format", "speedscope"),
    ("annotate", "work"),
]


@pytest.fixture
def app(program, tmp_path):
    binary = shutil.copy(program("annotated.c"), tmp_path / "app")
    return SimpleNamespace(binary=binary, profile=tmp_path / "profile", folder=tmp_path)


def without_names(profile):
    """The same samples, as a recording with --no-names holds them."""
    data, kept = profile.read_bytes(), b""
    for each in read_blocks(profile):
        size = 40 + int.from_bytes(data[32:36], "little")
        if not any(found["type"] == "names" for found in each.records):
            kept += data[:size]
        data = data[size:]
    return write(profile.with_name("bare"), kept)


def outputs(profile):
    return [run(PROF, *view, profile).stdout for view in VIEWS]


def test_it_reads_the_same_after_a_rebuild_and_with_no_binary(app, program):
    record(app.profile, app.binary)
    bare = without_names(app.profile)
    from_files = [text.replace("bare", "profile") for text in outputs(bare)]
    assert "work_inlined" in from_files[0] and outputs(app.profile) == from_files
    shutil.copy(program("annotated.c", "-O1"), app.binary)
    assert outputs(app.profile) == from_files
    app.binary.unlink()
    assert outputs(app.profile) == from_files
    assert not seconds_in(report(bare), "work")


def test_the_records_follow_the_specification_and_agree_with_llvm(app):
    record(app.profile, app.binary)
    chains = recorded_names(read_blocks(app.profile))[bytes(app.binary)]
    theirs = llvm_chains(app.binary, chains)
    with_lines = [address for address in chains if theirs[address][0].line]
    assert max(len(chains[address]) for address in with_lines) > 1
    for address in with_lines:
        assert chains[address] == theirs[address]


def test_a_report_opens_no_binary_whose_names_are_complete(app):
    record(app.profile, app.binary)
    calls = run("strace", "-e", "trace=%file", PROF, "report", app.profile).stderr
    assert str(app.profile) in calls and str(app.binary) not in calls


def test_two_builds_of_one_path_are_compared_by_function(program, tmp_path):
    for name, flags in (("old", ()), ("new", ("-DPADDING", "-DSLOWER=1.25"))):
        shutil.copy(program("fixed_work.c", *flags), tmp_path / "app")
        record(tmp_path / name, tmp_path / "app")
    (tmp_path / "app").unlink()
    done = run(PROF, "diff", "--json", tmp_path / "old", tmp_path / "new")
    names = [row["name"] for row in json.loads(done.stdout)["functions"]]
    assert names.count("compress") == 1 and not [name for name in names if "app" in name]


@pytest.mark.parametrize("stripping", ["--strip-all", "--strip-debug"])
def test_better_debug_information_wins_later(app, program, stripping):
    run("strip", stripping, app.binary)
    record(app.profile, app.binary)
    app.binary.unlink()
    assert not seconds_in(report(app.profile), "work_inlined")
    assert ("is stripped" in run(PROF, "report", app.profile).stdout) == ("all" in stripping)
    assert seconds_in(
        report("--symbols", program("annotated.c").parent, app.profile), "work_inlined"
    )


def test_a_worse_file_of_the_same_build_does_not(app):
    record(app.profile, app.binary)
    run("strip", app.binary)
    assert seconds_in(report(app.profile), "work_inlined")


def test_a_package_of_split_dwarf_wins_later(tmp_path):
    run("clang", "-O2", "-g", "-gsplit-dwarf", "-c", PROGRAMS / "annotated.c", cwd=tmp_path)
    run("clang", "annotated.o", "-o", "app", cwd=tmp_path)
    run("llvm-dwp", "-e", "app", "-o", "aside", cwd=tmp_path)
    (tmp_path / "annotated.dwo").unlink()
    record(tmp_path / "p", tmp_path / "app")
    assert not seconds_in(report(tmp_path / "p"), "work_inlined")
    (tmp_path / "aside").rename(tmp_path / "app.dwp")
    assert seconds_in(report(tmp_path / "p"), "work_inlined")


def test_annotate_says_what_else_it_needs(app):
    record(app.profile, app.binary)
    app.binary.unlink()
    done = run(PROF, "annotate", "--asm", "work", app.profile)
    assert "/* own */" in done.stdout
    assert "without the app that ran" in done.stderr and "--symbols DIR" in done.stderr


def test_the_step_can_be_left_out(app):
    record(app.profile, app.binary, flags=["--no-names"])
    assert not recorded_names(read_blocks(app.profile))
    assert seconds_in(report(app.profile), "work")


def test_only_stream_0_can_name_code(tmp_path):
    names = encoded(12, 0, 0, b"id", "/gone", b"", b"forged\0", bytes(4), b"\x10", b"\x0d\1\0\0\0")
    process = Process().add(encoded(5, 99, 0, 4096, 0, 0, 0, b"id", "/gone"))
    process.sample([1 << 63 | 99 << 32 | 0x10])
    for stream, name in (0, "forged"), (process.stream, "gone+0x10"):
        assert list(folded(write(tmp_path / "p", process, block(names, stream, 3)))) == [(name,)]


def test_the_golden_file_has_its_names_inside():
    golden = SOURCE / "tests" / "golden"
    summary = report(golden / "v1-names.prof")
    for line in json.loads((golden / "expected.json").read_text())["v1-names.prof"][
        "output"
    ].splitlines():
        name, seconds, _ = line.split()
        assert abs(seconds_in(summary, name) - float(seconds)) < 0.015 * summary["seconds"]
    assert [row for row in summary["functions"] if row["inlined"] and row["line"]]


@contextlib.contextmanager
def held_while_naming(app, **options):
    """A recording whose last step waits at the program's debug file until the gate is removed."""
    debug_file = app.folder / "app.debug"
    run("objcopy", "--only-keep-debug", app.binary, debug_file)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", app.binary)
    stopper = app.folder / "stopper.so"
    run("gcc", "-shared", "-fPIC", PROGRAMS / "names" / "slow_open.c", "-o", stopper)
    variables = {"LD_PRELOAD": stopper, "TERM": "xterm", "SLOW_OPEN_GATE": app.folder / "gate"}
    command = (PROF, "record", "-o", app.profile, app.binary)
    with started(*command, env=variables, **options) as recorder:
        wait_until((app.folder / "gate").exists)
        yield recorder


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_the_step_leaves_a_whole_file(app, number):
    with held_while_naming(app) as recorder:
        os.killpg(recorder.pid, number)
        errors = recorder.communicate()[1]  # which also waits for the process that names
    if number != signal.SIGKILL:
        assert recorder.returncode == 0 and "skipped the rest of the names" in errors
    run(PROF, "check", app.profile)
    assert seconds_in(report(app.profile), "work_inlined") > 0.05


def test_a_terminal_sees_progress_and_how_to_skip(app):
    controller, terminal = pty.openpty()
    with held_while_naming(app, stderr=terminal) as recorder:
        time.sleep(0.6)  # progress shows once the work has lasted half a second
        (app.folder / "gate").unlink()
        assert recorder.wait() == 0
        shown = os.read(controller, 1 << 16).decode()
    os.close(controller)
    os.close(terminal)
    assert re.search(r"Naming the code of \S+: \d+% \(Ctrl-C skips this\)\r\033\[K", shown)


@pytest.fixture
def plugins(program, tmp_path):
    def build(name, *flags):
        built = program("names/plugin.c", "-shared", "-fPIC", f"-DPRIVATE_NAME={name}_work", *flags)
        return shutil.copy(built, tmp_path / f"{name}.so")

    return build


def share_of(profile, *ending):
    stacks = folded(profile)
    return sum(v for stack, v in stacks.items() if stack[-len(ending) :] == ending) / sum(
        stacks.values()
    )


@pytest.mark.parametrize("identifier", ["sha1", "none"])
@pytest.mark.parametrize("afterwards", ["rm old.so", "mv new.so old.so", "cp new.so old.so"])
def test_a_file_that_changes_after_it_ran_keeps_its_names(
    program, plugins, tmp_path, afterwards, identifier
):
    plugins("old", f"-Wl,--build-id={identifier}")
    plugins("new", f"-Wl,--build-id={identifier}")
    script = f"{program('names/loses_its_file.c')} kept ./old.so && {afterwards}"
    record(tmp_path / "p", "sh", "-c", script, cwd=tmp_path)
    assert share_of(tmp_path / "p", "main", "plugin_serve", "old_work") == pytest.approx(
        0.5, abs=0.1
    )


@pytest.mark.parametrize("loss", ["memfd", "deleted", "replaced"])
def test_a_file_that_has_no_path_while_it_runs_is_named(program, plugins, tmp_path, loss):
    other = [plugins("new")] if loss == "replaced" else []
    # Without privilege, a process cannot open a deleted file through /proc.
    command = ("unshare", "-r", program("names/loses_its_file.c"), loss, plugins("old"), *other)
    record(tmp_path / "p", *command)
    assert share_of(tmp_path / "p", "main", "plugin_serve") == pytest.approx(0.5, abs=0.1)
    assert not seconds_in(report(tmp_path / "p"), "new_work")
    assert bool(seconds_in(report(tmp_path / "p"), "old_work")) == (loss == "memfd")
    text = " ".join(run(PROF, "report", tmp_path / "p").stdout.split())
    assert ("deleted or replaced while it ran" in text) == (loss != "memfd")


def test_a_file_of_another_namespace_is_named_and_can_be_unmounted(app):
    (app.folder / "mount").mkdir()
    script = "mount -t tmpfs none mount && cp app mount/inner && mount/inner && umount mount"
    command = ("unshare", "-rm", "sh", "-c", script)
    record(app.profile, *command, cwd=app.folder)
    assert not (app.folder / "mount" / "inner").exists()
    assert seconds_in(report(app.profile), "work_inlined") > 0.05
