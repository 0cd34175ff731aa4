"""The HTML page and the SVG's script, in Chromium and in Firefox."""

import json

import pytest
from pages import app, assert_table_equals_report, in_milliseconds, only_chromium
from harness import PROF, record, report, run
from selenium.webdriver import Keys
from synthetic import ALLOC, GC, JIT, OFF_CPU, TIME, Process, write, write_stacks

HOSTILE = [
    '</script><img src=x onerror="document.title=1">',
    "<!--<script>",
    "]]></title><script>document.title=1</script>",
    '"@PROFILES@" &amp; \\u003c',
]


@only_chromium
def test_a_recorded_program_has_the_figures_of_the_report(show, program, tmp_path):
    record(tmp_path / "split.data", program("split.c"), "0.3")
    page = show(tmp_path / "split.data")
    assert_table_equals_report(page, tmp_path / "split.data")
    assert f"{report(tmp_path / 'split.data')['samples']:,}" in page.text("#facts").split()
    assert page.script("return performance.getEntriesByType('resource')") == []
    assert not page.find("#code").is_displayed()


@only_chromium
def test_a_mono_program_has_the_figures_of_the_report(show, tmp_path):
    (tmp_path / "empty.cs").write_text("class Empty {}")
    profile = tmp_path / "mcs.data"
    record(profile, "mcs", "-target:library", "empty.cs", cwd=tmp_path)
    page = show(profile)
    assert_table_equals_report(page, profile)
    assert any(row[0].startswith("Mono.CSharp.Driver") for row in page.table())
    page.click("Managed", within="#code")
    page.travel("refresh")
    assert_table_equals_report(page, "--managed", profile)
    assert not show(profile, "--managed").find("#code").is_displayed()


@pytest.mark.parametrize(
    "metric, unit", [("alloc", "bytes"), ("jit", "seconds"), ("gc", "seconds")]
)
@only_chromium
def test_each_metric_has_its_own_figures(show, tmp_path, metric, unit):
    number = {"alloc": ALLOC, "jit": JIT, "gc": GC}[metric]
    process = app(metrics=(TIME, number)).sample("main;draw;Leaf", 3, value=2048, metric=number)
    process.sample("main;Other", 1, value=1024, metric=number)
    page = show(process, "--metric", metric)
    assert_table_equals_report(page, "--metric", metric, tmp_path / "prof.data", unit=unit)
    tooltip = page.hover(0.5, 3)
    assert {"bytes": "Total 6.00 KiB", "seconds": "Total 6.14 µs"}[unit] in tooltip
    assert ("±" in tooltip) == (metric == "alloc")


def test_clicking_zooms_and_inverting_starts_from_the_leaves(show):
    page = show(app())
    assert page.hover(0.3, 2).startswith("parse ")
    assert "Total 600 ms 60.0% Self 200 ms 20.0%" in page.text("#tooltip")
    assert page.hover(0.5, 3) == ""
    page.click_frame(0.8, 2)
    assert [page.hover(x, 3).split()[0] for x in (0.05, 0.73, 0.77)] == ["fill", "fill", "read"]
    page.click("Reset zoom")
    assert page.hover(0.05, 3).startswith("read ")

    page.click("Bottom up")
    assert [page.hover(x, 1).split()[0] for x in (0.48, 0.52, 0.82)] == ["read", "fill", "parse"]
    assert [page.hover(x, 2).split()[0] for x in (0.38, 0.42)] == ["parse", "draw"]


def test_search_counts_a_sample_once_and_marks_the_frames(show):
    page = show(app())
    plain = page.colour(0.3, 2)
    page.find("#search").send_keys("parse|read")
    assert page.text("#matched") == "70.0% · 700 ms in 2 functions"
    assert [row[0] for row in page.table()] == ["read", "parse"]
    assert plain != page.colour(0.3, 2) == page.colour(0.95, 3) != page.colour(0.7, 3)
    for query, found in [(" FILL ", "30.0%"), ("^d.aw$", "40.0%"), ("dr(", "No match")]:
        page.find("#search").send_keys(Keys.ESCAPE, query)
        assert page.text("#matched").startswith(found)


def test_the_table_sorts_and_leads_to_callers_and_callees(show):
    page = show(app().sample("main;draw;draw;draw", 50))
    assert [row[0] for row in page.table()] == ["read", "fill", "parse", "draw", "main"]
    page.click("Total", within="#functions")
    assert [row[0] for row in page.table()] == ["main", "parse", "read", "draw", "fill"]
    page.click("Total", within="#functions")
    assert [row[0] for row in page.table()] == ["fill", "draw", "read", "parse", "main"]
    page.click("Function", within="#functions")
    assert [row[0] for row in page.table()] == ["draw", "fill", "main", "parse", "read"]

    page.click("read", within="#functions")
    assert in_milliseconds(page.neighbours()[0]) == [("parse", 400), ("draw", 100)]
    page.click("draw", within="#callers")
    callers, callees = map(in_milliseconds, page.neighbours())
    assert callers == [("main", 450), ("draw", 50)]
    assert callees == [("fill", 300), ("read", 100), ("draw", 50)]
    page.click("Show in graph")
    assert page.hover(0.02, 2).startswith("draw ")


