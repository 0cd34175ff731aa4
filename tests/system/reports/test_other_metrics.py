"""What a text report says of metrics other than time, and of a runtime's code over time."""

import re

from harness import PROF, SOURCE, run

GOLDEN = SOURCE / "tests" / "golden"


def text_of(*arguments):
    return " ".join(run(PROF, "report", *arguments).stdout.split())


def test_exceptions_are_counted_and_not_measured():
    exceptions = ("--metric", "exception", GOLDEN / "v1-mono.prof")
    assert text_of("--focus", "Throws.Parse", *exceptions).startswith("30 exceptions in Throws.exe")


def test_the_load_over_time_leads_with_pythons_functions():
    by_time = ("--by", "time", GOLDEN / "v1-python.prof")
    text = text_of("--ignore", "^PyObject_Free$", *by_time)
    assert "--managed view" in text and "spin" in text and "python3.11+0x" not in text
    for flag in "--no-managed", "--json":
        assert "--managed view" not in text_of("--ignore", "^PyObject_Free$", flag, *by_time)


def test_a_share_of_the_heap_over_time_is_a_share_of_all_its_moments(folder, program):
    stripped = program("memory/heap.c", "-s")
    profile = folder / "profile"
    run(PROF, "record", "--alloc", "-o", profile, stripped, "obey", input="leak 50\nburn 300\n")
    text = text_of("--metric", "live", "--by", "time", "--interval", "20ms", profile)
    assert 95 < float(re.search(r"missing in \S+ \(([\d.]+)% of the profile", text)[1]) <= 100


def test_an_interval_without_its_equals_sign_is_not_run_as_the_command(folder):
    refused = run(PROF, "record", "--alloc", "1M", "true", status=2, cwd=folder)
    assert "--alloc=1M" in refused.stderr
