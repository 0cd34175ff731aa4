/* Records, profd and the decoder all count time in microseconds. */
#ifndef COMMON_MICROSECONDS_H
#define COMMON_MICROSECONDS_H

#include <stdint.h>

#define MICROSECONDS_PER_MILLISECOND UINT64_C(1000)
#define MICROSECONDS_PER_SECOND      UINT64_C(1000000)

#endif
