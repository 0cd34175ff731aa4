/*
 * From glibc 2.41 on, read, write and every other call that can be cancelled enter the kernel
 * through shared helpers. Those would take all of the calls' time, and mostly have no name.
 */
#ifndef DECODER_SYMBOLS_SYSCALL_HELPERS_H
#define DECODER_SYMBOLS_SYSCALL_HELPERS_H

#include "decoder/symbols/symbol_table.h"

bool is_syscall_helper_name(const char *symbol);

/* Adds the helpers of a stripped libc, and sorts them. `extents` has all of its functions. */
void find_syscall_helpers(const struct elf_file *image, const struct symbol_table *exports,
                          const struct ranges *extents, struct ranges *helpers);

#endif