def test_the_timeline_filters_the_rest(show, tmp_path):
    page = show(app())
    page.click("painter")
    assert_table_equals_report(page, "--thread", "painter", tmp_path / "prof.data")
    assert page.hover(0.02, 2).startswith("draw ")
    page.click("Clear")

    page.drag_range(0.5, 0.8)
    own = {name: own for name, own, _ in in_milliseconds(page.table())}
    step = 4
    assert own == pytest.approx({"fill": 200, "parse": 100, "main": 0, "draw": 0}, abs=step)
    assert page.hover(0.02, 3).startswith("fill ")
    page.click("Clear")
    assert_table_equals_report(page, tmp_path / "prof.data")


def test_a_long_recording_is_timed_as_on_a_clock(show):
    process = app()
    process.time += 2 * 3600 * 10**6
    page = show(process.sample("main;late", 10))
    assert "1:00:00" in page.text(".axis").split()
    page.drag_range(0.5, 1)
    assert [row[0] for row in page.table()] == ["late", "main"]


def test_the_keyboard_alone_reaches_every_part(show):
    page = show(app())
    page.press(Keys.TAB * 3, Keys.PAGE_UP * 15)
    assert page.text(".range") == "0.600 s to 1.000 s"
    assert "parse" not in [row[0] for row in page.table()]
    page.press(Keys.ESCAPE, Keys.TAB * 2, Keys.DOWN, Keys.SPACE)
    assert page.text(".selected") == "1 thread · 400 ms selected (40.0%)"

    page.press(Keys.ESCAPE, "g", Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER, Keys.DOWN)
    assert page.text("#details-name") == "draw"
    assert page.text("#tooltip").startswith("fill ")
    assert page.find("#announcer").get_attribute("textContent").startswith("fill")
    page.press("i", Keys.DOWN)
    assert page.text("#tooltip").startswith("read ")

    page.press("/", "fi", Keys.ENTER)
    assert page.text("#details-name") == "fill"
    page.press(Keys.ESCAPE)
    while page.driver.switch_to.active_element.tag_name not in ("tr", "body"):
        page.press(Keys.TAB)
    page.press(Keys.DOWN)
    assert page.text("#details-name") == "parse"
    page.press("?")
    assert page.find("#help").is_displayed()


