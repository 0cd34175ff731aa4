/*
 * Inlined functions, files and lines, from DWARF. A unit is read when an address first falls in it.
 *
 * This goes through libdw because libbfd misreads DWARF 5, which gcc and clang now write: as of
 * 2.40 it loses clang's inlined functions (DW_FORM_rnglistx) and starts lines in the wrong file.
 */
#ifndef DECODER_SYMBOLS_DEBUG_INFO_H
#define DECODER_SYMBOLS_DEBUG_INFO_H

#include "common/array.h"
#include "decoder/symbols/locate.h"

/* The strings last until the debug information is closed, and each may be NULL. */
struct source_frame {
    const char *symbol;
    uint64_t copy; /* an address in an out-of-line copy of the function; 0 if none is known */
    const char *file;
    uint32_t line;
    const char *start_file;
    uint32_t start_line;
    bool is_private; /* to its source file */
};

typedef ARRAY(struct source_frame) source_frames;

struct debug_info;

/* Never NULL. The arguments must outlive it. `path` is the binary's recorded path. */
struct debug_info *debug_info_open(const char *path, const struct binary_files *files,
                                   const struct symbol_search *search);

/*
 * Appends the frames at the address, innermost first; none if the DWARF does not cover it. False if
 * inlined functions may be missing, since the address is in a split unit that was not found.
 */
bool debug_info_frames_at(struct debug_info *info, uint64_t address, source_frames *frames);

void debug_info_close(struct debug_info *info);

#endif
