"""A ring wraps early to save memory. That must cost no sample, whatever becomes of profd."""

import os
import signal
import struct
from pathlib import Path

from format_reader import distinct_samples
from harness import PROF, report, run, started, wait_until
from service import CONTROL_SIZE, HEADER_SIZE, profd

RING_SIZE = (128 << 10) - CONTROL_SIZE


class Ring:
    """A process's first, read through its memfd."""

    def __init__(self, pid):
        def memfds():
            links = Path(f"/proc/{pid}/fd").iterdir()
            return [link for link in links if "memfd:libprof" in os.path.realpath(link)]

        self.path = wait_until(memfds)[0]

    def head(self):
        with open(self.path, "rb") as file:
            return struct.unpack("<Q", os.pread(file.fileno(), 8, HEADER_SIZE))[0]

    def size_in_memory(self):
        return self.path.stat().st_blocks * 512

    def wait_for_wrap(self):
        lap = self.head() // RING_SIZE
        wait_until(lambda: self.head() // RING_SIZE > lap)


def test_a_profd_that_is_killed_just_after_a_wrap_is_sent_all_again(folder, program):
    with profd(folder) as first:
        with started(program("split.c"), 1000, env=first.environment()) as child:
            wait_until(lambda: first.status()["samples"])
            ring = Ring(child.pid)
            ring.wait_for_wrap()
            child.send_signal(signal.SIGSTOP)
            first.process.kill()
            first.process.wait()
            assert ring.size_in_memory() < RING_SIZE
            with profd(folder) as second:
                child.send_signal(signal.SIGCONT)
                ring.wait_for_wrap()
                child.kill()
                child.wait()
                blocks = second.stop()
    ordinals = sorted(sample.ordinal for sample in distinct_samples(blocks).values())
    assert ordinals == list(range(len(ordinals))) and len(ordinals) > 500
    assert report(second.store)["lost_samples"] == 0


def test_memory_that_a_stalled_profd_made_a_ring_use_is_given_back(folder, program):
    with profd(folder) as daemon:
        with started(program("split.c"), 1000, env=daemon.environment(4000)) as child:
            wait_until(lambda: daemon.status()["samples"])
            ring = Ring(child.pid)
            daemon.freeze()
            wait_until(lambda: ring.size_in_memory() > RING_SIZE)
            daemon.process.send_signal(signal.SIGCONT)
            run(PROF, "control", "--socket", daemon.socket, "frequency", 500)
            wait_until(lambda: ring.size_in_memory() < RING_SIZE / 2)
            child.kill()
            child.wait()
        daemon.stop()
    assert report(daemon.store)["lost_samples"] == 0
    assert daemon.log().count("malformed") == 0
