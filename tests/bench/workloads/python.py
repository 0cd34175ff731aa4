"""python.py ROUNDS: parses, compiles, serialises and compares the standard library's own code."""

import argparse
import ast
import difflib
import inspect
import json
import re
import sys

SOURCE = inspect.getsource(argparse)

for _ in range(int(sys.argv[1])):
    tree = ast.parse(SOURCE)
    compile(tree, "argparse", "exec")
    text = ast.unparse(tree)
    words = sorted(re.findall(r"\w+", text), key=str.lower)
    json.loads(json.dumps([{"word": word, "length": len(word)} for word in words], indent=1))
    sum(1 for _ in difflib.unified_diff(SOURCE.splitlines(), text.splitlines()))
