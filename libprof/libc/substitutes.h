/*
 * What a wrapper calls where libc is too old to have the function. A program that looks for such a
 * function at run time finds our wrapper, and so expects it to work.
 */
#ifndef LIBPROF_LIBC_SUBSTITUTES_H
#define LIBPROF_LIBC_SUBSTITUTES_H

/* NULL unless the name is that of a function which glibc has gained since 2.28. */
void *substitute_for(const char *name);

/* Fails with ENOSYS, in place of any other function. */
long substitute_failing(void);

#endif
