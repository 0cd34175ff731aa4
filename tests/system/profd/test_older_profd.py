"""libprof sends differences only to a profd that asks for them. Release 0.1 never asks."""

import os
import socket
import struct

import pytest
from format_reader import HEADER, RAW, distinct_samples, is_self_contained, read_blocks
from harness import WATCHDOG_SECONDS, started
from service import REQUESTS, Profd, own_seconds

BLOCK_VERSION = REQUESTS + 16


def listen_in(folder, command, asks):
    """Stands in for profd. Gives the raw blocks as a file, and what the command printed."""
    stand_in, blocks = Profd(folder), folder / "blocks"
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(str(stand_in.socket))
        listener.listen()
        listener.settimeout(WATCHDOG_SECONDS)
        with started(*command, env=stand_in.environment(PROF_BINARIES="no")) as child:
            with listener.accept()[0] as connection, open(blocks, "wb") as file:
                (memfd,) = socket.recv_fds(connection, 1 << 17, 1)[1]
                if asks:
                    os.pwrite(memfd, struct.pack("<I", 2), BLOCK_VERSION)
                os.close(memfd)
                while message := connection.recv(1 << 17):
                    file.write(message if HEADER.unpack_from(message)[2] == RAW else b"")
            return blocks, child.communicate(timeout=WATCHDOG_SECONDS)[0]


@pytest.mark.parametrize("asks", [False, True])
def test_a_profd_gets_every_sample_in_the_newest_form_that_it_asks_for(folder, program, asks):
    path, printed = listen_in(folder, (program("split.c"), 1), asks)
    blocks = read_blocks(path)
    samples = distinct_samples(blocks).values()
    assert all(map(is_self_contained, blocks))
    assert sum(s.value for s in samples) / 1e9 == pytest.approx(own_seconds(printed), rel=0.1)
    assert max(block.version for block in blocks) == (2 if asks else 1)
    frame_bytes = 8 * sum(len(sample.frames) for sample in samples)
    assert (path.stat().st_size < frame_bytes) == asks
