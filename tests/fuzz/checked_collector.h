/* A collector for fuzzing profd, which asserts what must hold of each block that it is given. */
#ifndef TESTS_FUZZ_CHECKED_COLLECTOR_H
#define TESTS_FUZZ_CHECKED_COLLECTOR_H

#include "profd/session.h"

#define TRUE_PEER ((struct peer){4321, 1234})

/* While it is set, every write fails. */
extern bool checked_disk_is_full;

struct collector *checked_collector(void);

/* Closes the session, and asserts that all it took was stored or counted, and nothing leaks. */
void checked_close(struct session *session);

#endif
