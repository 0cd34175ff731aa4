"""The page's address, its search, comparisons under a selection, and a phone's screen."""

import pytest
from pages import app, in_milliseconds, only_chromium
from selenium.webdriver import Keys
from synthetic import OFF_CPU, Process, write, write_stacks


def appearance(page):
    """All that the reader can choose, as the page shows it."""
    return {
        "switches": [button.get_attribute("value") for button in page.all("input:checked")],
        "texts": [page.text(part) for part in (".range", ".selected", "#matched", "#details")],
        "search": page.find("#search").get_attribute("value"),
        "table": page.table(),
        "graph": [page.hover(0.9, depth) for depth in (1, 2)],
    }


def test_back_forward_reload_and_a_link_all_give_the_same_view(show, tmp_path):
    page = show(app(wall=True).sample("main;draw;wait", 500, thread=("painter", 8), flags=OFF_CPU))
    views = [appearance(page)]
    for step in [
        lambda: page.drag_range(0.2, 0.6),
        lambda: page.click("On CPU", within="#cpu"),
        lambda: page.click("Bottom up"),
        lambda: page.click_frame(0.1, 1),
        lambda: page.click("painter"),
        lambda: page.press("/", "dr&#w|é|fi"),
    ]:
        step()
        views.append(appearance(page))
        assert views[-1] != views[-2]

    fragment = "#" + page.driver.current_url.split("#")[1]
    page.travel("refresh")
    assert appearance(page) == views[-1]
    for earlier in reversed(views[:-1]):
        page.travel("back")
        assert appearance(page) == earlier
    page.travel("forward")
    assert appearance(page) == views[1]
    assert appearance(page.open(tmp_path / "page.html", fragment)) == views[-1]


def test_after_a_visit_elsewhere_the_switches_agree_with_the_data(show):
    page = show(app(wall=True).sample("main;wait", 500, flags=OFF_CPU))
    page.click("Off CPU", within="#cpu")
    page.click("Bottom up")
    page.click("Total", within="#functions")
    before = appearance(page)
    page.driver.get("about:blank")
    page.travel("back")
    assert appearance(page) == before and "off" in before["switches"]


@only_chromium
def test_an_address_that_does_not_fit_opens_the_whole_view(show):
    whole = appearance(show(app()))
    wrong = "#range=9_99999&lanes=77_x&zoom=99_1&frames=9&function=-4&sort=50&cpu=off&widths=old&%"
    assert appearance(show(app(), fragment=wrong)) == whole


def test_a_name_in_brackets_is_not_read_as_a_class_of_letters(show):
    page = show(app().sample("main;[alloc]", 250).sample("main;a.b", 100).sample("main;axb", 150))
    for query, found, is_pattern in [
        ("[alloc]", "16.7%", False),
        ("[compiler]", "No match", False),
        ("a.b", "6.7%", False),
        ("/a.b/", "16.7%", True),
        ("d[r]aw", "26.7%", True),
    ]:
        page.press("/", query)
        assert page.text("#matched").startswith(found)
        assert page.find("#as-pattern").is_displayed() == is_pattern
        page.press(Keys.ESCAPE, Keys.ESCAPE)
        assert page.driver.switch_to.active_element.get_attribute("id") == "flame"


def test_a_module_is_picked_from_the_legend_or_the_search(show):
    page = show(app().sample(["main", ("inflate", "libz.so", "", 0)], 250))
    page.click("libz.so", within="#module-legend")
    assert page.text("#matched") == "20.0% · 250 ms in 1 function"
    page.press("/", Keys.ESCAPE, "LIBZ")
    page.click("libz.so", within="#suggestions")
    assert [row[0] for row in page.table()] == ["inflate"]


def test_matches_out_of_sight_give_a_sign_that_leads_to_them(show):
    page = show(app().sample(["main", *(f"deep{n}" for n in range(80)), "needle"], 300))
    page.press("/", "parse")
    assert not page.find("#matches-below").is_displayed()
    page.press(Keys.ESCAPE, "needle")
    page.click("↓ Matches below")
    page.settle()
    top, height = page.script("return [flame.scrollTop, flame.clientHeight]")
    assert top <= 82 * 20 < top + height and not page.find("#matches-below").is_displayed()
    page.press("/", Keys.ESCAPE, "deep2$")
    assert page.find("#matches-above").is_displayed()


