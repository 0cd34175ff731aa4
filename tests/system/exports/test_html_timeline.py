"""The page's timeline: what a selection counts, its lanes, and its clock."""

import random

import pytest
from harness import PROF, record, report, run
from pages import app, assert_table_equals_report, only_chromium
from selenium.webdriver import Keys
from synthetic import GC, MILLISECOND, OFF_CPU, START, TIME, Process, write


def selected(page):
    return int(page.find(".selected data").get_attribute("value")) / MILLISECOND


def write_store(folder, *processes):
    (folder / "store").mkdir()
    write(folder / "store" / f"0000000001-{START // 10**6}-{2 * 10**9}.prof", *processes)
    return folder / "store"


def three_services(folder):
    first = Process("nginx", 10, "api").sample("main;serve", 300, thread=("acceptor", 10))
    first.sample("main;log", 100, thread=("logger", 11))
    second = Process("nginx", 20, "api").sample("main;serve", 200, thread=("acceptor", 20))
    cache = Process("redis", 30, "cache", wall=True).sample("main;get", 50, thread=("io", 30))
    cache.sample("main;poll", 900, thread=("io", 30), flags=OFF_CPU)
    queue = Process("beanstalkd", 40, "queue").sample("main;put", 70, thread=("loop", 40))
    return write_store(folder, first, second, cache, queue)


@pytest.mark.parametrize("metric", ["time", "gc"])
def test_a_range_inside_a_long_wait_counts_its_part_of_it(show, tmp_path, metric):
    kind = {"flags": OFF_CPU} if metric == "time" else {"metric": GC}
    process = Process(wall=True, metrics=(TIME, GC))
    process.time += 1000
    process.sample("main;work", 100, **kind).time += 799_000
    process.sample("main;wait", value=800 * MILLISECOND, **kind).sample("main;work", 100, **kind)
    page = show(process, "--metric", metric)
    assert_table_equals_report(page, "--metric", metric, tmp_path / "prof.data")
    heights = page.chart()
    assert len(heights) == 250 and set(heights) == {100}

    page.drag_range(0.2, 0.6)
    assert selected(page) == pytest.approx(400, abs=1e-3)
    assert [row[0] for row in page.table()] == ["wait", "main"]
    assert "Total 400 ms 100.0%" in page.hover(0.5, 2)
    page.drag_range(0.88, 0.92)
    assert selected(page) == pytest.approx(40, abs=1e-3)


@only_chromium
def test_every_range_counts_what_the_chart_draws(show, browser, tmp_path):
    chance, process = random.Random(5), Process(wall=True)
    process.time += 1000
    for _ in range(60):
        length = chance.choice([1, 3, 10, 55])
        process.time += 1000 * (length - 1 + chance.choice([0, 0, 20]))
        process.sample("main;work", value=length * MILLISECOND, flags=chance.choice([0, OFF_CPU]))
    show(process)
    for cpu in "all", "on", "off":
        heights = browser.open(tmp_path / "page.html", f"#cpu={cpu}").chart()
        width = 8
        for _ in range(4):
            start, end = sorted(chance.sample(range(1, len(heights)), 2))
            browser.script(f"location.hash = 'cpu={cpu}&range={start}_{end}'")
            browser.settle()
            drawn = sum(heights[start:end]) / 100 * width
            assert selected(browser) == pytest.approx(drawn, abs=0.005 * width * (end - start))


def test_a_drag_from_either_edge_selects_what_it_crosses(show):
    page = show(app())
    page.drag_range(0.001, 0.4)
    assert page.text(".range") == "0.000 s to 0.400 s"
    page.click("Clear")
    page.drag_range(0.999, 0.8)
    assert page.text(".range") == "0.800 s to 1.000 s"
    page.drag_range(0.8, 0.6)  # now there is a handle to see, and to move
    assert page.text(".range") == "0.600 s to 1.000 s"


@only_chromium
def test_a_recording_opens_the_lane_of_its_main_process(show, tmp_path):
    helpers = [Process("cc", pid).sample("main", 20) for pid in (20, 21)]
    page = show(write(tmp_path / "prof.data", app(), *helpers))
    assert page.lanes() == ["app", "-main", "-painter", "cc"]
    assert page.text(".overview .name") == "1 program, 1 process"


def test_a_store_has_a_lane_for_each_service_that_opens_into_the_rest(show, tmp_path):
    store = three_services(tmp_path)
    page = show(store)
    assert page.text("h1") == "api and 2 other services"
    assert page.lanes() == ["api", "queue", "cache"]
    assert_table_equals_report(page, "--on-cpu", store)

    page.click("api", within=".lanes")
    assert page.text(".selected").startswith("1 service · 600 ms")
    assert_table_equals_report(page, "--service", "api", store)
    page.find(".twisty").click()
    page.press(Keys.DOWN, Keys.RIGHT)
    assert page.lanes() == ["api", "-nginx", "--acceptor", "--logger", "-nginx", "queue", "cache"]
    page.press(Keys.DOWN, Keys.SPACE)
    assert page.text(".selected").startswith("1 process, 1 thread · 300 ms")
    page.press(Keys.LEFT, Keys.ENTER)
    assert_table_equals_report(page, "--pid", 10, store)

    page.click("Clear")
    page.click("All time")
    assert_table_equals_report(page, "--wall", store)


