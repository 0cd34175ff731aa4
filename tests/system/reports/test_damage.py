"""prof check, dump and report on real recordings that are damaged, and on what is no profile."""

import gzip
import json
import re

import pytest
from harness import LIBPROF, PROF, PROGRAMS, record, report, run
from synthetic import Process, block, write


@pytest.fixture(scope="module", params=["packed", "raw"])
def recording(request, program, tmp_path_factory):
    """Its bytes, and the offset at which each block ends with the samples up to there."""
    path = tmp_path_factory.mktemp("recording") / "prof.data"
    if request.param == "packed":
        record(path, program("split.c"), 1.2)
    else:
        variables = {"LD_PRELOAD": LIBPROF, "PROF_OUTPUT": path, "PROF_FREQUENCY": 20}
        run(program("split.c"), 0.8, env=variables)
    ends, samples = {}, 0
    for listing in run(PROF, "dump", path).stdout.split("\nblock ")[1:]:
        offset, size = map(int, re.match(r"offset=(\d+) bytes=(\d+)", listing).groups())
        samples += listing.count("\n  sample ")
        ends[offset + size] = samples
    assert len(ends) > 1 and max(ends) == path.stat().st_size
    assert samples == report(path)["samples"] > 0
    return path.read_bytes(), ends


def piped(data, command, status):
    done = run(PROF, command, "--json", "-", input=data, text=False, status=status)
    return json.loads(done.stdout)


def check_cuts(recording, step):
    data, ends = recording
    for size in {*range(0, len(data), step), *ends, *(end - 1 for end in ends)}:
        found = piped(data[:size], "check", 0 if size in ends else 1)
        assert found["samples"] == max((ends[end] for end in ends if end <= size), default=0)


def check_flips(recording, step):
    data, ends = recording
    for bit in range(0, 8 * len(data), step):
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        found = piped(flipped, "check", 1)
        assert (found["damaged_blocks"], found["blocks"]) == (1, len(ends) - 1)
        assert found["findings"][0]["offset"] == max(end for end in [0, *ends] if end <= bit // 8)


def test_a_cut_keeps_every_block_before_it(recording):
    check_cuts(recording, 37)


def test_a_flipped_bit_is_found_and_costs_one_block(recording):
    check_flips(recording, 211)


@pytest.mark.soak
def test_every_cut_and_every_flipped_bit(recording):
    check_cuts(recording, 1)
    check_flips(recording, 1)


def test_a_tail_of_zeros_costs_nothing(recording):
    data, ends = recording
    summary = piped(data + bytes(3 << 20), "report", 0)
    assert summary["samples"] == ends[len(data)]
    assert (summary["lost_samples"], summary["damaged_blocks"]) == (0, 0)
    assert piped(data + bytes(4096), "check", 0)["findings"][0]["kind"] == "zeros"


def test_each_kind_of_loss_is_told_apart(tmp_path):
    process = Process()
    for count in (1, 2, 4, 8):
        process.sample("main", count)
    start, one, two, _, eight, tally, last = process.tally(ring_full=5).sample("main", 16).blocks
    parts = [start, one[:-1] + b"?", two, eight, block(b"", version=3), tally, last[:-3]]
    path = write(tmp_path / "p", *parts)
    offsets = [sum(map(len, parts[:index])) for index in range(len(parts))]

    found = json.loads(run(PROF, "check", "--json", path, status=1).stdout)
    assert sorted((row["offset"], row["kind"]) for row in found["findings"]) == [
        (offsets[1], "corrupt"),
        (offsets[2], "gap"),
        (offsets[3], "gap"),
        (offsets[4], "newer"),
        (offsets[6], "torn"),
    ]
    assert f"offset {offsets[1]}: corrupt" in run(PROF, "check", path, status=1).stdout
    assert f"skipped offset={offsets[6]}" in run(PROF, "dump", path).stdout

    done = run(PROF, "report", "--json", path)
    summary = json.loads(done.stdout)
    assert (summary["samples"], summary["lost_samples"], summary["damaged_blocks"]) == (10, 10, 2)
    for said in ("1 corrupt block", "1 torn block", "newer", "Lost 5 samples", "dropped 5 samples"):
        assert said in done.stderr


@pytest.mark.parametrize(
    "prepare, said",
    [
        (lambda path: None, "does not exist"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.mkdir(), "is a folder"),
        (lambda path: path.write_bytes(b"PERFILE2" + bytes(200)), "perf report"),
        (lambda path: path.write_bytes(gzip.compress(bytes(Process()))), "zcat"),
        (lambda path: path.write_bytes(bytes(Process())[:-1]), "not one of its blocks is whole"),
        (lambda path: path.write_bytes(bytes(5000)), "zeros"),
        (lambda path: path.symlink_to(PROGRAMS / "split.c"), "is text"),
        (lambda path: path.symlink_to(PROF), "is a program"),
    ],
)
def test_what_is_no_profile_gets_a_plain_message(tmp_path, prepare, said):
    prepare(tmp_path / "prof.data")
    for command in ("report", "check", "dump"):
        done = run(PROF, command, cwd=tmp_path, status=1)
        assert done.stderr.startswith("prof: prof.data ") and done.stderr.count("\n") == 1
        assert said in done.stderr
