/* Downloads from the debuginfod servers in DEBUGINFOD_URLS. With that unset, nothing is asked. */
#ifndef DECODER_SYMBOLS_DEBUGINFOD_H
#define DECODER_SYMBOLS_DEBUGINFOD_H

#include "format/cursor.h"

bool download_is_enabled(void);

/* Each gives the path of the file in debuginfod's cache, to free(); or NULL. */
char *download_debug_file(struct bytes build_id);
char *download_executable(struct bytes build_id);
char *download_source(struct bytes build_id, const char *source_path);

#endif
