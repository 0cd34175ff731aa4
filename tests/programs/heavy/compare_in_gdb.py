"""Runs in gdb. Holds each walk of stopper.c against gdb's own, by the frames' stack pointers.

gdb only guesses in code with no unwind information. So where the two differ, the return address
that our walk used is replaced by a breakpoint: the walk was right if the code returns there.
"""

import json

import gdb

WALKS = 150
counts = {"agreed": 0, "proved": 0, "denied": []}


def value(expression):
    return int(gdb.parse_and_eval(expression))


def frames_of_gdb():
    frame = gdb.newest_frame()
    while frame.type() != gdb.SIGTRAMP_FRAME:
        frame = frame.older()
    frames = []
    try:
        while (frame := frame.older()) and len(frames) < 2048:
            if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
                frames.append(int(frame.read_register("sp")))
    except gdb.error:
        pass
    return frames


def is_running():
    return gdb.selected_inferior().pid != 0


def returns_with(stack_pointer):
    slot = f"*(unsigned long *){stack_pointer - 8}"
    caller = value(slot)
    gdb.execute(f"set var {slot} = (unsigned long)&on_return")
    gdb.execute("set var is_paused = 1")
    gdb.execute("continue")
    if not is_running() or value("$pc") != value("(unsigned long)&on_return"):
        return False
    gdb.execute("set var is_paused = 0")
    gdb.execute(f"set var $pc = {caller}")
    return value("$sp") == stack_pointer


for line in (
    "set backtrace past-main on",
    "set backtrace past-entry on",
    "set breakpoint pending on",
    "handle SIGPROF SIGALRM nostop noprint pass",
    "break after_walk",
    "run",
    "break *on_return",
    "set language c",
):
    gdb.execute(line)

while is_running() and counts["agreed"] + counts["proved"] < WALKS:
    ours = [value(f"walked_stack_pointers[{index}]") for index in range(value("walked.depth"))]
    theirs = frames_of_gdb()
    disputed = [sp for index, sp in enumerate(ours) if theirs[index : index + 1] != [sp]]
    if not disputed:
        counts["agreed"] += 1
    else:
        stack = gdb.execute("backtrace 12", to_string=True)
        if returns_with(disputed[0]):
            counts["proved"] += 1
        else:
            counts["denied"].append(stack)
    if is_running():
        gdb.execute("continue")
print("\nCOUNTS", json.dumps(counts))
