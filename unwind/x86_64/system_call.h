/* Enters the kernel without libc, so that no wrapper sees the call and errno is left alone. */
#ifndef UNWIND_X86_64_SYSTEM_CALL_H
#define UNWIND_X86_64_SYSTEM_CALL_H

/* Gives the result, or a negative errno. */
__attribute__((visibility("hidden"))) long system_call(long number, ...);

#endif
