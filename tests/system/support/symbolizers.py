"""How prof names a binary's addresses, and how LLVM and binutils read the same binary."""

import json
import re
from collections import defaultdict, namedtuple

from harness import BUILD, run

Frame = namedtuple("Frame", "name file line")
Naming = namedtuple("Naming", "problem chains")


def build_id(binary):
    found = re.search(r"Build ID: (\w+)", run("readelf", "-n", binary, status=None).stdout)
    return found and found[1]


def name_addresses(binary, addresses, *directories, recorded_id=None, **options):
    """The problem that prof reports, and for each address its frames, innermost first."""
    command = (BUILD / "tests" / "name_addresses", binary, recorded_id or "-", *directories)
    request = "".join(f"{address:x}\n" for address in addresses)
    problem, *rows = run(*command, input=request, **options).stdout.splitlines()
    chains = defaultdict(list)
    for address, name, file, line, _ in (row.split("\t") for row in rows):
        chains[int(address, 16)].append(Frame(name, file, int(line)))
    return Naming(problem, dict(chains))


def llvm_chains(binary, addresses):
    request = "".join(f"{address:#x}\n" for address in addresses)
    output = run("llvm-symbolizer", "--output-style=JSON", "-e", binary, input=request).stdout
    return {
        int(answer["Address"], 16): [
            Frame(frame["FunctionName"], frame["FileName"], frame["Line"])
            for frame in answer["Symbol"]
        ]
        for answer in map(json.loads, output.splitlines())
    }


def functions(binary, *flags):
    """The addresses of each function that nm knows the size of."""
    rows = (row.split() for row in run("nm", "-S", *flags, binary).stdout.splitlines())
    return {
        row[3]: range(int(row[0], 16), int(row[0], 16) + int(row[1], 16))
        for row in rows
        if len(row) == 4 and row[2] in "tTW"
    }


def code_of(binary, pattern=""):
    """Every address in the functions whose symbols match."""
    extents = [extent for name, extent in functions(binary).items() if re.search(pattern, name)]
    assert extents
    return sorted({address for extent in extents for address in extent})


def outermost_names(naming):
    return {chain[-1].name for chain in naming.chains.values()}
