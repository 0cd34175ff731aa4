#include "unwind/python/layout.h"

#include "unwind/exports.h"

#define OLDEST_MINOR    10
#define FIRST_TO_TELL   13  /* the first that publishes its offsets */
#define LEVEL_CANDIDATE 0xc /* before this, a version's structs still change */

#define DEBUG_COOKIE        "xdebugpy"
#define DEBUG_FREE_THREADED 16

#define PLAIN_OBJECTS                                                                              \
    [OBJECT_TYPE] = 8, [TYPE_NAME] = 24, [BYTES_SIZE] = 16, [BYTES_DATA] = 32, [TEXT_LENGTH] = 16, \
    [TEXT_STATE] = 32, [THREAD_NEXT] = 8
#define DEBUG_RUNTIME                                                                              \
    [RUNTIME_INTERPRETERS] = 40, [INTERPRETER_NEXT] = 64, [INTERPRETER_THREADS] = 72

/* clang-format off */
static const uint16_t layouts[][PYTHON_FIELD_COUNT] = {
    /* 3.10 */
    {PLAIN_OBJECTS, [RUNTIME_INTERPRETERS] = 32, [INTERPRETER_THREADS] = 8, [THREAD_HANDLE] = 176,
     [THREAD_FRAME] = 24, [THREAD_C_FRAME] = 48, [C_FRAME_PREVIOUS] = 8, [FRAME_PREVIOUS] = 24,
     [FRAME_CODE] = 32, [FRAME_INSTRUCTION] = 96, [CODE_NAME] = 112, [CODE_FULL_NAME] = 112,
     [CODE_FILE] = 104, [CODE_FIRST_LINE] = 40, [CODE_LINES] = 120, [TEXT_ASCII] = 48},
    /* 3.11 */
    {PLAIN_OBJECTS, [RUNTIME_INTERPRETERS] = 40, [INTERPRETER_THREADS] = 16, [THREAD_HANDLE] = 152,
     [THREAD_C_FRAME] = 56, [C_FRAME_PREVIOUS] = 16, [C_FRAME_FRAME] = 8, [FRAME_PREVIOUS] = 48,
     [FRAME_CODE] = 32, [FRAME_INSTRUCTION] = 56, [FRAME_KIND] = 68, [CODE_NAME] = 120,
     [CODE_FULL_NAME] = 128, [CODE_FILE] = 112, [CODE_FIRST_LINE] = 72, [CODE_LINES] = 136,
     [CODE_BYTECODE] = 184, [TEXT_ASCII] = 48},
    /* 3.12 */
    {PLAIN_OBJECTS, [RUNTIME_INTERPRETERS] = 40, [INTERPRETER_THREADS] = 72, [THREAD_HANDLE] = 136,
     [THREAD_C_FRAME] = 56, [C_FRAME_PREVIOUS] = 8, [C_FRAME_FRAME] = 0, [FRAME_PREVIOUS] = 8,
     [FRAME_CODE] = 0, [FRAME_INSTRUCTION] = 56, [FRAME_KIND] = 70, [CODE_NAME] = 120,
     [CODE_FULL_NAME] = 128, [CODE_FILE] = 112, [CODE_FIRST_LINE] = 68, [CODE_LINES] = 136,
     [CODE_BYTECODE] = 192, [TEXT_ASCII] = 40},
    /* 3.13. From here on, each number is where _Py_DebugOffsets has the offset. */
    {DEBUG_RUNTIME, [THREAD_NEXT] = 168, [THREAD_HANDLE] = 192, [THREAD_ID] = 200,
     [THREAD_FRAME] = 184, [FRAME_PREVIOUS] = 232, [FRAME_CODE] = 240, [FRAME_INSTRUCTION] = 248,
     [FRAME_KIND] = 264, [CODE_NAME] = 288, [CODE_FULL_NAME] = 296, [CODE_FILE] = 280,
     [CODE_FIRST_LINE] = 312, [CODE_LINES] = 304, [CODE_BYTECODE] = 344, [OBJECT_TYPE] = 360,
     [TYPE_NAME] = 376, [BYTES_SIZE] = 520, [BYTES_DATA] = 528, [TEXT_LENGTH] = 552,
     [TEXT_STATE] = 544, [TEXT_ASCII] = 560},
    /* 3.14 */
    {DEBUG_RUNTIME, [THREAD_NEXT] = 192, [THREAD_HANDLE] = 216, [THREAD_ID] = 224,
     [THREAD_FRAME] = 208, [FRAME_PREVIOUS] = 256, [FRAME_CODE] = 264, [FRAME_INSTRUCTION] = 272,
     [FRAME_KIND] = 288, [FRAME_COPY] = 304, [CODE_COPIES] = 392, [CODE_NAME] = 328,
     [CODE_FULL_NAME] = 336, [CODE_FILE] = 320, [CODE_FIRST_LINE] = 352, [CODE_LINES] = 344,
     [CODE_BYTECODE] = 384, [OBJECT_TYPE] = 408, [TYPE_NAME] = 424, [BYTES_SIZE] = 600,
     [BYTES_DATA] = 608, [TEXT_LENGTH] = 632, [TEXT_STATE] = 624, [TEXT_ASCII] = 640},
    /* 3.15 */
    {DEBUG_RUNTIME, [THREAD_NEXT] = 192, [THREAD_HANDLE] = 240, [THREAD_ID] = 248,
     [THREAD_FRAME] = 208, [FRAME_PREVIOUS] = 320, [FRAME_CODE] = 328, [FRAME_INSTRUCTION] = 336,
     [FRAME_KIND] = 352, [FRAME_COPY] = 368, [CODE_COPIES] = 456, [CODE_NAME] = 392,
     [CODE_FULL_NAME] = 400, [CODE_FILE] = 384, [CODE_FIRST_LINE] = 416, [CODE_LINES] = 408,
     [CODE_BYTECODE] = 448, [OBJECT_TYPE] = 472, [TYPE_NAME] = 488, [BYTES_SIZE] = 696,
     [BYTES_DATA] = 704, [TEXT_LENGTH] = 728, [TEXT_STATE] = 720, [TEXT_ASCII] = 736},
};
/* clang-format on */

