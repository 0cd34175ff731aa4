/* Finds the source files of one module, and reads each once. */
#ifndef DECODER_ANNOTATE_SOURCES_H
#define DECODER_ANNOTATE_SOURCES_H

#include "decoder/annotate/source_text.h"
#include "decoder/model/strings.h"
#include "decoder/query/query.h"
#include "decoder/symbols/symbols.h"

struct source_search {
    text_list remappings; /* OLD=NEW */
    text_list directories;
};

struct found_source {
    char *recorded_path;
    char *path; /* that was read, or the one to blame if none was */
    int error;  /* an errno; 0 if it was read */
    bool is_newer;
    struct source_text text;
};

struct sources {
    const struct source_search *search;
    const struct string_pool *strings; /* has the true bytes of paths that are not UTF-8 */
    const struct binary *binary;       /* to ask debuginfod about; or NULL */
    time_t built;                      /* a file that was modified later is newer than the code */
    ARRAY(struct found_source *) files;
};

/* Never NULL: a file that was not found has no lines. */
const struct found_source *sources_get(struct sources *sources, const char *recorded_path);

/* What is wrong with it and what to do, to free(); or NULL. */
char *source_problem(const struct found_source *source);

void sources_free(struct sources *sources);

#endif
