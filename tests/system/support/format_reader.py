"""Reads whole profiles by doc/format.md alone. It shares no code with prof."""

import ctypes
import struct
from collections import Counter, namedtuple

_xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
_xxh3.argtypes, _xxh3.restype = (ctypes.c_char_p, ctypes.c_size_t), ctypes.c_uint64
_unzstd = ctypes.CDLL("libzstd.so.1").ZSTD_decompress
_unzstd.argtypes, _unzstd.restype = (ctypes.c_char_p, ctypes.c_size_t) * 2, ctypes.c_size_t

HEADER = struct.Struct("<4sBBHQQQII")
SUMMARY = struct.Struct("<QQII")
RAW, PACKED, LOOSE = 1, 2, 3
COUNTED = 0x100
WORD = (1 << 64) - 1

# A field with a $ is a string.
FIELDS = {
    2: "process pid parent_pid uid start_time frequency wall_clock metrics"
    " $name $service $host $runtime is_outside",
    3: "thread id tid $name",
    4: "labels id $pairs",
    5: "module id address size link_address file_size file_modified $build_id $path",
    6: "code id address size line $name $module $file $lines offsets_are_lines",
    9: "note time $text",
    10: "obstacle time kind error",
    11: "gap time ring first_ordinal count",
    12: "names file_size file_modified $build_id $path $strings $symbols $functions $addresses"
    " $chains",
    15: "merged $parts",
    22: "end time",
    33: "run start_time end_time cpu_nanoseconds accounted_nanoseconds",
}

OPTIONAL = ("is_outside", "offsets_are_lines")
DELTA_FIELDS = "time value flags metric count summed detail thread labels ordinal".split()

Block = namedtuple("Block", "type stream sequence records samples version merged")
Sample = namedtuple(
    "Sample",
    "ring ordinal time thread labels metric flags value frames count summed detail",
    defaults=(0, 0, 0),
)


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def __bool__(self):
        return self.at < len(self.data)

    def take(self, size):
        assert self.at + size <= len(self.data)
        self.at += size
        return self.data[self.at - size : self.at]

    def varint(self):
        value = shift = 0
        while (byte := self.take(1)[0]) & 0x80:
            value, shift = value | (byte & 0x7F) << shift, shift + 7
        return value | byte << shift

    def signed(self):
        stored = self.varint()
        return -(stored + 1) // 2 if stored & 1 else stored // 2

    def string(self):
        return self.take(self.varint())


def read_counts(data, flags):
    return [data.varint() for _ in range(3 if flags & COUNTED else 0)]


def read_field(body, field):
    if "$" in field:
        return body.string()
    return 0 if field in OPTIONAL and not body else body.varint()


class Batch:
    """What differences are added to."""

    def __init__(self):
        self.fields, self.path = dict.fromkeys(DELTA_FIELDS, 0), []
        self.code = {"id": 0, "address": 0, "name": b"", "module": b"", "file": b""}

    def read_sample(self, body, ring):
        changed = body.varint()
        for bit, field in enumerate(DELTA_FIELDS):
            if changed >> bit & 1:
                self.fields[field] = self.fields[field] + body.signed() & WORD
        del self.path[len(self.path) - body.varint() :]
        for _ in range(body.varint()):
            high = (self.path[-1] >> 32 if self.path else 1 << 31) + body.signed()
            self.path.append(high << 32 | body.varint())
        sample = Sample(ring=ring, frames=tuple(reversed(self.path)), **self.fields)
        self.fields["ordinal"] += 1
        return sample

    def read_edit(self, body, field):
        before, head = self.code[field], body.varint()
        if not head:
            return before
        tail = body.varint()
        return before[: head - 1] + body.string() + before[len(before) - tail :]

    def read_code(self, body):
        code = {"type": "code"}
        code |= {field: self.code[field] + body.signed() & WORD for field in ("id", "address")}
        code |= {field: body.varint() for field in ("size", "line")}
        code |= {field: self.read_edit(body, field) for field in ("name", "module", "file")}
        code |= {f.strip("$"): read_field(body, f) for f in ("$lines", "offsets_are_lines")}
        self.code = code
        return code


def read_records(data, ring=0):
    records, samples, batch = [], [], Batch()
    while data:
        kind, size = struct.unpack("<HH", data.take(4))
        body = Bytes(data.take(size - 4))
        if kind == 7:
            *fields, depth = (body.varint() for _ in range(8))
            frames = struct.unpack(f"<{depth}Q", body.take(8 * depth))
            samples.append(Sample(ring, *fields, frames, *read_counts(body, fields[5])))
        elif kind == 13:
            samples.append(batch.read_sample(body, ring))
        elif kind == 14:
            records.append(batch.read_code(body))
        elif kind == 8:
            time, counters = body.varint(), [body.varint() for _ in range(body.varint())]
            records.append({"type": "tally", "time": time, "counters": counters})
        elif kind in FIELDS:
            name, *fields = FIELDS[kind].split()
            records.append({"type": name} | {f.strip("$"): read_field(body, f) for f in fields})
            batch = Batch() if name == "process" else batch
    return records, samples


