"""Makes up a store as profd would fill it: six services, 207 threads, and one spike.

Each process repeats some prepared seconds in a random order, so a larger store has more samples
over the same stacks. The functions are symbols of an ELF file that is built for each service.
"""

import ctypes
import functools
import importlib
import random
import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from framework import SOURCE, measure

sys.path.append(str(SOURCE / "tests" / "system" / "support"))
synthetic = importlib.import_module("synthetic")

DEFAULT_SIZE = 1 << 30
START = 1_714_593_600  # 2024-05-01T20:00:00Z
SEGMENT_SECONDS = 300
FREQUENCY = 99
PREPARED_SECONDS = 60
FUNCTION_COUNT, FUNCTION_SIZE = 4000, 64
SPIKE_SERVICE, SPIKE_FUNCTION = "search", "search_rebuild_index"
# The name, processes, threads in each, and the CPUs that each keeps busy. "cache" mostly waits.
SERVICES = [
    ("api", 4, 32, 3.0),
    ("worker", 2, 16, 4.0),
    ("database", 1, 24, 5.0),
    ("search", 1, 12, 1.0),
    ("queue", 1, 6, 0.5),
    ("cache", 1, 5, 0.1),
]

_zstd = ctypes.CDLL("libzstd.so.1").ZSTD_compress
_zstd.argtypes = (ctypes.c_char_p, ctypes.c_size_t) * 2 + (ctypes.c_int,)
_zstd.restype = ctypes.c_size_t
_compressed = ctypes.create_string_buffer(1 << 20)

Stack = tuple[int, ...]  # offsets in the module, root first


@dataclass(frozen=True)
class Store:
    """Times are in seconds since 1970."""

    path: Path
    samples: int
    spike_start: int
    spike_end: int


@functools.cache
def varint(number: int) -> bytes:
    return bytes(synthetic.encode(number))


def signed(number: int) -> bytes:
    return varint(2 * number if number >= 0 else -2 * number - 1)


class Program:
    """Each function has six callees, of which the first are by far the most called."""

    def __init__(self, folder: Path, name: str, chance: random.Random):
        self.chance, self.path = chance, folder / f"{name}.so"
        names = ["main", SPIKE_FUNCTION, *(f"{name}_step_{n}" for n in range(2, FUNCTION_COUNT))]
        lines = (f".type {n},@function\n{n}: .skip 64\n.size {n},64\n" for n in names)
        source = folder / f"{name}.s"
        source.write_text(".text\n" + "".join(lines))
        self.build_id = chance.randbytes(20)
        link = ("-shared", "-nostdlib", f"-Wl,-Ttext=0x10000,--build-id=0x{self.build_id.hex()}")
        measure("gcc", *link, source, "-o", self.path)
        self.callees = [chance.sample(range(2, FUNCTION_COUNT), 6) for _ in names]

    def stack(self, *outer: int) -> Stack:
        frames, function = [index * FUNCTION_SIZE for index in outer[:-1]], outer[-1]
        for _ in range(self.chance.randrange(8, 30)):
            site = int(6 * self.chance.random() ** 14)
            frames.append(function * FUNCTION_SIZE + site)
            function = self.callees[function][site]
        return (*frames, function * FUNCTION_SIZE + 8 * self.chance.randrange(8))


def stack_columns(stacks: list[Stack]) -> list[bytes]:
    """The columns of frames, shapes and callees, as doc/format.md lays them out."""
    offsets = sorted({offset for stack in stacks for offset in stack})
    number = {offset: index for index, offset in enumerate(offsets)}
    steps = [b - a for a, b in zip([-(1 << 63 | 1 << 32), *offsets], offsets)]
    shapes, callees = [], []
    remembered: dict[int, int] = {}
    path: Stack = ()
    for stack in stacks:
        shared = next((i for i, (a, b) in enumerate(zip(path, stack)) if a != b), len(path))
        shapes += [len(path) - shared, len(stack) - shared]
        for depth in range(shared, len(stack)):
            caller = stack[depth - 1] if depth else -1
            callees.append(signed(number[stack[depth]] - remembered.get(caller, 0)))
            remembered[caller] = number[stack[depth]]
        path = stack
    return [b"".join(map(varint, steps)), b"".join(map(varint, shapes)), b"".join(callees)]


