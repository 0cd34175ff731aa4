/* All that is particular to the processor. Nothing else includes a file of its folder. */
#ifndef UNWIND_PROCESSOR_H
#define UNWIND_PROCESSOR_H

#include "unwind/x86_64/code.h"
#include "unwind/x86_64/kernel_registers.h"
#include "unwind/x86_64/registers.h"
#include "unwind/x86_64/signal_frame.h"
#include "unwind/x86_64/system_call.h"
#include "unwind/x86_64/thread_pointer.h"
#include "unwind/x86_64/valgrind.h"

#endif