@only_chromium
def test_the_theme_follows_the_system_until_it_is_switched(show, browser):
    def prefer(scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    prefer("dark")
    try:
        page = show(app())
        assert max(page.colour(0.3, 2)) < 140
        page.click("Light")
        assert min(page.colour(0.3, 2)) > 140
    finally:
        prefer("")


def test_a_wall_clock_profile_tells_waiting_from_running(show, tmp_path):
    page = show(app(wall=True).sample("main;wait", 3000, flags=OFF_CPU))
    assert "3.00 s off CPU" in page.facts()
    assert "On CPU 1.00 s 25.0% Off CPU 3.00 s 75.0%" in page.hover(0.5, 1)
    assert page.colour(0.2, 1) != page.colour(0.3, 1)
    for words, flag in [("On CPU", "--on-cpu"), ("Off CPU", "--off-cpu")]:
        page.click(words, within="#cpu")
        assert_table_equals_report(page, flag, tmp_path / "prof.data")


def test_two_profiles_show_what_grew_shrank_or_is_only_noise(show, tmp_path):
    old = {"main;a": 200, "main;b": 290, "main;c": 500, "main;gone": 100}
    new = write_stacks(tmp_path / "new.data", {"main;a": 500, "main;b": 300, "main;c": 200})
    page = show(new, "--base", write_stacks(tmp_path / "old.data", old))
    assert in_milliseconds(page.table()) == [
        ("a", 300, 300, 200, 500),
        ("c", -300, -300, 500, 200),
        ("gone", -100, -100, 100, 0),
        ("b", 10, 10, 290, 300),
        ("main", 0, -90, 1090, 1000),
    ]
    grew, steady, shrank = (page.colour(x, 2) for x in (0.3, 0.6, 0.9))
    assert grew[0] > grew[2] + 50 and shrank[2] > shrank[0] + 50
    assert max(steady) - min(steady) < 10
    assert page.hover(0.6, 2).endswith("Change +10.0 ms within noise")
    page.click("Old widths")
    assert page.hover(0.97, 2).endswith("Change −100 ms gone")


@pytest.mark.parametrize("flags", [(), ("--ignore", "other")])
@only_chromium
def test_noise_is_told_from_change_as_prof_diff_tells_it(show, tmp_path, flags):
    before = {f"main;f{i}": 200 for i in range(10)} | {"main;other": 100}
    after = before | {f"main;f{i}": 252 + 2 * i for i in range(10)}
    old, new = write_stacks(tmp_path / "old", before), write_stacks(tmp_path / "new", after)
    changes = json.loads(run(PROF, "diff", "--json", *flags, old, new).stdout)["functions"]
    expected = {change["name"] for change in changes if change["self"]["beyond_noise"]}
    page = show(new, "--base", old, *flags)
    assert {row[0] for row in page.rows("tbody tr:has(td:nth-child(2) .grew)")} == expected
    assert 0 < len(expected) < 10


@only_chromium
def test_a_rebuilt_program_without_symbols_is_compared_as_prof_diff_does(show, program, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    record(old, program("split.c", "-s", "-O1"), "0.1")
    record(new, program("split.c", "-s"), "0.2")
    changes = json.loads(run(PROF, "diff", "--json", old, new).stdout)["functions"]
    expected = {row["name"]: round(row["total"]["change_seconds"] * 1e9) for row in changes}
    assert {row[0]: row[2] for row in show(new, "--base", old).whole_table()} == expected
    assert "[code in split]" in expected


@pytest.mark.parametrize("kind", ["html", "svg"])
def test_names_stay_text(show, tmp_path, kind):
    name = HOSTILE[0]
    stack = [(function, name, "", 0) for function in [*HOSTILE, "a\x1b\u202e\udcffb"]]
    process = Process(name).note(name).sample(stack, 100, thread=(name, 8)).sample("main")
    page = show(process, kind=kind)
    assert page.driver.title.startswith(name)
    assert len(page.all("script")) == {"html": 2, "svg": 1}[kind] and not page.all("img")
    shown = page.script("return document.documentElement.textContent")
    if kind == "html":
        shown = [row[0] for row in page.table()]
        assert page.hover(0.5, 1).startswith(name)
        assert page.text(".lanes .name") == name
    for expected in [*HOSTILE, "a\\x1b\\u202e\ufffdb"]:
        assert expected in shown


@only_chromium
def test_a_damaged_recording_shows_what_is_intact_and_says_what_is_not(show, tmp_path):
    profile = write(tmp_path / "damaged.data", app())
    data = bytearray(profile.read_bytes())
    data[len(data) // 2] ^= 0xFF
    profile.write_bytes(data[:-10])
    page = show(profile)
    assert_table_equals_report(page, profile)
    lost = report(profile)["lost_samples"]
    assert lost and f"{lost} samples lost" in page.facts()
    assert "1 corrupt block" in page.text("#losses") and "cut short" in page.text("#losses")


def test_an_empty_page_says_why(show):
    page = show(app(), "--thread", "nobody")
    assert "Nothing matches --thread" in page.text("#no-samples")
    assert not page.find("#panels").is_displayed()


def test_the_page_keeps_out_folders_and_what_filters_left_out(tmp_path):
    profile = write(tmp_path / "prof.data", app().sample("main;classified"))
    text = run(PROF, "export", "--format", "html", "--focus", "parse", profile).stdout
    assert "app.c" in text and "/private" not in text and "classified" not in text


def test_a_very_deep_stack_opens_at_its_end_and_leads_back_to_its_root(show):
    page = show(Process().sample(["main", *["recurse"] * 2000, "leaf"]))
    page.press("g")
    assert page.text("#tooltip").startswith("leaf ")
    page.press(Keys.HOME, Keys.DOWN)
    assert page.text("#tooltip").startswith("main ")
    assert page.script("return document.querySelector('canvas').height") < 1000


@only_chromium
def test_100000_distinct_stacks_add_up_and_stay_a_small_page(show, tmp_path):
    process = Process()
    for number in range(100_000):
        process.sample([f"f{depth}_{digit}" for depth, digit in enumerate(f"{number:05}")])
    page = show(process)
    assert_table_equals_report(page, tmp_path / "prof.data")
    for depth in range(1, 5):
        page.click_frame(0.05, depth)
    assert "Total 1.00 ms" in page.hover(0.05, 5)
    assert len(page.all("*")) < 2000


def test_the_picture_zooms_and_searches_in_a_browser(show):
    page = show(app(), kind="svg")
    frames = {group.text: group for group in page.all("#frames g")}
    whole = frames["all"].rect["width"]
    page.actions().click(frames["draw"].find_element("tag name", "rect")).perform()
    assert frames["fill"].rect["width"] == pytest.approx(0.75 * whole, abs=2)
    assert not frames["parse"].is_displayed()
    page.press(Keys.ESCAPE, "/", "r")
    assert frames["fill"].rect["width"] == pytest.approx(0.3 * whole, abs=2)
    page.press("EAD")
    assert page.text("output") == "50.0% matched"
