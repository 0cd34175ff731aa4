"""What a recording accounts for, against the CPU time that the kernel counted."""

import re

import pytest
from harness import PROF, record, report, run
from privileges import needs_perf


def kernel_seconds(output):
    """From the last two lines, which bash's `times` printed: its own time and its children's."""
    lines = output.splitlines()[-2:]
    return [
        sum(60 * int(m) + float(s) for m, s in re.findall(r"(\d+)m([\d.]+)s", line))
        for line in lines
    ]


def accounted(summary):
    return summary["seconds"] + summary["losses"]["uncovered_seconds"]


@needs_perf
def test_a_pipeline_of_short_processes_is_mostly_seen(tmp_path):
    (tmp_path / "text").write_text("".join(f"{number}\n" for number in range(15000)))
    script = r"for i in {1..150}; do sed -E 's/(.)(.)/\2\1/' text | grep -c 77; done; times"
    done = record("profile", "bash", "-c", script, cwd=tmp_path, env={"LC_ALL": "C"})
    counted, summary = sum(kernel_seconds(done.stdout)), report(
        tmp_path / "profile", "--by=service"
    )
    assert accounted(summary) == pytest.approx(counted, rel=0.03)
    assert 0.8 * counted <= summary["seconds"] <= 1.1 * counted
    assert summary["groups"][0]["name"] == "sed"


def test_a_program_that_libprof_never_entered_is_a_gap(tmp_path, program):
    script = f"{program('split.c')} 0.3; {program('split.c', '-static')} 0.5; times"
    done = record(
        tmp_path / "profile", "bash", "-c", script, flags=["--sampler=inside"], env={"LC_ALL": "C"}
    )
    summary = report(tmp_path / "profile")
    assert accounted(summary) == pytest.approx(sum(kernel_seconds(done.stdout)), rel=0.03)
    shown = run(PROF, "report", tmp_path / "profile").stdout
    assert re.search(r"saw [23]\d\d ms of [78]\d\d ms", done.stderr)
    assert (
        re.search(r"complete, saw [23]\d\d ms of [78]\d\d ms", shown) and "none lost" not in shown
    )


def test_an_ordinary_program_adds_up(tmp_path, program):
    script = f"{program('split.c')} 1; times"
    done = record(tmp_path / "profile", "bash", "-c", script, env={"LC_ALL": "C"})
    counted, summary = sum(kernel_seconds(done.stdout)), report(tmp_path / "profile")
    assert accounted(summary) == pytest.approx(counted, rel=0.03)
    assert summary["seconds"] == pytest.approx(counted, rel=0.05)
    assert ("saw" in done.stderr) == (summary["seconds"] < 0.98 * accounted(summary))