def read_stacks(frame_steps, shapes, callees):
    frames, stacks, path, last_callee = [], [], [], Counter()
    while frame_steps:
        frames.append((frames[-1] if frames else 0) + frame_steps.varint())
    while shapes:
        del path[len(path) - shapes.varint() :]
        for _ in range(shapes.varint()):
            caller = path[-1] if path else None
            last_callee[caller] += callees.signed()
            path.append(last_callee[caller])
        stacks.append(tuple(frames[number] for number in reversed(path)))
    return stacks


def read_packed(payload):
    time, last_time, count, size = SUMMARY.unpack_from(payload)
    unpacked, frame = ctypes.create_string_buffer(size), payload[SUMMARY.size :]
    assert _unzstd(unpacked, size, frame, len(frame)) == size
    data = Bytes(unpacked.raw)
    records, kind_table, *tables = (Bytes(data.string()) for _ in range(5))
    kind_numbers, ordinals, values, times, stack_numbers = (Bytes(data.string()) for _ in range(5))
    counts = Bytes(data.string() if data else b"")

    kinds, stacks = [], read_stacks(*tables)
    while kind_table:
        kinds.append([kind_table.varint() for _ in range(5)])
    samples, ordinal, last_value = [], -1, Counter()
    for _ in range(count):
        kind = kind_numbers.varint()
        ring, thread, labels, metric, flags = kinds[kind]
        ordinal = ordinal + 1 + ordinals.signed() & WORD
        value = last_value[kind] = last_value[kind] + values.signed() & WORD
        time = time + (value // 1000 if metric == 0 else 0) + times.signed() & WORD
        assert time <= last_time
        stack = stacks[stack_numbers.varint()]
        fields = (ring, ordinal, time, thread, labels, metric, flags, value, stack)
        samples.append(Sample(*fields, *read_counts(counts, flags)))
    return read_records(records)[0], samples


def segments(store):
    return sorted(store.glob("*-*-*.prof"), key=lambda path: int(path.name.split("-")[0]))


def read_blocks(path):
    """Of a file or a store. Any damage fails an assertion."""
    if path.is_dir():
        return [block for segment in segments(path) for block in read_blocks(segment)]
    data, blocks = Bytes(path.read_bytes()), []
    while data:
        header = data.take(HEADER.size)
        magic, version, kind, ring, stream, sequence, checksum, length, own = HEADER.unpack(header)
        payload = data.take(length)
        assert magic == b"\xb7PRF" and kind in (RAW, PACKED, LOOSE)
        assert version == 1 or (version, kind) == (2, RAW)
        assert own == _xxh3(header, 36) & 0xFFFFFFFF and checksum == _xxh3(payload, length)
        contents = read_packed(payload) if kind == PACKED else read_records(Bytes(payload), ring)
        blocks.append(Block(kind, stream, sequence, *contents, version, ring * (kind == PACKED)))
    return blocks


def distinct_samples(blocks):
    """Each sample once, by its stream, ring and ordinal."""
    return {(b.stream, s.ring, s.ordinal): s for b in blocks for s in b.samples}


def records_of(blocks, kind):
    return [record for block in blocks for record in block.records if record["type"] == kind]


def is_self_contained(block):
    def defined(*kinds):
        return {0} | {record["id"] for record in block.records if record["type"] in kinds}

    code = {frame >> 32 & 0x7FFFFFFF for s in block.samples for frame in s.frames if frame >> 63}
    return (
        (records_of([block], "process") or not block.samples)
        and code <= defined("module", "code")
        and {sample.thread for sample in block.samples} <= defined("thread")
        and {sample.labels for sample in block.samples} <= defined("labels")
    )


def recorded_names(blocks):
    """By a binary's path and an address: each frame's symbol, file and line, innermost first."""
    binaries = {}
    for record in (each for block in blocks for each in block.records if each["type"] == "names"):
        strings = ["", *record["strings"].decode().split("\0")]
        symbols = record["symbols"].decode().split("\0")
        steps, chains, address = Bytes(record["addresses"]), Bytes(record["chains"]), 0
        while steps:
            address += steps.varint()
            chains.varint()  # flags
            depth = chains.varint()
            binaries.setdefault(record["path"], {})[address] = [
                (symbols[chains.varint()], strings[chains.varint()], chains.varint())
                for _ in range(depth)
            ]
    return binaries
