/* Disk space that is set aside, so that profd can still say what it lost when the disk is full. */
#ifndef PROFD_RESERVE_H
#define PROFD_RESERVE_H

#include <stdbool.h>
#include <stdint.h>

struct reserve {
    int file; /* has no name; -1 if none could be made */
    uint64_t size;
    uint64_t kept_to_the_end;
    uint64_t refill_at; /* in steady time */
};

/* On the disk of this store or file. The reserve is empty if that cannot be done. */
struct reserve reserve_new(const char *path);

/* Takes back the space that was released, if the disk has it to spare. Cheap to call often. */
void reserve_refill(struct reserve *reserve);

/* Releases a page. Half of the reserve is kept until `at_the_end`. False if it has none to give. */
bool reserve_release(struct reserve *reserve, bool at_the_end);

#endif
