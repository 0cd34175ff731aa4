/* What a sample can measure. */
#ifndef FORMAT_METRIC_H
#define FORMAT_METRIC_H

enum metric {
    METRIC_TIME,  /* nanoseconds of a thread's time */
    METRIC_ALLOC, /* bytes allocated; the leaf names the class */
    METRIC_JIT,   /* nanoseconds spent compiling; the leaf names the method */
    METRIC_GC,    /* nanoseconds of a collector's pause; the leaf names its kind */
    METRIC_COUNT
};

#endif