class Process:
    def __init__(self, program: Program, name: str, pid: int, threads: int, cpus: float):
        self.program, self.pid, self.threads = program, pid, threads
        self.wall_clock = name == "cache"
        self.ordinal = self.sequence = 0
        identity = (pid, 1, 1000, START * 10**6, FREQUENCY, self.wall_clock, 1)
        module = (1, 1 << 32, FUNCTION_COUNT * FUNCTION_SIZE, 0x10000, 0, 0, program.build_id)
        self.records = b"".join(
            [
                synthetic.record(2, *identity, f"{name}d", name, "host", ""),
                synthetic.record(5, *module, str(program.path)),
                *(synthetic.record(3, n + 1, pid + n, f"{name}-{n}") for n in range(threads)),
            ]
        )
        self.usual = [self.prepare(cpus) for _ in range(PREPARED_SECONDS)]
        self.spiking = [self.prepare(cpus, 8) for _ in range(5 * (name == SPIKE_SERVICE))]

    def prepare(self, cpus: float, spike_cpus: float = 0) -> tuple[int, bytes, bytes]:
        """One second: its number of samples, and the columns before the ordinals and after."""
        program, chance = self.program, self.program.chance
        stacks = [program.stack(0) for _ in range(int(cpus * FREQUENCY * chance.uniform(0.7, 1.3)))]
        stacks += [program.stack(0, 1) for _ in range(int(spike_cpus * FREQUENCY))]
        samples = [(int(self.threads * chance.random() ** 2), stack) for stack in stacks]
        values = [10**9 // FREQUENCY + chance.randrange(-9000, 9000) for _ in samples]
        if self.wall_clock:
            samples += [(self.threads + n, (0, 2 * FUNCTION_SIZE)) for n in range(self.threads)]
            values += [980_000_000] * self.threads

        distinct = sorted({stack for _, stack in samples})
        number = {stack: index for index, stack in enumerate(distinct)}
        flags = [synthetic.PERF_CLOCK, synthetic.OFF_CPU][: 1 + self.wall_clock]
        kinds = [(0, n + 1, 0, 0, flag) for flag in flags for n in range(self.threads)]
        last: dict[int, int] = {}
        changes = []
        for (kind, _), value in zip(samples, values):
            changes.append(signed(value - last.get(kind, 0)))
            last[kind] = value
        gap = 999_000 // len(samples)
        before = [
            self.records,
            b"".join(varint(field) for kind in kinds for field in kind),
            *stack_columns(distinct),
            b"".join(varint(kind) for kind, _ in samples),
        ]
        after = [
            b"".join(changes),
            b"".join(signed(gap * (i > 0) - value // 1000) for i, value in enumerate(values)),
            b"".join(varint(number[stack]) for _, stack in samples),
        ]
        encode = synthetic.encode
        return len(samples), b"".join(map(encode, before)), b"".join(map(encode, after))

    def block(self, second: int, in_spike: bool) -> bytes:
        choices = self.spiking if in_spike and self.spiking else self.usual
        count, before, after = self.program.chance.choice(choices)
        ordinals = synthetic.encode(2 * self.ordinal) + bytes(count - 1)
        columns = before + synthetic.encode(ordinals) + after
        size = _zstd(_compressed, len(_compressed), columns, len(columns), 1)
        packed = ctypes.string_at(_compressed, size)
        first = second * 10**6
        last = first + 999_000 // count * (count - 1)
        payload = struct.pack("<QQII", first, last, count, len(columns)) + packed
        self.ordinal, self.sequence = self.ordinal + count, self.sequence + 1
        return bytes(synthetic.block(payload, self.pid, kind=2, sequence=self.sequence - 1))


def make_processes(folder: Path) -> Iterator[Process]:
    chance = random.Random(1)
    for index, (name, count, threads, cpus) in enumerate(SERVICES):
        program = Program(folder, name, chance)
        for copy in range(count):
            yield Process(program, name, 1000 * (index + 1) + 100 * copy, threads, cpus)


@functools.cache
def full_store(folder: Path, size: int = DEFAULT_SIZE) -> Store:
    """About `size` bytes, in whole segments. The spike fills the first to begin past two thirds."""
    path = folder / f"store-{size}"
    (path / "programs").mkdir(parents=True)
    processes = list(make_processes(path / "programs"))
    written = number = spike = 0
    while written < size:
        start = START + number * SEGMENT_SECONDS
        spike = spike or (start if written > size * 2 // 3 else 0)
        number += 1
        with (path / f"{number:010}-{start}-{start + SEGMENT_SECONDS}.prof").open("wb") as file:
            for second in range(start, start + SEGMENT_SECONDS):
                for process in processes:
                    written += file.write(process.block(second, spike == start))
    samples = sum(process.ordinal for process in processes)
    return Store(path, samples, spike, spike + SEGMENT_SECONDS)
