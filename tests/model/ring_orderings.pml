/*
 * The memory orderings of one ring, under a weak model, for the spin model checker. ring.pml checks
 * the protocol, and takes memory to be sequentially consistent.
 *
 * The model is C11's release and acquire, which Arm keeps to. The client's stores are kept in a
 * log. A load may return any store to its word, however old or new, with two limits: it never goes
 * back past a store that was already read there, and never past what an acquire fence has taken in.
 * A store carries the length that the log had at the client's last release, and a fence takes that
 * in from each store that was read before it.
 *
 * The client reads nothing of profd's here, so it can run to its end first: profd can still see it
 * at any point on the way. Each WITHOUT_ switch weakens one ordering, and the check must then fail.
 */
#define CELLS   2
#define SAMPLES 5
#define NONE    255

/* The words: the offsets, how many records have been put in the socket, and each cell's halves. */
#define HEAD      0
#define TAIL      1
#define QUEUED    2
#define FIRST(n)  (3 + (n) % CELLS)
#define SECOND(n) (3 + CELLS + (n) % CELLS)
#define WORDS     (3 + 2 * CELLS)
#define STORES    (WORDS + 5 * SAMPLES)

typedef Store { byte word, value, carries };
Store log[STORES];
byte length, released;
byte oldest[WORDS]; /* for each word, the first place in the log that profd may still read */
byte to_acquire, at, scan;

inline store(w, v) {
    log[length].word = w; log[length].value = v; log[length].carries = released; length++
}

inline release_fence() { released = length }

/* Unlike a fence, it lends no order to later stores. */
inline store_release(w, v) { store(w, v); log[length - 1].carries = length - 1 }

inline load(w, v) {
    atomic {
        at = oldest[w];
        do
        :: log[at].word == w -> break
        :: d_step { scan = at + 1; do :: scan < length && log[scan].word != w -> scan++ :: else -> break od };
           if :: scan < length -> at = scan :: else -> break fi
        od;
        v = log[at].value; oldest[w] = at;
        to_acquire = (log[at].carries > to_acquire -> log[at].carries : to_acquire);
        at = 0; scan = 0
    }
}

inline acquire_fence() {
    atomic {
        for (at : 0 .. STORES - 1) {
            if :: at < to_acquire && at > oldest[log[at].word] -> oldest[log[at].word] = at :: else fi
        };
        at = 0
    }
}

/* make_room and advance_head in libprof/signal/output/ring.c, and then a send. */
inline append(n) {
    if
    :: n >= CELLS ->
#ifdef WITHOUT_TAIL_RELEASE
        store(TAIL, n + 1 - CELLS);
#else
        store_release(TAIL, n + 1 - CELLS);
#endif
#ifndef WITHOUT_TAIL_FENCE
        release_fence();
#endif
    :: else
    fi;
    store(FIRST(n), n);
    store(SECOND(n), n);
#ifdef WITHOUT_HEAD_RELEASE
    store(HEAD, n + 1);
#else
    store_release(HEAD, n + 1);
#endif
    store(QUEUED, n + 1)
}

/* salvage_ring in profd/rings.c, when the records before `start` have been taken from the socket. */
inline salvage() {
    load(HEAD, head);
    load(TAIL, tail);
#ifndef WITHOUT_FENCE_BEFORE_COPY
    acquire_fence();
#endif
    if
    :: tail > start ->
        /* Records were overwritten. They were sent first, so profd must find them waiting. */
        load(QUEUED, queued);
        assert(queued >= tail)
    :: else ->
        if
        :: start < head && head - start <= CELLS ->
            for (i : start .. head - 1) {
                load(FIRST(i), half); is_torn = is_torn || half != i;
                load(SECOND(i), half); is_torn = is_torn || half != i
            };
#ifndef WITHOUT_FENCE_AFTER_COPY
            acquire_fence();
#endif
            load(TAIL, tail);
            assert(tail > start || !is_torn)
        :: else
        fi
    fi
}

init {
    byte i, start, head, tail, queued, half;
    bool is_torn;
    atomic {
        for (i : 0 .. WORDS - 1) { oldest[i] = i; store(i, (i <= QUEUED -> 0 : NONE)) };
        for (i : 0 .. SAMPLES - 1) { append(i) }
    };
    select(start : 0 .. SAMPLES - 1);
    salvage()
}