/* A word of the module's own data. These are constants, so the file has them too. */
static uint64_t constant_at(const struct image *image, uintptr_t address)
{
    struct view segment = image_segment_at(image, address, PF_R);
    return view_covers(segment, address, sizeof(uint64_t)) ? view_word(segment, address) : 0;
}

/*
 * As PY_VERSION_HEX. Py_Version is new in 3.11, so 3.10 is recognised by a function that it added.
 */
static uint32_t version_of(const struct image *image)
{
    uintptr_t version = image_find_export(image, "Py_Version");
    return version                                   ? (uint32_t)constant_at(image, version)
           : image_find_export(image, "PyGC_Enable") ? 0x030a00f0
                                                     : 0x030900f0;
}

static bool read_published_offsets(const struct image *image, struct python *python)
{
    uint64_t cookie = constant_at(image, python->runtime);
    python->is_free_threaded = constant_at(image, python->runtime + DEBUG_FREE_THREADED);
    for (size_t field = 0; field < PYTHON_FIELD_COUNT; field++) {
        if (python->offsets[field])
            python->offsets[field] = constant_at(image, python->runtime + python->offsets[field]);
    }
    return !memcmp(&cookie, DEBUG_COOKIE, sizeof cookie);
}

bool python_find(const struct image *image, struct python *python)
{
    uintptr_t runtime = image_find_export(image, "_PyRuntime");
    if (!runtime)
        return false;
    uint32_t version = version_of(image);
    *python = (struct python){.runtime = runtime,
                              .code = image_find_export(image, "PyEval_EvalCode"),
                              .minor = version >> 16 & 0xff};
    size_t row = python->minor - OLDEST_MINOR;
    if (version >> 24 != 3 || row >= sizeof layouts / sizeof *layouts ||
        (version >> 4 & 0xf) < LEVEL_CANDIDATE)
        return true;
    memcpy(python->offsets, layouts[row], sizeof python->offsets);
    python->is_known = python->minor < FIRST_TO_TELL || read_published_offsets(image, python);
    return true;
}
