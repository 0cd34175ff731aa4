"""Plays one scene, and prints what the program itself measured as JSON."""

import asyncio
import json
import multiprocessing
import sys
import threading
import time
import traceback

truth = {}


def spin(name, seconds):
    start = time.thread_time()
    while time.thread_time() - start < seconds:
        total = 0
        for step in range(20000):
            total += step * step
    truth[name] = truth.get(name, 0) + time.thread_time() - start


def sixty():
    spin("sixty", 0.06)


def thirty():
    spin("thirty", 0.03)


def ten():
    spin("ten", 0.01)


def split():
    for _ in range(10):
        sixty(), thirty(), ten()


def callback(value):
    return -value


def sorter():
    start = time.thread_time()
    while time.thread_time() - start < 0.6:
        sorted(range(20000), key=callback)


def stand(name, wait):
    """Stays on one line, whose traceback is the truth."""
    frames = [(frame.f_code, line) for frame, line in traceback.walk_stack(sys._getframe(1))]
    truth[name] = [
        (getattr(code, "co_qualname", code.co_name), code.co_filename, line)
        for code, line in frames
    ]
    time.sleep(0.3) if wait else spin("", 0.05)


class Größe:
    def __init__(self, wait):
        self.計る(
            wait,
        )

    def 計る(self, wait):
        stand("method", wait)


def produce(wait):
    yield 1
    yield stand("generator", wait)


def relay(wait):
    yield from produce(wait)


async def inner(wait):
    await asyncio.sleep(0)
    stand("coroutine", wait)


async def outer(wait):
    await asyncio.gather(inner(wait))


def recurse(depth, wait):
    if depth:
        return recurse(depth - 1, wait)
    try:
        raise ValueError
    except ValueError:
        stand("recursion", wait)


def in_thread(wait):
    stand("thread", wait)


def points(wait=False):
    Größe(wait)
    list(relay(wait))
    asyncio.run(outer(wait))
    recurse(200, wait)
    thread = threading.Thread(target=in_thread, args=(wait,))
    thread.start()
    thread.join()


def waits():
    points(wait=True)


def in_child(results):
    spin("in_child", 0.3)
    results.put(truth["in_child"])


def children():
    for method in "fork", "spawn":
        context = multiprocessing.get_context(method)
        results = context.SimpleQueue()
        child = context.Process(target=in_child, args=(results,))
        child.start()
        child.join()
        truth["children"] = truth.get("children", 0) + results.get()


def reuse():
    """Each function is freed before the next is made, which then gets its addresses."""
    for number in range(20):
        space = {"spin": spin}
        exec(f"def made_{number:02}(): spin('made_{number:02}', 0.02)\nmade_{number:02}()", space)
        space.clear()


def churn():
    """Changes the interpreter's state as fast as it can, for samples to land in the middle."""

    def deep(depth):
        return deep(depth - 1) + 1 if depth else sum(step for step in range(3))

    def work():
        for _ in range(20):
            deep(400)
            eval(compile("[(lambda: n)() for n in range(9)]", "<made>", "eval"))

    while time.process_time() < float(sys.argv[2]):
        threads = [threading.Thread(target=work) for _ in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    print(json.dumps(truth))
