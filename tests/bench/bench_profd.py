"""profd: its speed, its memory, the size of what it stores, and the cost of asking a store."""

import contextlib
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from framework import LIBPROF, PROF, PROFD, SOURCE, WATCHDOG_SECONDS, Figure, Series
from framework import benchmark, compile_program, environment, interleave, measure, report

sys.path.append(str(SOURCE / "tests" / "system" / "support"))
from synthetic import START, Process, block  # type: ignore # noqa: E402

HEADER_SIZE, RAW, HELLO = 40, 1, 16

# Deep and varied stacks: Python parses, prints and compiles its own library.
VARIED = """
import ast, pathlib, time
for path in sorted(pathlib.Path(ast.__file__).parent.glob("*.py")) * 100:
    compile(ast.unparse(ast.parse(path.read_bytes())), path.name, "exec")
    if time.process_time() > 4:
        break
"""
# The few, shallow stacks of a hot loop.
STEADY = "import time\nwhile time.process_time() < 4: sum(i * i for i in range(100000))"
WORKLOADS = {"python3 compiling": VARIED, "python3 in a loop": STEADY}


class Profd:
    """Runs for the length of a `with`, on a new store."""

    def __init__(self, folder: Path, name: str):
        self.socket, self.store = folder / f"{name}.socket", folder / f"{name}.store"

    def __enter__(self) -> "Profd":
        command = [PROFD, "--socket", self.socket, "--store", self.store]
        self.process = subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE)
        assert self.process.stderr and b"listening" in self.process.stderr.readline()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.communicate(timeout=WATCHDOG_SECONDS)

    def variables(self, frequency: int) -> dict[str, object]:
        return {"LD_PRELOAD": LIBPROF, "PROF_SOCKET": self.socket, "PROF_FREQUENCY": frequency}

    def status(self) -> Any:
        return json.loads(measure(PROF, "status", "--json", "--socket", self.socket).output)

    def wait_for_clients(self, count: int) -> Any:
        deadline = time.monotonic() + WATCHDOG_SECONDS
        while len((status := self.status())["clients"]) != count:
            assert time.monotonic() < deadline, f"profd never had {count} clients"
            time.sleep(0.1)
        return status

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e9

    def kernel_figure(self, name: str) -> int:
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(name))


def messages_of(profile: Path) -> list[bytes]:
    """The raw blocks that libprof wrote to a file, after a hello made from the first of them."""
    data, blocks = profile.read_bytes(), []
    while data:
        size = HEADER_SIZE + struct.unpack_from("<I", data, 32)[0]
        blocks += [data[:size]] if data[5] == RAW else []
        data = data[size:]
    (stream,) = struct.unpack_from("<Q", blocks[0], 8)
    (process_size,) = struct.unpack_from("<H", blocks[0], HEADER_SIZE + 2)
    return [block(bytes(8) + blocks[0][HEADER_SIZE:][:process_size], stream, HELLO), *blocks]


def replay(profd: Profd, messages: list[bytes]) -> float:
    """Gives millions of samples for each second of profd's CPU time."""
    samples, seconds = profd.status()["samples"], profd.cpu_seconds()
    for _ in range(50):
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
            connection.connect(str(profd.socket))
            for message in messages:
                connection.send(message)
            # The next connection of the same stream would end this one.
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1)
    stored: int = profd.wait_for_clients(0)["samples"] - samples
    return stored / (profd.cpu_seconds() - seconds) / 1e6


@benchmark
def profd_rate(folder: Path) -> Iterator[Figure]:
    "Real blocks of 999 Hz, replayed through the socket into a store."
    for number, (name, script) in enumerate(WORKLOADS.items()):
        raw = folder / f"rate{number}.raw"
        measure(sys.executable, "-c", script, env={"LD_PRELOAD": LIBPROF, "PROF_OUTPUT": raw})
        with Profd(folder, f"rate{number}") as profd:
            rates = Series(replay(profd, messages_of(raw)) for _ in range(7))
        yield Figure(name, rates, "million samples a CPU second", at_least=1)


