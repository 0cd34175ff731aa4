/* The parts of a thread's time that reports tell apart, by the flags of its samples. */
#ifndef DECODER_MODEL_TIME_PARTS_H
#define DECODER_MODEL_TIME_PARTS_H

#include "format/record.h"

enum time_part {
    PART_OFF_CPU,
    PART_RUNNABLE, /* the part of that spent waiting for a CPU */
    PART_KERNEL,
    PART_PAGE_FAULT, /* the part of that spent on page faults */
    PART_COUNT
};

#define TIME_PART_FLAGS (SAMPLE_OFF_CPU | SAMPLE_RUNNABLE | SAMPLE_IN_KERNEL | SAMPLE_PAGE_FAULT)

/* In nanoseconds. */
struct time_parts {
    uint64_t of[PART_COUNT];
};

static inline struct time_parts time_parts_of(uint32_t flags, uint64_t value)
{
    return (struct time_parts){{[PART_OFF_CPU] = flags & SAMPLE_OFF_CPU ? value : 0,
                                [PART_RUNNABLE] = flags & SAMPLE_RUNNABLE ? value : 0,
                                [PART_KERNEL] = flags & SAMPLE_IN_KERNEL ? value : 0,
                                [PART_PAGE_FAULT] = flags & SAMPLE_PAGE_FAULT ? value : 0}};
}

static inline void time_parts_add(struct time_parts *sum, struct time_parts added)
{
    for (int part = 0; part < PART_COUNT; part++)
        sum->of[part] += added.of[part];
}

#endif
