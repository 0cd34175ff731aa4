"""A profd to test, and a client that speaks its protocol by hand."""

import contextlib
import fcntl
import itertools
import json
import os
import random
import signal
import socket
import struct
import time

import format_reader
from harness import LIBPROF, PROF, PROFD, WATCHDOG_SECONDS, run, started, wait_until
from synthetic import MILLISECOND, block, record

RAW, LOOSE, HELLO, BINARIES, GOODBYE, CONTROL, PERF_MAP = 1, 3, 16, 17, 19, 20, 21
SEALS = fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW
HEADER_SIZE, CONTROL_SIZE, STORED, REQUESTS = 4096, 128, 64, 2048
_streams = itertools.count(1)


def now():
    return time.time_ns() // 1000


class Profd:
    def __init__(self, folder, process=None):
        self.folder, self.process = folder, process
        self.socket, self.store = folder / "socket", folder / "store"

    def environment(self, frequency=999, **more):
        ours = {"LD_PRELOAD": LIBPROF, "PROF_SOCKET": self.socket, "PROF_FREQUENCY": frequency}
        return ours | more

    def listens(self):
        assert self.process.poll() is None, self.log()
        return run(PROF, "status", "--socket", self.socket, status=None).returncode == 0

    def status(self):
        return json.loads(run(PROF, "status", "--json", "--socket", self.socket).stdout)

    def log(self):
        return (self.folder / "log").read_text()

    def stop(self):
        """Gives the blocks in the store."""
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)
        assert self.process.wait(WATCHDOG_SECONDS) == 0, self.log()
        return format_reader.read_blocks(self.store)

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def kernel_figure(self, name):
        with open(f"/proc/{self.process.pid}/status") as lines:
            return next(int(line.split()[1]) for line in lines if line.startswith(name))


@contextlib.contextmanager
def profd(folder, *flags, wrapper=(), program=PROFD, **options):
    daemon = Profd(folder)
    command = (*wrapper, program, "--socket", daemon.socket, "--store", daemon.store, *flags)
    with open(folder / "log", "a") as log, started(*command, stderr=log, **options) as process:
        daemon.process = process
        wait_until(daemon.listens)
        yield daemon


@contextlib.contextmanager
def as_user(uid, gid=None):
    """For sockets that connect meanwhile, and files that are opened."""
    groups = os.getgroups()
    os.setgroups([])
    os.setegid(uid if gid is None else gid)
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)
        os.setgroups(groups)


def connect(daemon):
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    try:
        connection.connect(str(daemon.socket))
    except OSError:
        connection.close()
        raise
    connection.settimeout(WATCHDOG_SECONDS)
    return connection


def was_closed(connection):
    with contextlib.suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


class Client:
    """Has one ring. `samples` lists the ordinal, time and frames of each one that it made."""

    def __init__(
        self, name="fake", pid=None, uid=0, stream=None, slot_size=1 << 16, slots=1, start=None
    ):
        self.stream, self.samples, self.head = stream or next(_streams), [], 0
        self.geometry, self.ring_size = (slot_size, slots), slot_size - CONTROL_SIZE
        identity = (pid or os.getpid(), 1, uid, start or now(), 99, 0, 1)
        self.process = record(2, *identity, name, name, "host", "")
        self.memfd = os.memfd_create("ring", os.MFD_ALLOW_SEALING)
        os.ftruncate(self.memfd, HEADER_SIZE + slot_size * slots)
        self.connection = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.memfd)
        if self.connection:
            self.connection.close()

    def hello(self, daemon, seals=SEALS, connection=None, cpu_clock_origin=None):
        fcntl.fcntl(self.memfd, fcntl.F_ADD_SEALS, seals)
        self.connection = connection or connect(daemon)
        origin = b"" if cpu_clock_origin is None else struct.pack("<Q", cpu_clock_origin)
        self.send(HELLO, struct.pack("<II", *self.geometry) + self.process + origin, [self.memfd])
        return self

    def send(self, kind, payload, descriptors=(), sequence=0):
        message = block(payload, self.stream, kind, sequence=sequence)
        socket.send_fds(self.connection, [message], descriptors)

    def sample(self, at=None, frames=(1 << 63 | 1 << 32,)):
        self.samples.append((len(self.samples), at or now(), tuple(frames)))
        tail = struct.pack(f"<{len(frames)}Q", *frames)
        return record(7, *self.samples[-1][:2], 1, 0, 0, 0, MILLISECOND, len(frames), tail=tail)

    def batch(self, count=0, *records):
        definitions = record(3, 1, 1, "main") + record(6, 1, 4096, 16, 0, "work", "", "", b"")
        samples = [self.sample() for _ in range(count)]
        return b"".join([self.process, definitions, *samples, *records])

    def send_batch(self, batch):
        self.send(RAW, batch, sequence=self.head)
        self.head += len(batch)

    def write_ring(self, records):
        """Appends without sending, and does not wrap."""
        os.pwrite(self.memfd, records, HEADER_SIZE + CONTROL_SIZE + self.head % self.ring_size)
        self.head += len(records)
        self.set_word(0, self.head)
        os.pwrite(self.memfd, struct.pack("<Q", 1), 0)

    def set_word(self, offset, value):
        os.pwrite(self.memfd, struct.pack("<Q", value), HEADER_SIZE + offset)

    def take_requests(self):
        os.pwrite(self.memfd, struct.pack("<I", 99), REQUESTS)
        return self

    def requests(self):
        """Its frequency, whether it is paused, and the round of binaries."""
        return struct.unpack("<III", os.pread(self.memfd, 12, REQUESTS))

    def stored(self):
        return struct.unpack("<Q", os.pread(self.memfd, 8, HEADER_SIZE + STORED))[0]


def send_noise(client, count=100, at=None):
    """About 9 bytes a frame that do not compress."""
    stacks = ([random.getrandbits(62) for _ in range(4)] for _ in range(count))
    client.send_batch(client.batch(0, *(client.sample(at, stack) for stack in stacks)))


def visit(daemon, count=100, at=None):
    with Client().hello(daemon) as client:
        send_noise(client, count, at)
    return client.samples


def module(build_id):
    return record(5, 2, 0, 4096, 0, 0, 0, build_id, "/app")


def offer(client, build_id, path):
    with open(path, "rb") as file:
        client.send(BINARIES, module(build_id), [file.fileno()])


def stored_samples(blocks):
    """As Client.samples has them, with any duplicates."""
    return [(s.ordinal, s.time, s.frames) for block in blocks for s in block.samples]


def own_seconds(output):
    """The CPU time that tests/programs/split.c says it took."""
    return sum(float(line.split()[1]) for line in output.splitlines())
