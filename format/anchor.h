/*
 * The anchor is a table of pointers into libprof. Through it, prof record reads libprof's state
 * from outside the process: whether it is sampling, each thread's name, labels and last stack, and
 * the code that runtimes have added. It has an ELF section of its own, and never changes once the
 * loader has filled it in.
 */
#ifndef FORMAT_ANCHOR_H
#define FORMAT_ANCHOR_H

#include <stdint.h>

#define ANCHOR_SECTION   ".prof.anchor"
#define ANCHOR_VERSION   1 /* also of libprof/signal/modules/jit_index.h */
#define ANCHOR_TEXT_SIZE 128

/* Where a field lies in each item of an array. */
struct anchor_column {
    const void *first;
    uintptr_t stride;
};

/* Offsets in a thread's slot. */
struct anchor_thread {
    uint32_t is_locked; /* a bool; while it is set, the stack may be half written */
    uint32_t tid;       /* 32 bits, as the thread's own namespace has it; 0 if the slot is free */
    uint32_t has_name;  /* a bool: the program gave a name, which replaces the kernel's */
    uint32_t name;
    uint32_t labels_size; /* a size_t */
    uint32_t labels;      /* as in a labels record */
    uint32_t stack;       /* the struct stack_trace of its last sample */
};

struct anchor {
    const struct anchor *self; /* right only once the loader has relocated the library */
    uint32_t version;
    uint32_t dormant;    /* the value of *state when dormant; *state is 0 until libprof starts */
    const void *state;   /* 32 bits */
    const char *program; /* texts of the process record, each of ANCHOR_TEXT_SIZE at most */
    const char *service;
    const char *host;
    const char *socket; /* where its samples go, unless `output` names a file */
    const char *output;
    const void *jit_index;
    /* where the pointer to that table is; it may be NULL */
    const void *python_functions;
    const struct anchor_column *module_addresses; /* by id, from 1 */
    const struct anchor_column *slots;            /* pointers, which may be NULL */
    const void *slot_count;                       /* 32 bits */
    struct anchor_thread thread;
};

#endif
