#include "decoder/input/foreign.h"

#include "common/array.h"

#include <ctype.h>

#define MAGIC(text) text, sizeof(text) - 1

static const struct {
    const char *magic;
    size_t size;
    const char *description;
} formats[] = {
    {MAGIC("\xb7PRF"), "starts like a profile, but not one of its blocks is whole"},
    {MAGIC("PERFILE"), "is a perf.data file, not a profile of prof's: read it with 'perf report'"},
    {MAGIC("\177ELF"), "is a program, not a profile: profile it with 'prof record -- PROGRAM'"},
    {MAGIC("MZ"), "is a .NET or Windows program, not a profile: try 'prof record -- mono APP.exe'"},
    {MAGIC("\x1f\x8b"), "is compressed with gzip, or is a pprof file: if it holds a profile of "
                        "prof's, pipe it in with zcat and name the input '-'"},
    {MAGIC("\x28\xb5\x2f\xfd"), "is compressed with zstd: pipe it in with zstdcat and name the "
                                "input '-'"},
    {MAGIC("\3757zXZ"), "is compressed with xz: pipe it in with xzcat and name the input '-'"},
    {MAGIC("\x01\x5a\x50\x4d"), "is from Mono's log profiler: read it with mprof-report, or record "
                                "with 'mono --profile=stat'"},
    {MAGIC("\0\0\0\0\0\0\0\0\3\0\0\0"), "is a gperftools profile: read it with pprof"},
};

const char *foreign_describe(struct bytes start)
{
    if (!start.size)
        return "is empty: nothing was recorded in it";
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (start.size >= formats[i].size && !memcmp(start.data, formats[i].magic, formats[i].size))
            return formats[i].description;
    }
    size_t text = 0;
    size_t zeros = 0;
    for (size_t i = 0; i < start.size; i++) {
        text += start.data[i] < 0x80 && (isprint(start.data[i]) || isspace(start.data[i]));
        zeros += !start.data[i];
    }
    if (text == start.size)
        return "is text, not a profile: 'prof record' writes one";
    if (zeros == start.size)
        return "starts with zeros and holds no block: it may never have reached the disk";
    return "is not a profile: it holds no whole block";
}
