/* profd's command line. */
#ifndef PROFD_OPTIONS_H
#define PROFD_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct options {
    const char *socket; /* NULL for the default */
    const char *store;  /* exactly one of this and the next is set */
    const char *output;
    uint64_t max_size;   /* bytes */
    uint64_t max_age;    /* seconds */
    gid_t group;         /* -1 for none */
    int binaries_socket; /* prof record's, which gets the files that clients offer; 0 for none */
    bool verbose;
};

/* Exits after --help, --version or wrong usage. */
struct options options_parse(int argc, char **argv);

#endif
