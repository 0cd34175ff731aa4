/* Reads what a libprof inside the process knows, by way of its anchor. See format/anchor.h. */
#ifndef DECODER_OUTSIDE_LIBPROF_VIEW_H
#define DECODER_OUTSIDE_LIBPROF_VIEW_H

#include "decoder/outside/stream.h"
#include "format/anchor.h"
#include "unwind/walk.h"

#define LABELS_BYTES_MAX 4096

enum libprof_state {
    LIBPROF_UNKNOWN, /* not loaded, not yet ready, of another version, or unreadable */
    LIBPROF_IDLE,
    LIBPROF_SAMPLING,
    LIBPROF_DORMANT,
};

/* Starts as all zeros. */
struct libprof_view {
    struct anchor anchor; /* its addresses are the process's; `self` is NULL until it is found */
    ARRAY(struct remote_slot) slots;
    ARRAY(uintptr_t) module_addresses;
    ARRAY(uint32_t) python_ids; /* ours for each of its functions; 0 until it is read */

    /* Answers about added code, which hold while the index stays the same. */
    uintptr_t jit_root;
    unsigned jit_epoch;
    struct intern_table asked;
    ARRAY(struct code_site) answers;
};

struct thread_identity {
    char name[ANCHOR_TEXT_SIZE];
    size_t labels_size;
    uint8_t labels[LABELS_BYTES_MAX];
};

const struct module *libprof_module(const struct modules *modules);

/* Finds the anchor, if need be. The rest know nothing until this has. */
enum libprof_state libprof_look(struct libprof_view *view, const struct modules *modules,
                                struct files *files, pid_t tid);

/* Whether a libprof that is sampling writes to a file, or to another socket than this. */
bool libprof_writes_elsewhere(const struct libprof_view *view, pid_t tid, const char *socket);

/* Replaces the texts that libprof has, so that both streams describe one process. */
void libprof_describe(const struct libprof_view *view, pid_t pid, char name[ANCHOR_TEXT_SIZE],
                      char service[ANCHOR_TEXT_SIZE], char host[ANCHOR_TEXT_SIZE]);

/* The thread's slot, or 0. */
uintptr_t libprof_find_slot(struct libprof_view *view, pid_t tid, pid_t inner_tid);

/* Sets the labels, and the name if the program gave one. */
void libprof_read_identity(const struct libprof_view *view, pid_t tid, uintptr_t slot,
                           struct thread_identity *identity);

/* The stack of the thread's last sample, with a plain address for each frame but Python's. */
bool libprof_read_stack(struct libprof_view *view, pid_t tid, uintptr_t slot,
                        struct stack_trace *trace);

/* Our frame for one of its Python frames; or 0. */
uint64_t libprof_python_frame(struct libprof_view *view, struct uplink *uplink, pid_t tid,
                              uint64_t frame);

/* Call it before a walk. False if no runtime has added code. */
bool libprof_has_code(struct libprof_view *view, pid_t tid);

bool libprof_find_code(struct libprof_view *view, struct uplink *uplink, pid_t tid,
                       uintptr_t address, struct code_site *site);

void libprof_view_free(struct libprof_view *view);

#endif
