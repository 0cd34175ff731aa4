"""The records of loss that release 0.2.0 wrote keep their meaning."""

import pytest
from format_reader import distinct_samples, is_self_contained, read_blocks, records_of
from harness import SOURCE, report, seconds_in

GOLDEN = SOURCE / "tests" / "golden" / "v1-losses.prof"
# As profd's status and the programs' own clocks had them.
STORED, UNWRITTEN = 164, 51
FIRST, GENERATED, SECOND, THREADS = 0.5, 0.1, 0.7, 0.3
CPU, CHARGED, STARTUP, PAUSED = 5, 6, 7, 8


def test_the_specification_is_enough_to_read_them():
    blocks = read_blocks(GOLDEN)
    assert all(map(is_self_contained, blocks)) and len(distinct_samples(blocks)) == STORED
    assert sum(gap["count"] for gap in records_of(blocks, "gap")) == UNWRITTEN
    assert {obstacle["kind"] for obstacle in records_of(blocks, "obstacle")} == {2}
    last = [counter / 1e9 for counter in records_of(blocks, "tally")[-1]["counters"]]
    assert [last[CPU], last[CHARGED]] == pytest.approx(2 * [FIRST + SECOND + THREADS], rel=0.01)
    assert 0.5 <= last[PAUSED] <= 0.6 and 0 < last[STARTUP] < 0.01


def test_a_report_counts_the_loss_and_has_the_generated_name():
    summary = report(GOLDEN)
    assert (summary["samples"], summary["lost_samples"]) == (STORED, UNWRITTEN)
    assert summary["damaged_blocks"] == 0
    assert seconds_in(summary, "my loop") == pytest.approx(GENERATED, rel=0.05)
