"""The golden files hold all that the format has, and what release 0.2.0 added keeps its meaning."""

import json
import re
import struct
from collections import Counter

import pytest
from format_reader import HEADER, RAW, Bytes, Sample
from format_reader import distinct_samples, is_self_contained, read_blocks, records_of
from harness import PROF, SOURCE, folded, report, run, seconds_in

GOLDEN = SOURCE / "tests" / "golden"
FILES = sorted(path.name for path in GOLDEN.glob("v*") if path.suffix != ".txt")
SPECIFICATION = (SOURCE / "doc" / "format.md").read_text()


def constants(prefix, *headers):
    """The members of enums, by their names in lower case."""
    text = "".join((SOURCE / "format" / header).read_text() for header in headers)
    members = re.findall(rf"^    {prefix}_(\w+)(?: = (\w+))?,", text, re.MULTILINE)
    assert members
    return {name.lower(): int(value or str(rank), 0) for rank, (name, value) in enumerate(members)}


METRICS = constants("METRIC", "metric.h")
RECORDS = constants("RECORD", "record.h")


@pytest.fixture(scope="module")
def blocks():
    return [block for name in FILES for block in read_blocks(GOLDEN / name)]


def told(name):
    return (GOLDEN / name).with_suffix(".txt").read_text()


def thrown_in(profile):
    """How many exceptions each of the methods of Throws.cs threw."""
    thrown = Counter()
    for stack, count in folded("--metric", "exception", profile).items():
        thrown[stack[-2]] += count
    return [thrown[f"Throws.{name}()"] for name in ("Parse", "Open", "Measure")]


def test_no_golden_file_has_changed_or_is_unlisted():
    checked = run("sha256sum", "--check", "SHA256SUMS", cwd=GOLDEN).stdout
    assert set(re.findall(r"^[^:/]+", checked, re.MULTILINE)) == set(FILES)
    listed = re.findall(r"^\| `(.*?)`", (GOLDEN / "README.md").read_text(), re.MULTILINE)
    assert set(listed) == set(FILES)


@pytest.mark.parametrize("field", ["type", "version"])
def test_each_kind_of_block_is_in_some_file(blocks, field):
    kinds = re.search(rf"\| {field}: (.*) \|", SPECIFICATION)[1]
    assert {getattr(block, field) for block in blocks} == set(map(int, re.findall(r"\d+", kinds)))


def record_types_in_raw_blocks(path):
    """As they lie in the file: the reader gives a difference as the record that it stands for."""
    data, types = Bytes(path.read_bytes()), set()
    while data:
        _, _, kind, *_, length, _ = HEADER.unpack(data.take(HEADER.size))
        records = Bytes(data.take(length))
        while kind == RAW and records:
            number, size = struct.unpack("<HH", records.take(4))
            records.take(size - 4)
            types.add(number)
    return types


def test_each_type_of_record_is_in_some_file(blocks):
    found = {RECORDS[record["type"]] for block in blocks for record in block.records}
    found = found.union(*map(record_types_in_raw_blocks, GOLDEN.glob("*.prof")))
    assert {name for name, number in RECORDS.items() if number not in found} <= {"padding"}


def test_each_field_of_each_record_is_set_in_some_file(blocks):
    rows = re.findall(r"^\| (\d+) \| (\w+) \| (.*) \|$", SPECIFICATION, re.MULTILINE)
    fields = {name: text for _, name, text in rows if name in RECORDS}
    assert set(fields) == {name for name in RECORDS if not name.endswith("_delta")}
    # Padding means nothing, and the next two tests look at samples and tallies.
    for name in set(fields) - {"padding", "sample", "tally"}:
        found = {key for record in records_of(blocks, name) for key in record if record[key]}
        always_zero = {"obstacle": {"error"}, "gap": {"ring"}}.get(name, set())
        assert set(re.findall(r"\w+", fields[name])) - always_zero <= found, name


def test_each_metric_flag_and_field_of_a_sample_is_in_some_file(blocks):
    samples = distinct_samples(blocks).values()
    assert {sample.metric for sample in samples} == set(METRICS.values()) - {METRICS["peak"]}
    for name, flag in constants("SAMPLE", "record.h", "heap.h").items():
        assert any(sample.flags & flag for sample in samples), name
    for field in Sample._fields:
        assert any(getattr(sample, field) for sample in samples), field


def test_each_counter_that_came_after_the_first_release_is_in_some_file(blocks):
    counters = constants("COUNTER", "record.h")
    tallies = [tally["counters"] for tally in records_of(blocks, "tally")]
    found = {number for tally in tallies for number, value in enumerate(tally) if value}
    assert found >= set(range(counters["cpu_nanoseconds"], len(counters)))


