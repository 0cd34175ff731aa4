"""Shells, interpreters and tools that trap signals, time out, sandbox or trace a child."""

import pytest
from trials import RUNS_PER_MODE, assert_books_balance, every_mode, needs

# Each waits for children and signals in its own way: dash in sigsuspend, bash by a long jump.
SHELL = """
    trap 'caught=$((caught + 1))' USR1
    for round in 1 2 3 4 5 6 7 8; do
        seq 3000 | sort -r | cksum &
        (exit $round) &
        wait $!; echo $?
        kill -USR1 $$
        wait
    done | sort
    timeout 0.02 sleep 60; echo "timeout: $?, caught: $caught"
"""

PERL = r"""
    $SIG{ALRM} = sub { die "timed out\n" };
    use Time::HiRes qw(ualarm setitimer ITIMER_PROF);
    for (1 .. 3) { eval { ualarm 20_000; select undef, undef, undef, 60 }; print $@ }
    $SIG{PROF} = sub { $ticks++ };
    setitimer ITIMER_PROF, 0.02;
    $sum++ until $ticks;
    $sum += $_ for 1 .. 500_000;
    print "$ticks tick, ", `echo child`, system("exit 3") >> 8;
"""

RUBY = """
    require "timeout"
    begin; Timeout.timeout(0.02) { sleep 60 }; rescue Timeout::Error; puts "timed out"; end
    p 3.times.map { Thread.new { (1..200_000).sum { |n| n * n } } }.map(&:value)
    def bottomless = bottomless + 1
    begin; bottomless; rescue SystemStackError; puts "overflowed"; end
    p Fiber.new { Fiber.yield 1 }.resume, Process.wait2(fork { exit 3 })[1].exitstatus, `echo child`
"""

# make waits for its jobs and for the job server's tokens in pselect.
MAKE = r"""
    printf 'all: $(shell seq -f job%%g 24)\njob%%:\n\t@seq 2000 | cksum > $@\n' > Makefile
    make -j4 && cat job* | uniq -c
"""

KEYS = """
    ssh-keygen -q -t ed25519 -a 2 -N secret -C test -f key
    ssh-keygen -y -P secret -f key > public
    cmp public key.pub && echo same
"""

BUSY = ("awk", "BEGIN { for (i = 0; i < 1000000; i++) sum += i; print sum }")
SANDBOX = ("bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--unshare-uts", "--proc", "/proc")
DEBUGGER = ("gdb", "-nx", "-batch-silent", "-return-child-result", "-ex", "run", "--args")

COMMANDS = {
    "dash": ("dash", "-c", SHELL),
    "bash": ("bash", "-c", SHELL),
    "perl": ("perl", "-e", PERL),
    "ruby": ("ruby", "-e", RUBY),
    "make": ("sh", "-ec", MAKE),
    "ssh-keygen": ("sh", "-ec", KEYS),
    "bwrap": (*SANDBOX, *BUSY),
    "faketime": ("faketime", "-f", "@2001-02-03 00:00:00 x10", "sh", "-c", "sleep 1; date +%F"),
    "gdb": (*DEBUGGER, *BUSY),
    "strace": ("strace", "-f", "-o", "calls", *BUSY),
    "valgrind": ("valgrind", "-q", "--error-exitcode=9", "seq", "3"),
}
SLOW = ("gdb", "valgrind")


def compare(trial, mode, name, runs):
    profiled = trial.compare(mode, *COMMANDS[name], runs=runs)
    assert profiled[0].stdout
    assert_books_balance(profiled, seen=0.4)


@pytest.mark.soak
@every_mode
@pytest.mark.parametrize("name", [pytest.param(n, marks=needs(n, n)) for n in COMMANDS])
def test_a_command(trial, name, mode):
    compare(trial, mode, name, -(-RUNS_PER_MODE // 10) if name in SLOW else RUNS_PER_MODE)


@pytest.mark.parametrize(
    "name, mode", [("dash", "profd"), ("perl", "wall"), ("bwrap", "record"), ("faketime", "wall")]
)
def test_a_command_once(trial, name, mode):
    compare(trial, mode, name, 1)
