"""Works at the end of a chain of thirty different functions, and prints how long that took."""

import time


def work() -> None:
    total = 0
    for step in range(15_000_000):
        total += step * step % 7


space = {"step_0": work}
for number in range(1, 29):
    exec(f"def step_{number}():\n    step_{number - 1}()", space)
start = time.perf_counter()
space["step_28"]()
print(time.perf_counter() - start)