@pytest.mark.parametrize(
    "query, words, flags",
    [
        ("QUE", "queue", ("--service", "queue")),
        ("ngin", "nginx", ("--service", "api")),
        ("20", "nginx 20", ("--pid", 20)),
        ("logg", "logger", ("--thread", "logger")),
    ],
)
@only_chromium
def test_a_service_process_or_thread_is_picked_from_the_search(show, tmp_path, query, words, flags):
    store = three_services(tmp_path)
    page = show(store)
    page.press("/", query)
    page.click(words, within="#suggestions")
    assert_table_equals_report(page, *flags, store)
    assert page.find(".lanes [aria-selected=true]").is_displayed()


def test_a_store_is_timed_by_the_clock_of_the_export(show, tmp_path):
    process = Process(service="api").sample("main;noon", 10)
    process.time += 14 * 3600 * 10**6
    store = write_store(tmp_path, process.sample("main;night", 10))
    page = show(store, env={"TZ": "XXX-2"})
    assert {"16:00", "22:00", "May 2", "02:00"} <= {tick.text for tick in page.all(".axis span")}
    page.drag_range(0.5, 0.999)
    start, end = page.text(".range").split(" to ")
    assert "May 1 20:54" < start < "May 1 21:06" and "May 2 04:00" <= end < "May 2 04:06"
    assert [row[0] for row in page.table()] == ["night", "main"]


@only_chromium
def test_the_clock_follows_a_change_to_summer_time(show, tmp_path):
    process = Process(service="api").sample("main", 10)
    process.time += 8 * 3600 * 10**6
    zone = "AAA0BBB,J121/14:30,J300"  # 14:30 is followed by 15:30 on May 1
    page = show(write_store(tmp_path, process.sample("main", 10)), env={"TZ": zone})
    ticks = [tick.text for tick in page.all(".axis span")]
    assert "14:00" in ticks and "15:00" not in ticks and "20:00" in ticks


@only_chromium
def test_threads_past_the_limit_share_lanes_and_still_count(show, tmp_path):
    process = Process()
    for tid in range(5100):
        process.sample("main;work", 1 + (tid < 5000), thread=("worker", 100 + tid))
    page = show(process)
    assert "100 threads" in page.text("#omissions")
    assert len(page.lanes()) == 5001 and page.lanes()[0] == "other threads"
    assert_table_equals_report(page, tmp_path / "prof.data")


@only_chromium
def test_a_large_input_is_thinned_but_keeps_its_totals_and_shares(show, tmp_path):
    chance, process = random.Random(3), Process()
    definitions = []
    steps = [process.frame(f"step{number}", definitions) for number in range(50)]
    process.add(*definitions)
    for number in range(10_000):
        phase = "early" if number < 2_500 else "late"
        stack = ["main", phase, *chance.choices(steps, k=1000)]
        process.sample(stack, thread=("worker", 7 + number % 2))
    page = show(process.sample("main;hot", 2_000, thread=("other", 9)))
    assert "random sample" in page.text("#omissions")

    truth = report(tmp_path / "prof.data")["functions"]
    shown = {name: (own / 1e9, total / 1e9) for name, own, total in page.whole_table()}
    for name in "main", "hot":
        assert shown[name][1] == next(f["total_seconds"] for f in truth if f["name"] == name)
    assert shown["early"][1] == pytest.approx(2.5, abs=0.064)  # one step of the timeline
    # A step is the leaf of 200 samples. Thinning by half adds a standard error of about 14.
    errors = [shown[f["name"]][0] - f["self_seconds"] for f in truth if "step" in f["name"]]
    assert 0.005 < max(map(abs, errors)) < 0.07
    page.click("other", within=".lanes")
    assert selected(page) == 2000


@pytest.mark.parametrize("metric", ["live", "peak"])
def test_the_heap_is_drawn_over_time(show, tmp_path, metric):
    script = """
import time
def hold(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
hold(0.3); large = bytearray(64 << 20); hold(0.6); del large; small = bytearray(8 << 20); hold(0.6)
import os; os._exit(0)
"""
    profile = tmp_path / "heap.data"
    record(profile, "/usr/bin/python3", "-c", script, flags=("--alloc",))
    page = show(profile, "--metric", metric)
    amount, unit = page.text(".overview .amount").split()
    assert unit == "MiB" and 64 <= float(amount) < 80

    heights = page.chart(".overview", path=".on-cpu")
    highest = heights.index(max(heights))
    assert max(heights[0], heights[-1]) < max(heights) / 3
    page.point(page.actions(), ".overview .track", (highest + 5) / len(heights), 50).perform()
    assert 64 <= float(page.text(".range").split(": ")[1].split()[0]) < 80
    page.drag_range(0.1, 0.2)
    assert not page.find(".selected").is_displayed()
    assert_table_equals_report(page, "--metric", metric, profile, unit="bytes")


def test_a_page_is_at_most_20_mib(tmp_path):
    process = Process()
    for number in range(12_000):  # each control character is written as five
        process.sample(["main", f"{number}".ljust(400, "\x01")])
    run(PROF, "export", "-o", tmp_path / "page.html", write(tmp_path / "prof.data", process))
    assert 15 << 20 < (tmp_path / "page.html").stat().st_size <= 20 << 20
    assert "random sample" in (tmp_path / "page.html").read_text()
