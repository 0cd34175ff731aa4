"""Holds the handler to what is safe in one, and the library to what it may export and link."""

import re

import pytest
from harness import BUILD, LIBPROF, SOURCE, run

# POSIX lists the first line as async-signal-safe. glibc's manual says so of the functions on the
# second. The third is data, or is put there by the compiler.
ALLOWED = """
    clock_gettime memchr memcmp memcpy memmove memset strcmp strlen strnlen strstr
    _dl_find_object strerrordesc_np __errno_location
    __libc_single_threaded __libc_stack_end _GLOBAL_OFFSET_TABLE_
""".split()

API = """
    prof_code_add prof_code_remove prof_event prof_flush prof_label_clear prof_label_set
    prof_runtime_declare prof_start prof_stats prof_stop prof_thread_name prof_thread_register
""".split()

HOOKS = ["__asan_default_options", "mono_profiler_init_stat"]

WRAPPERS = """
    pthread_create thrd_create pthread_setname_np prctl _exit _Exit quick_exit
    __monstartup monstartup profil sprofil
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


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    """All that a handler can reach, with the compiler's record of calls and stack frames."""
    folder = tmp_path_factory.mktemp("signal")
    sources = [*(SOURCE / "libprof/signal").rglob("*.c"), *(SOURCE / "unwind").rglob("*.c")]
    sources += [SOURCE / "format/block.c", SOURCE / "format/record.c"]
    flags = ("-O2", "-fPIC", "-fvisibility=hidden", "-fno-stack-protector", "-U_FORTIFY_SOURCE")
    includes = ("-D_GNU_SOURCE", f"-I{SOURCE}", f"-I{BUILD}")
    run("gcc", "-c", "-fcallgraph-info=su", *flags, *includes, *sources, cwd=folder)
    return folder


def symbols(*arguments):
    lines = run("nm", "--portability", *arguments).stdout.splitlines()
    return {line.split()[0] for line in lines if not line.endswith(":")}


def test_the_handler_calls_nothing_that_is_unsafe(objects):
    files = list(objects.glob("*.o"))
    outside = symbols("--undefined-only", *files) - symbols("--defined-only", *files)
    assert "memcpy" in outside
    assert {name for name in outside if not name.endswith("_semaphore")} <= set(ALLOWED)


def test_the_handlers_deepest_calls_fit_the_stack_that_it_asks_for(objects):
    graph = "".join(file.read_text() for file in objects.glob("*.ci"))
    assert "(dynamic)" not in graph
    frames = {
        name: int(size)
        for name, size in re.findall(r'title: "(\S+)" label: ".*?(\d+) bytes', graph)
    }
    calls = re.findall(r'sourcename: "(\S+)" targetname: "(\S+)"', graph)

    def depth(name, chain):
        assert name not in chain, f"{name} is recursive"
        callees = {callee for caller, callee in calls if caller == name}
        below = (depth(callee, chain + [name]) for callee in callees)
        return frames.get(name, 0) + max(below, default=0)

    source = (SOURCE / "libprof/signal/thread.c").read_text()
    need = int(re.search(r"HANDLER_STACK_NEED \((\d+)u << 10\)", source).group(1)) << 10
    libc_and_red_zone = 512
    assert 500 < depth("handle_signal", []) <= need - libc_and_red_zone


def test_the_library_exports_its_api_and_wrappers_and_no_more():
    versioned = {f"{name}@@LIBPROF_0.1" for name in API} | {"LIBPROF_0.1"}
    assert symbols("-D", "--defined-only", LIBPROF) == versioned | {*HOOKS, *WRAPPERS}


def test_the_library_links_only_libc_binds_now_and_stays_loaded():
    dynamic = run("readelf", "--dynamic", LIBPROF).stdout
    assert set(re.findall(r"NEEDED.*\[(.*)\]", dynamic)) <= {"libc.so.6", "ld-linux-x86-64.so.2"}
    assert re.search(r"FLAGS_1.* NOW NODELETE", dynamic)


def test_the_library_has_one_word_of_thread_local_storage():
    segments = run("readelf", "--segments", "--wide", LIBPROF).stdout
    assert int(re.search(r"TLS(?: +\S+){4} +(\S+)", segments).group(1), 16) == 8
