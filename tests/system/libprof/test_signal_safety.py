"""Holds the handler to what is safe in one, and the library to what it may export and link.

All of it reads the objects and the library that the build made, and no build of its own.
"""

import functools
import re

import pytest
from harness import BUILD, LIBPROF, SOURCE, run

# POSIX lists the first line as async-signal-safe. glibc's manual says so of the functions on the
# second. The rest is data, or is put there by the compiler.
ALLOWED = """
    clock_gettime memchr memcmp memcpy memmove memset pthread_self strcmp strlen strnlen strstr
    strerrordesc_np@ sys_errlist@
    __libc_stack_end _GLOBAL_OFFSET_TABLE_ __stack_chk_fail __memcpy_chk __memmove_chk __memset_chk
    bcmp _r_debug __stack_chk_guard __stack_chk_guard@
""".split()

API = """
    prof_code_add prof_code_remove prof_event prof_flush prof_label_clear prof_label_set
    prof_runtime_declare prof_start prof_stats prof_stop prof_thread_name prof_thread_register
""".split()

# For libprof-alloc, libprof-locks and the Mono agent.
PRIVATE = """
    prof_block_add prof_block_confirm prof_block_filter prof_block_move prof_block_remove
    prof_companion_declare prof_range_remove prof_release_begin prof_release_end prof_wait_begin
    prof_wait_end prof_wait_filter prof_wait_place
""".split()

HOOKS = ["__asan_default_options", "mono_profiler_init_stat"]

WRAPPERS = """
    pthread_create thrd_create clone pthread_setname_np prctl syscall _exit _Exit quick_exit
    __register_frame __deregister_frame
    setuid setreuid setresuid chroot __monstartup monstartup profil sprofil
    sigaction __sigaction signal bsd_signal ssignal sysv_signal __sysv_signal sigset sigignore
    sigprocmask pthread_sigmask sigaltstack sigwait sigwaitinfo sigtimedwait signalfd sigsuspend
    execve execv execvp execvpe execl execle execlp fexecve execveat
    posix_spawn posix_spawnp system popen
    poll __poll_chk ppoll __ppoll_chk select pselect epoll_wait epoll_pwait epoll_pwait2
    nanosleep clock_nanosleep usleep sleep thrd_sleep pause
    setsockopt accept accept4 connect read __read_chk readv recv __recv_chk recvfrom __recvfrom_chk
    recvmsg recvmmsg write writev send sendto sendmsg sendmmsg sendfile sendfile64
    splice copy_file_range getrandom tcsetattr tcdrain
    msgrcv msgsnd semop semtimedop sem_timedwait sem_clockwait
""".split()

HANDLERS = ["handle_signal", "relay_on_stack", "relay_in_place"]
TRANSFER = r"(?:call|j\w+|bl?|b\.\w+|[ct]bn?z)"

# Each may use only itself and those before it. The longest that begins a path is its room.
ROOMS = """
    common/ format/ unwind/ libprof/libc/
    libprof/signal/os/ libprof/signal/modules/ libprof/signal/stack/ libprof/signal/run/
    libprof/signal/output/ libprof/signal/clocks/ libprof/signal/threads/ libprof/signal/heap/
    libprof/signal/program/ libprof/signal/ libprof/ libprof/wrap/
""".split()


def symbols(*arguments):
    lines = run("nm", "--portability", *arguments).stdout.splitlines()
    return {line.split()[0] for line in lines if not line.endswith(":")}


@functools.cache
def objects():
    """Each source of the library, by its path in the tree, and the object that was linked."""
    found = {}
    for top, prefix in (
        ("libprof", "lib_libprof_la-"),
        ("unwind", "lib_libprof_la-"),
        ("format", "libframing_la-"),
    ):
        for source in (SOURCE / top).rglob("*.c"):
            path = source.relative_to(SOURCE)
            built = BUILD / path.parent / ".libs" / f"{prefix}{path.stem}.o"
            if built.exists():
                found[str(path)] = built
    assert "libprof/signal/handler.c" in found
    return found


def test_the_handler_calls_nothing_that_is_unsafe():
    safe = ("libprof/signal/", "unwind/", "format/")
    files = [built for source, built in objects().items() if source.startswith(safe)]
    outside = symbols("--undefined-only", *files) - symbols("--defined-only", *files)
    assert "memcpy" in outside
    atomics_or_probes = {name for name in outside if re.search("^__aarch64_|_semaphore$", name)}
    assert outside - atomics_or_probes <= set(ALLOWED)


def uses_among_objects():
    """For each source, those whose functions or variables it uses."""
    definers = {
        name: source
        for source, built in objects().items()
        for name in symbols("--defined-only", "--extern-only", built) - set(WRAPPERS)
    }
    return {
        source: {definers[name] for name in symbols("--undefined-only", built) if name in definers}
        for source, built in objects().items()
    }


def rank(path):
    return ROOMS.index(max((room for room in ROOMS if path.startswith(room)), key=len))


def test_a_room_includes_only_those_before_it():
    files = [file for top in ("libprof", "unwind") for file in (SOURCE / top).rglob("*.[ch]")]
    upward = [
        (str(file.relative_to(SOURCE)), included)
        for file in files
        for included in re.findall(r'#include "(\w+/.*)"', file.read_text())
        if included not in ("libprof/prof.h", "libprof/probes.gen.h")
        and rank(included) > rank(str(file.relative_to(SOURCE)))
    ]
    assert len(files) > 100 and not upward


def test_no_two_sources_call_each_other_in_a_circle():
    left = uses_among_objects()
    assert left["libprof/signal/handler.c"]
    while leaves := {source for source, used in left.items() if not used & left.keys()}:
        left = {source: used for source, used in left.items() if source not in leaves}
    assert not left


