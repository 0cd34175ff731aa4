/*
 * Keeps the files that the profiled processes had mapped, until their code has been named. By then
 * a path may lead to another file or to none, and it may have been another namespace's all along.
 */
#ifndef DECODER_RECORD_MAPPED_FILES_H
#define DECODER_RECORD_MAPPED_FILES_H

#include "decoder/samples/streams.h"

#include <pthread.h>

struct mapped_file {
    int descriptor;
    char path[32]; /* in /proc/self/fd */
};

/* A zeroed one is empty. */
struct mapped_files {
    int sockets[2]; /* profd passes on its clients' BLOCK_BINARIES from the second to the first */
    bool receiving;
    pthread_t receiver;
    struct intern_table index;
    ARRAY(struct mapped_file) kept;
    uint64_t copied_bytes;
};

/* Gives the socket for profd's --pass-binaries, or -1. */
int mapped_files_open(struct mapped_files *files);

/* Starts a thread that receives them. It raises our limit of descriptors, so start the command
 * first. */
void mapped_files_start(struct mapped_files *files);

/* Once profd has ended: takes in what is left, and ends the thread. */
void mapped_files_stop(struct mapped_files *files);

/* A path that opens the binary's file; or NULL. */
const char *mapped_files_path(const struct mapped_files *files,
                              const struct binary_definition *binary);

void mapped_files_free(struct mapped_files *files);

#endif
