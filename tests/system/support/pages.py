"""What the tests of the HTML page share."""

import pytest
from harness import report
from synthetic import MILLISECOND, Process

# For what needs Chromium's emulation, or does not depend on the browser.
only_chromium = pytest.mark.parametrize(
    "browser", [pytest.param("chromium", marks=pytest.mark.xdist_group("chromium"))], indirect=True
)


def app(**options):
    """parse has the first 60% of the graph and of the time, and draw has the rest."""
    process = Process(**options)
    process.sample([("main", "app", "/private/app.c", 3), "parse", "read"], 400)
    process.sample("main;parse", 200)
    process.sample("main;draw;fill", 300, thread=("painter", 8))
    return process.sample("main;draw;read", 100, thread=("painter", 8))


def in_milliseconds(rows):
    return [(name, *(value / MILLISECOND for value in values)) for name, *values in rows]


def assert_table_equals_report(page, *arguments, unit="seconds"):
    scale = 1e9 if unit == "seconds" else 1
    expected = [
        (row["name"], round(row[f"self_{unit}"] * scale), round(row[f"total_{unit}"] * scale))
        for row in report(*arguments)["functions"]
    ]
    assert expected
    assert sorted(row[:3] for row in page.whole_table()) == sorted(expected)