def test_narrow_frames_are_zoomed_into_together_and_show_a_match(show):
    stacks = {f"main;f{number:03}": 1 for number in range(189)} | {"main;big": 2000}
    process = Process()
    for stack, count in stacks.items():
        process.sample(stack, count)
    page = show(process)
    assert page.hover(0.96, 2).startswith("189 narrow frames")
    plain = page.colour(0.96, 2)
    page.press("/", "f188")
    assert page.colour(0.96, 2) != plain
    page.click_frame(0.96, 2)
    names = [page.hover((n + 0.5) / 189, 2).split()[0] for n in (0, 94, 188)]
    assert names == ["f000", "f094", "f188"]


def test_the_callers_and_the_keyboards_tooltip_follow_the_selection(show):
    page = show(app(wall=True).sample("main;wait", 3000, flags=OFF_CPU))
    assert page.text("#details-name") == "wait"
    page.click("On CPU", within="#cpu")
    assert page.text("#details-name") == "read"
    page.click("parse", within="#functions")
    page.click("painter")
    assert page.text("#details-name") == "fill"
    assert in_milliseconds(page.neighbours()[0]) == [("draw", 300)]

    page.press("g", Keys.DOWN)
    assert page.text("#tooltip").startswith("main ")
    page.press("i")
    assert page.text("#tooltip").startswith("all Total 400 ms")
    page.travel("back")
    page.travel("back")
    assert page.text("#tooltip").startswith("all Total 1.00 s")


def test_the_headline_of_a_comparison_follows_the_ranges(show, tmp_path):
    profile = write(tmp_path / "prof.data", app())
    page = show(profile, "--base", profile)
    assert "0 s change, within noise" in page.facts()
    page.drag_range(0.2, 0.8, timeline=1)
    page.drag_range(0.6, 0.72, timeline=2)
    old, new = (int(data.get_attribute("value")) // 10**6 for data in page.all(".selected data"))
    assert (old, new) == pytest.approx((600, 120), abs=8)
    assert page.facts() == [
        f"{old} ms old CPU time, selected",
        f"{new} ms new CPU time, selected",
        f"−{old - new} ms change, −{1 - new / old:.1%}",
        f"{old} → {new} samples",
    ]


def test_a_comparison_shows_what_is_gone_and_marks_each_verdict(show, tmp_path):
    old = {"main;a": 200, "main;b": 290, "main;gone": 300}
    new = write_stacks(tmp_path / "new.data", {"main;a": 600, "main;b": 300})
    page = show(new, "--base", write_stacks(tmp_path / "old.data", old))
    marks = [mark.text for mark in page.all("tbody td:nth-child(2) .mark")]
    assert dict(zip((row[0] for row in page.table()), marks[:3])) == {
        "a": "▲",
        "gone": "▼",
        "b": "≈",
    }
    page.click("gone", within="#functions")
    page.click("Show in graph")
    assert page.find("#widths :checked").get_attribute("value") == "old"
    assert page.hover(0.98, 2).endswith("Change −300 ms gone")


@only_chromium
@pytest.mark.parametrize("is_diff", [False, True])
def test_a_phone_shows_methods_figures_and_callers(show, browser, tmp_path, is_diff):
    method = "Example.Compiler.Services.Parsing.Tokenizer.ReadToken(System.IO.TextReader, int)"
    profile = write(tmp_path / "prof.data", app().sample(["main", method], 2000))
    with browser.as_phone():
        page = show(profile, *("--base", profile) * is_diff)
        assert page.script("return document.documentElement.scrollWidth") == 390
        page.script("flame.scrollIntoView()")
        page.tap_frame(0.3, 2)
        assert "2.00 s" in page.text("#tooltip") and page.is_on_screen("#tooltip")
        assert page.is_on_screen("#callers button") and page.text("#callers .name") == "main"
        page.click("Close", within="#details")
        cell = "#functions td[title^=Example] .method"
        page.script("document.querySelector(arguments[0]).scrollIntoView({block: 'center'})", cell)
        assert page.text(cell) == "ReadToken" and page.is_on_screen(cell)
