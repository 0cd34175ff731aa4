"""Writes made-up profiles, so that a test knows every figure. It shares no code with prof."""

import ctypes
import itertools
import struct

START = 1_714_564_800_000_000  # 2024-05-01T12:00:00Z, in microseconds
MILLISECOND = 1_000_000  # in the nanoseconds that a sample weighs
TIME, ALLOC, JIT, GC = range(4)
TOO_DEEP, NO_RULE, PERF_CLOCK, IN_KERNEL, OFF_CPU = 1, 2, 0x08, 0x10, 0x20

_xxhash = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
_xxhash.argtypes, _xxhash.restype = (ctypes.c_char_p, ctypes.c_size_t), ctypes.c_uint64
_streams = itertools.count(1)


def encode(field):
    if isinstance(field, int):
        return bytes([field]) if field < 0x80 else bytes([field & 0x7F | 0x80]) + encode(field >> 7)
    data = field.encode(errors="surrogateescape") if isinstance(field, str) else field
    return encode(len(data)) + data


def record(kind, *fields, tail=b""):
    body = b"".join(map(encode, fields)) + tail
    body += bytes(-len(body) % 4)
    return struct.pack("<HH", kind, len(body) + 4) + body


def block(payload, stream=1, kind=1, version=1, sequence=0):
    checksum = _xxhash(payload, len(payload))
    header = struct.pack(
        "<4sBBHQQQI", b"\xb7PRF", version, kind, 0, stream, sequence, checksum, len(payload)
    )
    return header + struct.pack("<I", _xxhash(header, len(header)) & 0xFFFFFFFF) + payload


class Process:
    """Each call adds blocks that stand by themselves. bytes() of it is a profile."""

    def __init__(self, name="app", pid=7, service="", wall=False, metrics=(TIME,), start=START):
        self.stream, self.pid, self.time = next(_streams), pid, start
        self.ordinal, self.ids, self.blocks = 0, {}, []
        mask = sum(1 << metric for metric in metrics)
        self.identity = record(2, pid, 1, 1000, start, 1000, wall, mask, name, service, "host", "")
        self.add()

    def __bytes__(self):
        return b"".join(self.blocks)

    def add(self, *records):
        self.blocks.append(block(self.identity + b"".join(records), self.stream))
        return self

    def id_of(self, *key):
        return self.ids.setdefault(key, len(self.ids) + 1)

    def frame(self, frame, definitions):
        """A name, a tuple of a name with its module, file and line, or a bare address."""
        if isinstance(frame, int):
            return frame
        name, module, file, line = frame if isinstance(frame, tuple) else (frame, "app", "", 0)
        code = self.id_of(name, module, file, line)
        definitions.append(record(6, code, code << 12, 16, line, name, module, file, b""))
        return 1 << 63 | code << 32

    def sample(
        self,
        stack,
        count=1,
        value=MILLISECOND,
        thread=("main", 7),
        labels=None,
        metric=TIME,
        flags=PERF_CLOCK,
        gap=1000,
    ):
        """`stack` is a list of frames or names joined by ";", root first; `gap` is in µs."""
        thread_id, labels_id = self.id_of(thread), self.id_of(str(labels)) if labels else 0
        definitions = [record(3, thread_id, thread[1], thread[0])]
        if labels:
            pairs = b"".join(encode(key) + encode(text) for key, text in labels.items())
            definitions.append(record(4, labels_id, pairs))
        names = stack.split(";") if isinstance(stack, str) else stack
        frames = [self.frame(name, definitions) for name in reversed(names)]
        tail = struct.pack(f"<{len(frames)}Q", *frames)
        for first in range(0, count, 500):
            samples = []
            for _ in range(min(500, count - first)):
                fields = (self.ordinal, self.time, thread_id, labels_id, metric, flags, value)
                samples.append(record(7, *fields, len(frames), tail=tail))
                self.ordinal, self.time = self.ordinal + 1, self.time + gap
            self.add(*definitions, *samples)
        return self

    def tally(self, ring_full=0, no_ring=0, uncovered=0, without_perf=0, without_clock=0):
        counters = (ring_full, no_ring, uncovered, without_perf, without_clock)
        return self.add(record(8, self.time, len(counters), *counters))

    def balance(self, cpu, charged, startup=0, blocked=0):
        """A tally with the process's CPU clock. The arguments are in milliseconds."""
        counters = [MILLISECOND * each for each in (0, 0, blocked, 0, 0, cpu, charged, startup)]
        return self.add(record(8, self.time, len(counters), *counters))

    def obstacle(self, kind, error=0):
        return self.add(record(10, self.time, kind, error))

    def unstored(self, count):
        """What profd writes in place of the next samples, if it cannot store them."""
        self.ordinal += count
        return self.add(record(11, self.time, 0, self.ordinal - count, count))

    def note(self, text):
        return self.add(record(9, self.time, text))


def run_record(cpu=0, accounted=0, ended=True, start=START):
    """What prof record writes of its run. The times are in milliseconds."""
    end = start + 10**7 if ended else 0
    return block(record(33, start, end, cpu * MILLISECOND, accounted * MILLISECOND), 0, kind=3)


def write(path, *processes):
    path.write_bytes(b"".join(map(bytes, processes)))
    return path


def write_stacks(path, stacks, **options):
    """A profile of one process, from each stack's number of samples."""
    process = Process(**options)
    for stack, count in stacks.items():
        process.sample(stack, count)
    return write(path, process)
