"""Makes a long recording out of a short one, in prof's format and in each peer's."""

import ctypes
import struct
from collections.abc import Iterator
from pathlib import Path

HEADER = struct.Struct("<8sQQQI")  # up to its own checksum
HEADER_SIZE = HEADER.size + 4
PACKED = 2

_xxhash = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
_xxhash.argtypes, _xxhash.restype = (ctypes.c_char_p, ctypes.c_size_t), ctypes.c_uint64


def prof_copy(recording: bytes, number: int, later: int = 0) -> Iterator[bytes]:
    """The blocks of another process that did the same, `later` microseconds on."""
    at = 0
    while at < len(recording):
        kind, stream, sequence, _, size = HEADER.unpack_from(recording, at)
        payload = recording[at + HEADER_SIZE : at + HEADER_SIZE + size]
        at += HEADER_SIZE + size
        if kind[5] == PACKED:
            first, last = struct.unpack_from("<QQ", payload)
            payload = struct.pack("<QQ", first + later, last + later) + payload[16:]
        header = HEADER.pack(kind, stream ^ number, sequence, _xxhash(payload, size), size)
        yield header + struct.pack("<I", _xxhash(header, HEADER.size) & 0xFFFFFFFF) + payload


def repeat_prof(source: Path, times: int) -> Path:
    recording, target = source.read_bytes(), source.with_suffix(f".{times}")
    with target.open("wb") as file:
        for number in range(times):
            file.writelines(prof_copy(recording, number))
    return target


def repeat_gperftools(source: Path, times: int) -> Path:
    """A header of five words, the records, and a trailer with the process's mappings."""
    recording, target = source.read_bytes(), source.with_suffix(f".{times}")
    start = end = 5 * 8
    while (record := struct.unpack_from("<QQ", recording, end))[0]:
        end += (2 + record[1]) * 8
    target.write_bytes(recording[:start] + recording[start:end] * times + recording[end:])
    return target


def repeat_perf(source: Path, times: int) -> Path:
    """The events are repeated. The optional sections after them are left out."""
    recording, target = source.read_bytes(), source.with_suffix(f".{times}")
    start, size = struct.unpack_from("<QQ", recording, 40)
    header = bytearray(recording[:start])
    struct.pack_into("<Q", header, 48, size * times)
    header[72:104] = bytes(32)
    target.write_bytes(header + recording[start : start + size] * times)
    return target