def disassembly():
    """The instructions of each function of the library, by its name and address."""
    text = run("objdump", "--disassemble", "--no-show-raw-insn", "--section=.text", LIBPROF).stdout
    blocks = re.findall(r"^0*([0-9a-f]+) <(\S+)>:\n(.*?)(?=\n\n|\Z)", text, re.M | re.S)
    return {address: (name, code) for address, name, code in blocks}


def is_for_arm():
    return "AArch64" in run("readelf", "--file-header", LIBPROF).stdout


def frame_on_x86(code):
    """None if it can have any size."""
    reserved = re.findall(r"(?:sub +\$0x|add +\$0xffffffffffffff(?=80))(\w+),%rsp", code)
    size = 8 + 8 * code.count("\tpush") + sum(int(size, 16) for size in reserved)
    return None if re.search(r"sub +%r\w+,%rsp", code) else size


def frame_on_arm(code):
    pushed = map(int, re.findall(r"\[sp, #-(\d+)\]!", code))
    reserved = re.findall(r"sub\tsp, sp, #0x(\w+)(, lsl #12)?", code)
    size = sum(pushed) + sum(int(size, 16) << 12 * bool(shift) for size, shift in reserved)
    return None if re.search(r"sub\tsp, sp, x", code) else size


def addresses_taken(code):
    """Arm makes one from a page and an offset. Here each offset is tried with each page."""
    pages = re.findall(r"\tadrp\t\w+, (\w+)", code)
    offsets = re.findall(r"\tadd\tx\d+, x\d+, #0x(\w+)$", code, re.M)
    whole = re.findall(r"\t(?:lea|adr)\s.*?\b([0-9a-f]+) <[^+>]+>$", code, re.M)
    return {*whole, *(f"{int(page, 16) + int(at, 16):x}" for page in pages for at in offsets)}


def test_the_handlers_deepest_calls_fit_the_stack_that_it_asks_for():
    functions = disassembly()
    frame_of = frame_on_arm if is_for_arm() else frame_on_x86

    def targets(instruction, code):
        return (
            set(re.findall(rf"\t{instruction}\s.*?\b([0-9a-f]+) <[^+>]+>$", code, re.M))
            & functions.keys()
        )

    def taken_by(address):
        return addresses_taken(functions[address][1]) & functions.keys()

    def named_by(address):
        return targets(r"(?!adrp)[\w.]+", functions[address][1]) | taken_by(address)

    def reach(addresses):
        found, new = set(), set(addresses)
        while new:
            found |= new
            new = {to for at in new for to in named_by(at)} - found
        return found

    handlers = {address for address, (name, _) in functions.items() if name in HANDLERS}
    # A call through a pointer may reach any function whose address the handler's code takes.
    callbacks = {to for at in reach(handlers) for to in taken_by(at)}

    @functools.cache
    def depth(address, may_call_back):
        name, code = functions[address]
        frame = frame_of(code)
        assert frame is not None, f"{name} has a frame of any size"
        below = [depth(to, may_call_back) for to in targets(TRANSFER, code) - {address}]
        if may_call_back and re.search(r"\t((call|jmp) +\*|bl?r\t)", code):
            below += [depth(to, False) for to in callbacks]
        return frame + max(below, default=0)

    source = (SOURCE / "libprof/signal/program/signal_stack.c").read_text()
    need = int(re.search(r"HANDLER_STACK_NEED \((\d+)u << 10\)", source).group(1)) << 10
    libc_and_red_zone = 512
    assert len(handlers) == len(HANDLERS)
    assert 500 < max(depth(handler, True) for handler in handlers) <= need - libc_and_red_zone


def test_the_judge_of_seccomp_filters_knows_every_call_that_we_make():
    sources = "".join(file.read_text() for file in (SOURCE / "libprof").rglob("*.[ch]"))
    made = set(re.findall(r"(?<!define )\bKERNEL\((\w+)", sources)) - {"perf_event_open"}
    known = set(re.findall(r"SYS_(\w+)", (SOURCE / "libprof/seccomp_filter.c").read_text()))
    assert "timer_create" in made and made <= known


def test_the_library_exports_its_api_and_wrappers_and_no_more():
    versioned = {f"{name}@@LIBPROF_0.1" for name in API} | {"LIBPROF_0.1"}
    versioned |= {f"{name}@@LIBPROF_PRIVATE" for name in PRIVATE} | {"LIBPROF_PRIVATE"}
    assert symbols("-D", "--defined-only", LIBPROF) == versioned | {*HOOKS, *WRAPPERS}


def test_the_library_links_only_libc_binds_now_and_stays_loaded():
    dynamic = run("readelf", "--dynamic", LIBPROF).stdout
    assert set(re.findall(r"NEEDED.*\[(.*)\]", dynamic)) == {"libc.so.6"}
    assert re.search(r"FLAGS_1.* NOW NODELETE", dynamic)


@pytest.mark.skipif(is_for_arm(), reason="only x86 has this mark")
def test_no_library_makes_glibc_turn_shadow_stacks_off():
    libraries = sorted((BUILD / "lib").glob("*.so"))
    assert LIBPROF in libraries
    for library in libraries:
        assert re.search(r"x86 feature:.*SHSTK", run("readelf", "--notes", library).stdout), library


def test_the_library_has_one_word_of_thread_local_storage():
    segments = run("readelf", "--segments", "--wide", LIBPROF).stdout
    assert int(re.search(r"TLS(?: +\S+){4} +(\S+)", segments).group(1), 16) == 8
