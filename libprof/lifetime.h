/* Follows the process from load, through fork, to exit. */
#ifndef LIBPROF_LIFETIME_H
#define LIBPROF_LIFETIME_H

/* Runs once, and starts sampling if the environment asks for it. */
void library_init(void);

/* Sends what is pending. Sampling goes on afterwards, through whatever is still to run. */
void library_before_exit(void);

/* The program has installed a handler before library_init, which must then look for it. */
void library_note_early_handler(void);

#endif
