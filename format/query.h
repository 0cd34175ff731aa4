/*
 * How to ask a running profd for its status, and where it listens unless told otherwise.
 *
 * The question is a BLOCK_QUERY with no payload, as a connection's first message. The answer is
 * the same block, with a descriptor of a file that holds JSON: so profd never waits for a reader.
 */
#ifndef FORMAT_QUERY_H
#define FORMAT_QUERY_H

#define USER_SOCKET_NAME   "profd.sock" /* in $XDG_RUNTIME_DIR */
#define SYSTEM_SOCKET_PATH "/run/profd/profd.sock"

#endif
