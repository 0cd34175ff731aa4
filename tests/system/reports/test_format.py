"""Files that were written once open for ever, and doc/format.md is enough to read them."""

import json
from collections import Counter

import pytest
from format_reader import PACKED, RAW, distinct_samples, is_self_contained, read_blocks
from harness import PROF, SOURCE, report, run, seconds_in
from service import own_seconds, profd

GOLDEN = SOURCE / "tests" / "golden"
EXPECTED = json.loads((GOLDEN / "expected.json").read_text())


def assert_readers_agree(path):
    blocks, summary = read_blocks(path), report(path)
    samples = distinct_samples(blocks).values()
    assert all(map(is_self_contained, blocks))
    assert summary["samples"] == len(samples)
    sampled = summary["seconds"] - summary["startup_seconds"]
    assert sampled == pytest.approx(sum(s.value for s in samples) / 1e9, abs=1e-6)
    assert summary["complete_stacks"] == Counter(s.flags & 7 for s in samples)[0]
    return blocks, summary


@pytest.mark.parametrize("name", EXPECTED)
def test_a_golden_file_opens_whole(name):
    run(PROF, "check", GOLDEN / name)
    blocks, summary = assert_readers_agree(GOLDEN / name)
    assert {block.type for block in blocks if block.samples} == {RAW if "raw" in name else PACKED}
    assert summary["samples"] == EXPECTED[name]["samples"]
    assert summary["seconds"] == pytest.approx(own_seconds(EXPECTED[name]["output"]), rel=0.03)
    assert summary["lost_samples"] == summary["damaged_blocks"] == 0


def test_the_golden_store_names_its_samples_from_the_binary_that_it_kept():
    summary = report(GOLDEN / "v1-store")
    for line in EXPECTED["v1-store"]["output"].splitlines():
        name, seconds, _ = line.split()
        assert abs(seconds_in(summary, name) - float(seconds)) < 0.015 * summary["seconds"]


def test_what_is_written_today_follows_the_specification(folder, program):
    with profd(folder) as daemon:
        run(program("split.c"), 0.2, "threads", env=daemon.environment())
        daemon.stop()
    to_file = {"LD_PRELOAD": daemon.environment()["LD_PRELOAD"], "PROF_OUTPUT": folder / "raw"}
    run(program("split.c"), 0.2, "processes", env=to_file)
    for path in (daemon.store, folder / "raw"):
        assert assert_readers_agree(path)[1]["samples"] > 30
