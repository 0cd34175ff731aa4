/* All that is particular to the processor. Nothing else includes a file of its folder. */
#ifndef UNWIND_PROCESSOR_H
#define UNWIND_PROCESSOR_H

/* These are the same for each processor, which defines their functions in its own folder. */
#include "unwind/code.h"
#include "unwind/signal_frame.h"
#include "unwind/valgrind.h"

#if defined(__x86_64__)
#include "unwind/x86_64/kernel_registers.h"
#include "unwind/x86_64/registers.h"
#include "unwind/x86_64/sizes.h"
#include "unwind/x86_64/system_call.h"
#include "unwind/x86_64/thread_pointer.h"
#elif defined(__aarch64__)
#include "unwind/aarch64/kernel_registers.h"
#include "unwind/aarch64/registers.h"
#include "unwind/aarch64/sizes.h"
#include "unwind/aarch64/system_call.h"
#include "unwind/aarch64/thread_pointer.h"
#endif

#endif
