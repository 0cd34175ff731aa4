/*
 * Lets a library that is built with any glibc load with any glibc from 2.28 on, and with musl. The
 * build includes this first in every source of a library that is loaded into a program.
 */
#ifndef LIBPROF_LIBC_ANY_H
#define LIBPROF_LIBC_ANY_H

/* musl has none of the functions that fortified code calls. */
#undef _FORTIFY_SOURCE

/*
 * Declares `linked_NAME`: libc's NAME, or NULL. The reference carries no version, since the loader
 * refuses a library that names a version which libc lacks, even for a weak symbol.
 */
#define LINK_IF_PRESENT(type, name)                                                                \
    extern __attribute__((weak)) __typeof__(type) linked_##name;                                   \
    __asm__(".symver linked_" #name ", " #name "@")

/* The stack protector's word on Arm. With a version, it would need glibc's loader by name. */
#ifdef __aarch64__
__asm__(".weak __stack_chk_guard\n.symver __stack_chk_guard, __stack_chk_guard@");
#endif

/* Calls of these go to moved.c. */
#pragma redefine_extname dladdr any_dladdr
#pragma redefine_extname dlclose any_dlclose
#pragma redefine_extname dlerror any_dlerror
#pragma redefine_extname dlopen any_dlopen
#pragma redefine_extname dlsym any_dlsym
#pragma redefine_extname dlvsym any_dlvsym
#pragma redefine_extname pthread_atfork any_pthread_atfork
#pragma redefine_extname pthread_key_create any_pthread_key_create
#pragma redefine_extname pthread_mutex_trylock any_pthread_mutex_trylock
#pragma redefine_extname pthread_once any_pthread_once
#pragma redefine_extname pthread_setspecific any_pthread_setspecific

#endif
