/*
 * The ring, flush and salvage protocol of format/shared_memory.h, for the spin model checker.
 *
 * A record is a batch of its own and is written in two halves, so that it can be torn. Its ordinal
 * is its offset. The client may be killed at any step, and so may profd, once. Memory is
 * sequentially consistent here: ring_orderings.pml checks the orderings under a weak model.
 * Each WITHOUT_ switch removes one rule, and the check must then fail.
 */
#define CELLS   2
#define SAMPLES 4
#define NONE    255

/* The memfd. */
byte first[CELLS] = NONE, second[CELLS] = NONE;
byte head, tail, sent, stored, dropped;

chan socket = [2] of { byte };
bool connected = true;  /* the running profd has had a hello, and so has the memfd */
bool client_killed, client_gone, profd_killed, profd_restarted;
byte taken_by_clock;

bool in_store[SAMPLES];
bool in_pack[SAMPLES];  /* taken by profd and not yet written */
bool seen[SAMPLES];     /* on this connection */

inline sample() {
    if
    :: head + 1 - sent > CELLS -> atomic { dropped++; taken_by_clock++ }
    :: else ->
#ifndef WITHOUT_TAIL_FIRST
        if :: head + 1 - tail > CELLS -> tail++ :: else fi;
#endif
        first[head % CELLS] = head;
#ifdef WITHOUT_HEAD_LAST
        atomic { head++; taken_by_clock++ };
        second[(head - 1) % CELLS] = head - 1;
#else
        second[head % CELLS] = head;
#ifdef WITHOUT_TAIL_FIRST
        if :: head + 1 - tail > CELLS -> tail++ :: else fi;
#endif
        atomic { head++; taken_by_clock++ }
#endif
    fi
}

inline flush() {
    if
    :: atomic { !connected && profd_restarted -> connected = true };
#ifndef WITHOUT_REWIND
       resume = stored;
       resume = (resume > tail -> resume : tail);
       sent = (resume < sent -> resume : sent);
       resume = 0
#endif
    :: else
    fi;
    do
    :: atomic { connected && sent < head && len(socket) < 2 -> socket!first[sent % CELLS] }; sent++
    :: else -> break
    od
}

active proctype client() {
    byte resume;
    {
        do
        :: taken_by_clock < SAMPLES -> sample()
        :: true -> flush()
        od
    } unless { client_killed };
    client_gone = true
}

active proctype killer() {
    if
    :: client_killed = true
    :: profd_killed = true; client_killed = true
    :: client_killed = true; profd_killed = true
    fi
}

inline take(ordinal) {
    if
    :: ordinal >= taken -> assert(!seen[ordinal]); seen[ordinal] = true; in_pack[ordinal] = true;
#ifndef WITHOUT_POSITION
       taken = ordinal + 1
#endif
    :: else
    fi
}

inline salvage() {
    atomic { end = head; start = (taken > stored -> taken : stored) };
    oldest = tail;
    if
#ifndef WITHOUT_MESSAGES_FIRST
    :: oldest > start && len(socket) > 0 -> skip
    :: else ->
#else
    :: true ->
#endif
        atomic { start = (oldest > start -> oldest : start); i = start; oldest = 0 };
        do
        :: i < end -> copy_first[i % CELLS] = first[i % CELLS];
                      copy_second[i % CELLS] = second[i % CELLS]; i++
        :: else -> break
        od;
        atomic {
            if
#ifndef WITHOUT_RECHECK
            :: tail > start -> skip
            :: else ->
#else
            :: true ->
#endif
                for (i : start .. end - 1) {
                    assert(copy_first[i % CELLS] == i && copy_second[i % CELLS] == i);
                    take(i)
                }
            fi
        }
    fi;
    atomic {
        for (i : 0 .. CELLS - 1) { copy_first[i] = 0; copy_second[i] = 0 };
        start = 0; end = 0; oldest = 0; i = 0
    }
}

inline write_and_acknowledge() {
#ifdef WITHOUT_WRITE_FIRST
    stored = (taken > stored -> taken : stored);
#endif
    atomic {
        for (i : 0 .. SAMPLES - 1) { in_store[i] = in_store[i] || in_pack[i]; in_pack[i] = false };
        i = 0
    };
    stored = (taken > stored -> taken : stored)
}

inline serve() {
    do
    :: atomic { socket?message -> take(message); message = 0 }
    :: connected -> salvage()
    :: connected -> write_and_acknowledge()
    :: atomic { client_gone && len(socket) == 0 } -> break
    od;
    if :: connected -> salvage(); write_and_acknowledge() :: else fi
}

/* A reader counts the gap below a later ordinal as lost. */
inline check_accounts() {
    assert(head + dropped == taken_by_clock);
    for (i : 0 .. head - 1) {
        assert(in_store[i] || (profd_restarted && i < tail && in_store[head - 1]))
    }
}

active proctype profd() {
    byte taken, start, end, oldest, i, message, copy_first[CELLS], copy_second[CELLS];
    { serve(); goto done } unless { profd_killed };
    atomic {
        connected = false;
        do :: socket?_ :: empty(socket) -> break od;
        for (i : 0 .. SAMPLES - 1) { in_pack[i] = false; seen[i] = false };
        taken = 0; start = 0; end = 0; i = 0;
        profd_restarted = true
    };
    serve();
done:
    /* If both died before they met again, nobody is left who knows of the samples. */
    if :: connected -> atomic { check_accounts() } :: else fi
}
