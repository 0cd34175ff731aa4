"""How quickly the HTML page answers, with the browser and the made-up profiles of the tests."""

import importlib
import os
import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from framework import PROF, SOURCE, Figure, benchmark, interleave, measure, peak_mebibytes
from full_store import DEFAULT_SIZE, full_store

STACK_COUNT = 100_000
FUNCTION_COUNT = 20_000
# The delays, in milliseconds, that people take for motion, for an instant answer, and for a pause.
FRAME, INSTANT, PAUSE = 17, 100, 1000


def from_tests(module: str) -> Any:
    sys.path.append(str(SOURCE / "tests" / "system" / "support"))
    return importlib.import_module(module)


def write_large_profile(path: Path) -> None:
    """Distinct walks of 20 to 50 calls through a program whose functions have 8 callees each."""
    chance, process = random.Random(1), from_tests("synthetic").Process()
    frames = []
    for number in range(FUNCTION_COUNT):
        definitions: list[bytes] = []
        frames.append(process.frame(f"app::Part{number}::step(Item const&)", definitions))
        process.add(*definitions)
    callees = {frame: chance.sample(frames, 8) for frame in frames}
    stacks: set[tuple[int, ...]] = set()
    while len(stacks) < STACK_COUNT:
        stack = frames[:1]
        for _ in range(chance.randrange(20, 50)):
            stack.append(callees[stack[-1]][int(8 * chance.random() ** 6)])
        stacks.add(tuple(stack))
    for number, calls in enumerate(stacks):
        process.sample(calls, thread=("worker", 100 + number % 16))
    path.write_bytes(bytes(process))


@benchmark
def page(folder: Path) -> Iterator[Figure]:
    "CPU time of the page's main thread in Chromium, for 100,000 distinct stacks."
    profile, html = folder / "stacks.data", folder / "stacks.html"
    write_large_profile(profile)
    yield Figure("writing the page", measure(PROF, "export", "-o", html, profile).cpu, "s")
    yield Figure("its size", html.stat().st_size / 2**20, "MiB")

    with from_tests("browser").chromium() as tab:

        def busy() -> float:
            tab.settle()
            metrics = tab.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
            return 1000 * float(next(m["value"] for m in metrics if m["name"] == "TaskDuration"))

        def cost(action: Callable[[], object], undo: Callable[[], object]) -> float:
            before = busy()
            action()
            spent = busy() - before
            undo()
            return spent

        def keys(text: str) -> Callable[[], object]:
            return lambda: tab.press(text)

        def point_at(depth: int) -> Callable[[], object]:
            return lambda: tab.at_frame(0.1, depth).perform()

        tab.driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        tab.open(html)
        yield Figure("opening it", busy(), "ms", at_most=PAUSE)
        escape, backspace = "\ue00c", "\ue003"
        for what, limit, prepare, action, undo in [
            ("pointing at a frame", FRAME, "", point_at(3), point_at(1)),
            ("zooming", INSTANT, "", lambda: tab.click_frame(0.1, 3), keys(escape)),
            ("inverting", INSTANT, "", keys("i"), keys("i")),
            (
                "selecting a range",
                INSTANT,
                "",
                lambda: tab.drag_range(0.2, 0.7),
                tab.find(".clear").click,
            ),
            ("a letter of a search", INSTANT, "/", keys("7"), keys(backspace)),
        ]:
            tab.press(prepare)
            runs = interleave(7, ours=lambda: cost(action, undo))
            yield Figure(what, runs["ours"], "ms", at_most=limit)


@benchmark
def page_of_store(folder: Path) -> Iterator[Figure]:
    "The page of a full store of 1 GiB, and of a tenth of its samples over the same stacks."
    html, peaks = folder / "store.html", []
    for name, size in ("a tenth", DEFAULT_SIZE // 10), ("full", DEFAULT_SIZE):
        store = full_store(folder, size)
        before = os.times()
        peaks.append(peak_mebibytes(folder, PROF, "export", "-o", html, store.path))
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        yield Figure(f"{name}: samples", store.samples / 1e6, "million")
        yield Figure(f"{name}: writing the page", cpu, "s")
        yield Figure(f"{name}: memory", peaks[-1], "MiB", at_most=256)
        yield Figure(f"{name}: its size", html.stat().st_size / 2**20, "MiB", at_most=20)
    # The peak varies a little with where in a round of thinning the input ends.
    yield Figure("memory for ten times the samples", peaks[1] / peaks[0], "x", at_most=1.1)
