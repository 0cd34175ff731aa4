/* A method's file and lines, which Mono knows under --debug from an .mdb or a portable .pdb. */
#ifndef LIBPROF_MONO_SOURCE_LINES_H
#define LIBPROF_MONO_SOURCE_LINES_H

#include "libprof/prof.h"

#include <mono/metadata/profiler.h>

/* Fills in `file`, `line` and `lines` where they are known. */
void source_lines_find(struct prof_code *code, MonoMethod *method);

void source_lines_free(struct prof_code *code);

#endif
