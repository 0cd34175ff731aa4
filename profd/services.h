/* Counts by service, which last as long as profd does. */
#ifndef PROFD_SERVICES_H
#define PROFD_SERVICES_H

#include "profd/collector.h"

struct service {
    struct sample_counts counts;
    char *name; /* valid UTF-8, with no control character */
    uint64_t clients_so_far;
};

/* Starts as all zeros. */
struct services {
    struct intern_table index;
    ARRAY(struct service *) list;
};

/* Counts one more client of the service, and gives the counts that its stream should add to. */
struct sample_counts *services_count_process(struct services *services, struct bytes name);

#endif