@pytest.mark.parametrize("name", FILES)
def test_prof_and_the_specification_find_the_same_samples(name):
    blocks = read_blocks(GOLDEN / name)
    assert all(map(is_self_contained, blocks))
    checked = json.loads(run(PROF, "check", "--json", GOLDEN / name, status=None).stdout)
    samples = distinct_samples(blocks).values()
    assert (checked["samples"] + checked["events"], checked["damaged_blocks"]) == (len(samples), 0)
    for metric in "jit", "gc", "lock", "holder":
        nanoseconds = sum(sample.value for sample in samples if sample.metric == METRICS[metric])
        if nanoseconds:
            found = report("--metric", metric, GOLDEN / name)["seconds"]
            assert found == pytest.approx(nanoseconds / 1e9, abs=1e-6)


def test_python_has_its_functions_lines_and_labels():
    summary = report("--label", "version=2", "--managed", "--by", "line", GOLDEN / "v1-python.prof")
    for name, seconds in json.loads(told("v1-python")).items():
        assert seconds_in(summary, name) == pytest.approx(seconds, abs=0.05)
    assert summary["groups"][0]["name"].endswith("scenes.py:19")  # total += step * step


@pytest.mark.parametrize("name", ["v1-no-build-id.prof", "v1-merged-store"])
def test_it_has_the_time_that_the_programs_measured(name):
    summary = report(GOLDEN / name)
    measured = sum(float(line.split()[1]) for line in told(name).splitlines())
    assert summary["seconds"] == pytest.approx(measured, rel=0.02)
    assert summary["losses"]["missing_blocks"] == summary["lost_samples"] == 0


@pytest.mark.parametrize("name", ["v1-no-build-id.prof", "v1-arm.prof"])
def test_its_own_names_give_each_function_its_time(name):
    summary = report(GOLDEN / name)
    for function, seconds, _ in map(str.split, told(name).splitlines()):
        assert seconds_in(summary, function) == pytest.approx(float(seconds), abs=0.03)


def test_differences_give_labels_waits_and_monos_names():
    profile = GOLDEN / "v2-raw.prof"
    assert report("--label", "tenant=large", profile)["seconds"] == pytest.approx(0.1, abs=0.02)
    waited = sum(float(line.split()[-1]) for line in told("v2-raw").splitlines())
    locks = report("--metric", "lock", "--service", "locks", profile)
    assert locks["seconds"] == pytest.approx(waited, rel=0.05)
    assert thrown_in(profile) == [30, 10, 7]


def test_locks_have_their_holders_and_waiters():
    meetings = [line.split() for line in told("v1-locks").splitlines()]
    for metric, column in ("holder", 1), ("lock", 2):
        summary, truth = report("--metric", metric, GOLDEN / "v1-locks.prof"), Counter()
        for meeting in meetings:
            truth.update({meeting[0].replace("_at_", " at "): float(meeting[3])})
            truth.update({meeting[column]: float(meeting[3])})
        assert {name: seconds_in(summary, name) for name in truth} == pytest.approx(truth, rel=0.05)


def test_samples_from_outside_have_the_kernel_and_waits():
    summary = report(GOLDEN / "v1-outside.prof")
    waited = float(told("v1-outside").split()[1])
    assert seconds_in(summary, "raw_poll") == pytest.approx(waited, abs=0.03)
    # kernel_work.c spends half a second in system calls, and as long around page faults.
    assert summary["kernel_seconds"] == pytest.approx(1, abs=0.2)
    assert 0.25 < summary["page_fault_seconds"] < 0.5
    assert 0 < summary["runnable_seconds"] < summary["off_cpu_seconds"]
    assert summary["incomplete_stacks"]["changed"] == 7
    assert "[kernel]" in {row["module"] for row in summary["functions"]}


def test_mono_has_its_exceptions_and_pauses():
    assert thrown_in(GOLDEN / "v1-mono.prof") == [30, 10, 7]
    name, seconds = told("v1-mono").split()
    paused = seconds_in(report("--metric", "gc", GOLDEN / "v1-mono.prof"), name)
    assert paused == pytest.approx(float(seconds), rel=0.1)


def test_a_full_table_and_a_note_are_reported():
    summary = report("--metric", "live", GOLDEN / "v1-full.prof")
    assert summary["untracked_bytes"] == (70000 - 65536) * 4096
    assert any("was still running" in note for note in summary["notes"])