@benchmark
def profd_bytes(folder: Path) -> Iterator[Figure]:
    "Stored bytes, with timestamps, definitions and framing, but not the kept binaries."
    for number, (name, script) in enumerate(WORKLOADS.items()):
        for frequency, target in ((999, 14), (99, None)):
            with Profd(folder, f"bytes{number}-{frequency}") as profd:
                measure(sys.executable, "-c", script, env=profd.variables(frequency))
                status = profd.wait_for_clients(0)
            size = status["written_bytes"] / status["samples"]
            yield Figure(f"{name}, {frequency} Hz", size, "bytes a sample", at_most=target)


@contextlib.contextmanager
def crowd(profd: Profd, count: int, *command: object) -> Iterator[list[subprocess.Popen[bytes]]]:
    """Processes that run until their input ends."""
    words, variables = [str(word) for word in command], environment(profd.variables(999))
    reader, writer = os.pipe()
    children = [subprocess.Popen(words, env=variables, stdin=reader) for _ in range(count)]
    try:
        yield children
    finally:
        os.close(reader)
        os.close(writer)
        for child in children:
            child.wait()


@benchmark
def profd_clients(folder: Path) -> Iterator[Figure]:
    "Live processes, which work for 20 ms at 999 Hz and then wait. They end by SIGKILL."
    program = compile_program(folder, "work_then_wait.c")
    for count, memory_target in ((100, 64), (1000, None)):
        with Profd(folder, f"clients{count}") as profd, crowd(profd, count, program) as children:
            profd.wait_for_clients(count)
            # Until all the work is done, and profd has synced it.
            while profd.status()["samples_per_second"]:
                time.sleep(1)
            time.sleep(8)
            wake_ups = profd.kernel_figure("voluntary_ctxt_switches")
            time.sleep(3)
            wake_ups = profd.kernel_figure("voluntary_ctxt_switches") - wake_ups
            memory = profd.kernel_figure("VmHWM") / 1024
            for child in children:
                child.send_signal(signal.SIGKILL)
        summary = report(profd.store)
        yield Figure(f"{count} clients: peak memory", memory, "MiB", at_most=memory_target)
        yield Figure(f"{count} clients: idle wake-ups", wake_ups / 3, "a second", at_most=1)
        yield Figure(f"{count} clients: reported", len(summary["processes"]), at_least=count)
        yield Figure(f"{count} clients: samples lost", summary["lost_samples"], at_most=0)


@benchmark
def profd_churn(folder: Path) -> Iterator[Figure]:
    "Short processes of 20 ms at 999 Hz, eight at a time."
    program = compile_program(folder, "work_then_wait.c")

    def churn(profd: Profd, count: int) -> float:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda _: measure(program, env=profd.variables(999)), range(count)))
        profd.wait_for_clients(0)
        return profd.kernel_figure("VmRSS") / 1024

    with Profd(folder, "churn") as profd:
        memory = churn(profd, 300)
        summary = report(profd.store)
        growth = churn(profd, 1500) - memory
    yield Figure("of 300, reported", len(summary["processes"]), at_least=300)
    error = abs(summary["seconds"] / (300 * 0.02) - 1) * 100
    yield Figure("error of their time, against their own clocks", error, "%", at_most=10)
    yield Figure("growth of profd's memory over 1,500 more", growth, "MiB", at_most=1)


@benchmark
def profd_query(folder: Path) -> Iterator[Figure]:
    "A report on five minutes of a store of ten hours, against the same of one hour."

    def fill(profd: Profd, segments: int) -> None:
        profd.store.mkdir()
        for number in range(segments):
            start = START + number * 300 * 10**6
            process = Process(start=start).sample("main;work", 2000)
            name = f"{number + 1:010}-{start // 10**6 - 3}-{start // 10**6 + 302}.prof"
            (profd.store / name).write_bytes(bytes(process))

    def ask(profd: Profd) -> float:
        window = ("--since", "2024-05-01T12:30:00Z", "--until", "2024-05-01T12:35:00Z")
        cost = measure(PROF, "report", "--json", *window, profd.store)
        assert json.loads(cost.output)["samples"] == 2000
        return cost.cpu

    small, large = Profd(folder, "hour"), Profd(folder, "ten-hours")
    fill(small, 12)
    fill(large, 120)
    runs = interleave(11, small=lambda: ask(small), large=lambda: ask(large))
    yield Figure("CPU time on the larger store", runs["large"] / runs["small"], "x", at_most=1.25)
