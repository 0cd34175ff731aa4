"""Hashes and compresses in threads, then in forked and in spawned processes."""

import hashlib
import multiprocessing
import zlib
from concurrent.futures import ThreadPoolExecutor


def digest(seed: int) -> str:
    text = " ".join(str(seed * number % 9973) for number in range(100_000)).encode()
    return hashlib.sha256(zlib.compress(text)).hexdigest()


if __name__ == "__main__":
    with ThreadPoolExecutor(4) as threads:
        print(*threads.map(digest, range(1, 9)), sep="\n")
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(*pool.map(digest, range(9, 13)), sep="\n")
