/* What a binary's names were read from. Of two sources of names, the later in this list wins. */
#ifndef FORMAT_NAME_QUALITY_H
#define FORMAT_NAME_QUALITY_H

enum name_quality {
    NAMES_NONE,
    NAMES_EXPORTED, /* the dynamic symbols of a stripped binary */
    NAMES_BUILT_IN, /* a table that survives stripping: Go's, or MiniDebugInfo */
    NAMES_SYMBOL_TABLE,
    NAMES_PARTIAL_DWARF, /* a .dwo, .dwp or dwz file was missing */
    NAMES_DWARF,
};

#endif
