/* Follows the process from load, through fork, to exit. */
#ifndef LIBPROF_LIFETIME_H
#define LIBPROF_LIFETIME_H

/* Runs once, and starts sampling if the environment asks for it. */
void library_init(void);

#endif
