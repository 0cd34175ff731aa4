"""Waits for a line, then splits its CPU time 60/30/10 among three functions of zlib."""

import random
import sys
import time
import zlib

data = random.Random(1).randbytes(1 << 20)
packed = zlib.compress(bytes(byte & 15 for byte in data[:30000]))
stages = [
    ("crc32_z", 0.6, zlib.crc32, data),
    ("adler32_z", 0.3, zlib.adler32, data),
    ("inflate", 0.1, lambda packed: zlib.decompress(packed, bufsize=30000), packed),
]
print("ready", flush=True)
sys.stdin.readline()
for name, share, function, argument in stages:
    start = time.thread_time()
    while time.thread_time() - start < share * float(sys.argv[1]):
        function(argument)
    print(name, time.thread_time() - start)
