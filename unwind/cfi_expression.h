/* Evaluates the DWARF expressions of call frame information, in bounded time and space. */
#ifndef UNWIND_CFI_EXPRESSION_H
#define UNWIND_CFI_EXPRESSION_H

#include "unwind/processor.h"

#define EXPRESSION_DEPTH_MAX      32
#define EXPRESSION_OPERATIONS_MAX 256

enum cfi_status {
    CFI_OK,
    CFI_MALFORMED,
    CFI_UNREADABLE,
    CFI_UNKNOWN_REGISTER
};

/* All that an expression can see. */
struct cfi_frame {
    const struct registers *registers;
    bool (*read)(void *memory, uintptr_t address, uintptr_t *word);
    void *memory;
};

/* `cfa`, unless it is NULL, is pushed first. */
enum cfi_status cfi_evaluate(struct bytes expression, const struct cfi_frame *frame,
                             const uintptr_t *cfa, uintptr_t *result);

enum cfi_status cfi_register_plus(const struct cfi_frame *frame, uint64_t number, int64_t offset,
                                  uintptr_t *result);

#endif
