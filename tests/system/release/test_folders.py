"""The decoder's folders use each other in the order that the architecture page gives."""

import re

from harness import SOURCE


def test_a_folder_of_the_decoder_includes_only_those_before_it():
    page = (SOURCE / "doc/architecture.md").read_text()
    order = re.findall(r"`(\w+)`", re.search(r"In `decoder/`.*?\n\n", page, re.S).group())
    folders = {path.name for path in (SOURCE / "decoder").iterdir() if any(path.glob("*.c"))}
    assert folders == set(order)
    for rank, folder in enumerate(order):
        for file in (SOURCE / "decoder" / folder).rglob("*.[ch]"):
            used = set(re.findall(r'#include "decoder/(\w+)/', file.read_text()))
            assert used <= set(order[: rank + 1]), file
