/*
 * Names for the addresses of one recorded binary. It knows nothing of profiles, and nothing of
 * libbfd shows through. The names and paths that it returns are untrusted bytes.
 */
#ifndef DECODER_SYMBOLS_SYMBOLS_H
#define DECODER_SYMBOLS_SYMBOLS_H

#include "format/cursor.h"
#include "format/name_quality.h"

/* What was recorded about a binary. */
struct binary_identity {
    const char *path;      /* absolute, or "[vdso]" */
    struct bytes build_id; /* if it is empty, the next two identify the file */
    uint64_t file_size;
    uint64_t file_modified; /* in microseconds since 1970 */
    const char *kept_path;  /* where a store or prof record may have kept a copy; or NULL */
};

/* Where to look besides the usual places: the --symbols options. */
struct symbol_search {
    const char *const *directories;
    size_t directory_count;
    bool offline; /* ask no debuginfod server */
};

enum binary_state {
    BINARY_NAMED,      /* it has a full symbol table or debug information */
    BINARY_STRIPPED,   /* only exported functions have names, and no debug file was found */
    BINARY_VANISHED,   /* while it ran, so only the exported names in its memory are known */
    BINARY_MISSING,    /* there is nothing at its path, and no copy or debug file elsewhere */
    BINARY_CHANGED,    /* the file at its path is not the one that ran, and is not used */
    BINARY_UNREADABLE, /* no permission, not a regular file, or not ELF */
};

struct binary_status {
    enum binary_state state;
    const char *problem;    /* a clause that begins with the path; NULL if the state is NAMED */
    const char *advice;     /* a sentence on how to get names; NULL if the state is NAMED */
    const char *found_path; /* of the file that proved to hold its code; NULL if none did */
    enum name_quality quality;
    int path_error; /* errno from opening the recorded path, or 0 */
};

enum symbol_detail {
    SYMBOLS_FUNCTIONS, /* one frame an address, from the symbol tables; reads no DWARF */
    SYMBOLS_INLINES,   /* also inlined functions, files and lines */
};

struct symbol_frame {
    const char *name;         /* demangled, with its parameters; or MODULE+0xSTART */
    const char *mangled_name; /* equal to `name` if that was not mangled */
    const char *file;         /* of `line`; NULL if unknown */
    uint32_t line;            /* that was running, or that holds the inlined call; 0 if unknown */
    const char *start_file;   /* where the function is declared; NULL if unknown */
    uint32_t start_line;      /* likewise; 0 if unknown */
    /* What tells it from other functions of its name, mostly the source file that it is private
     * to. NULL if its name is unique in the binary. */
    const char *origin;
};

enum code_kind {
    CODE_ORDINARY,
    CODE_SYSCALL_HELPER, /* does its caller's work: see syscall_helpers.h */
    CODE_GO,             /* compiled from Go */
};

struct symbol_chain {
    const struct symbol_frame *frames; /* innermost first; all but the last were inlined */
    size_t depth;                      /* at least 1 */
    bool named;                        /* false if the name is MODULE+0xSTART */
    bool from_memory; /* the file was gone, and the process's memory gave the names */
    enum code_kind kind;
    enum name_quality quality;
    uint64_t start; /* of the symbol or unwind range that holds the address; else the address */
    uint64_t size;  /* of that range; 0 if unknown */
};

/* `index` is the address's place in the batch. The chain and its strings last until it returns. */
typedef void symbol_receiver(void *context, size_t index, const struct symbol_chain *chain);

struct binary;

/*
 * Never NULL: a binary that was not found still resolves, to unnamed chains. It copies the
 * identity, but not the search's directories, which must outlive it.
 */
struct binary *binary_open(const struct binary_identity *identity,
                           const struct symbol_search *search);

/* Valid until the binary is closed. */
const struct binary_status *binary_status(const struct binary *binary);

/* Calls `receive` once for each link-time address, in order. */
void binary_resolve(struct binary *binary, const uint64_t *addresses, size_t count,
                    enum symbol_detail detail, symbol_receiver *receive, void *context);

struct listed_instruction {
    uint64_t address;
    uint64_t size;
    uint64_t target;  /* the address that it jumps to, calls or refers to; else 0 */
    const char *text; /* in AT&T syntax */
};

typedef void instruction_receiver(void *context, const struct listed_instruction *instruction);

/* Calls `receive` for each instruction of the range. False if its code was not found. */
bool binary_disassemble(struct binary *binary, uint64_t start, uint64_t size,
                        instruction_receiver *receive, void *context);

/* One of its source files from debuginfod, if that is on: a local path to free(), or NULL. */
char *binary_download_source(const struct binary *binary, const char *path);

/* An open binary holds descriptors and all its debug information: close each before the next. */
void binary_close(struct binary *binary);

#endif
