/*
 * Finds CPython in a module, and learns where its structs keep what we read.
 *
 * Up to 3.12 the offsets are fixed for each minor version. From 3.13 the interpreter publishes them
 * in a table, _Py_DebugOffsets, and it is that table's layout which is fixed. Both sets of numbers
 * come from CPython's own headers, and are the same on every 64-bit Linux.
 */
#ifndef UNWIND_PYTHON_LAYOUT_H
#define UNWIND_PYTHON_LAYOUT_H

#include "unwind/image.h"

enum python_field {
    RUNTIME_INTERPRETERS,
    INTERPRETER_NEXT,
    INTERPRETER_THREADS,
    THREAD_NEXT,
    THREAD_HANDLE,  /* its pthread_t */
    THREAD_ID,      /* the kernel's; from 3.13 */
    THREAD_FRAME,   /* in 3.11 and 3.12, C_FRAME_FRAME instead */
    THREAD_C_FRAME, /* up to 3.12: a record on the C stack of each call of the interpreter's loop */
    C_FRAME_PREVIOUS,
    C_FRAME_FRAME,
    FRAME_PREVIOUS,
    FRAME_CODE,
    FRAME_INSTRUCTION, /* an index in 3.10, and then a pointer */
    FRAME_KIND,        /* is_entry in 3.11, and then the owner */
    FRAME_COPY,        /* free-threaded, from 3.14: which copy of the bytecode it runs */
    CODE_COPIES,
    CODE_NAME,
    CODE_FULL_NAME, /* with its class, from 3.11 */
    CODE_FILE,
    CODE_FIRST_LINE,
    CODE_LINES,
    CODE_BYTECODE,
    OBJECT_TYPE,
    TYPE_NAME,
    BYTES_SIZE,
    BYTES_DATA,
    TEXT_LENGTH,
    TEXT_STATE,
    TEXT_ASCII, /* where the characters of an ASCII string begin */
    PYTHON_FIELD_COUNT
};

struct python {
    uintptr_t runtime;
    uintptr_t code; /* some function of the interpreter's */
    unsigned minor; /* of version 3; 9 for any older */
    bool is_known;  /* if not, nothing below is set */
    bool is_free_threaded;
    uint16_t offsets[PYTHON_FIELD_COUNT];
};

/* False if the module holds no interpreter. */
bool python_find(const struct image *image, struct python *python);

#endif
