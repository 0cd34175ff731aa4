/*
 * A JIT such as LLVM's gives its .eh_frame to the unwinder of exceptions, whose own list is behind
 * a lock. These wrappers turn each entry into frame rules, as if prof_code_add had been called.
 */
#include "libprof/next.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/modules/readable.h"
#include "unwind/rules.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>

#define ENTRY_HEADER_SIZE 8 /* its length, and the distance back to its common entry */
#define RULES_MAX         1024

struct conversion {
    struct cfi cfi;
    struct prof_frame_rule rules[RULES_MAX];
    int32_t saved_links[RULES_MAX];
};

/* Gives the bytes from the first common entry to the end, and in `entries` those to be read. */
static struct view find_table(uintptr_t start, struct view *entries)
{
    struct view known = {0};
    uintptr_t first = start, end = start;
    while (view_covers(known, end, ENTRY_HEADER_SIZE) ||
           readable_extend(&known, end, ENTRY_HEADER_SIZE)) {
        struct cursor header = view_cursor(view_from(known, end));
        size_t size = sizeof(uint32_t) + cursor_fixed(&header, sizeof(uint32_t));
        uintptr_t common = end + sizeof(uint32_t) - cursor_fixed(&header, sizeof(uint32_t));
        if (size < ENTRY_HEADER_SIZE ||
            !(view_covers(known, end, size) || readable_extend(&known, end, size)))
            break;
        end += size;
        /* libgcc takes a whole table, which opens with a common entry. LLVM's unwinder takes one.
         */
        if (end - size == start && common < start) {
            first = memory_is_readable(common, start - common) ? common : start;
            break;
        }
    }
    *entries = view_in_place(start, end - start);
    return view_in_place(first, end - first);
}

static struct prof_frame_rule rule_at(struct cfi *cfi, uintptr_t pc, int32_t *saved_link)
{
    *saved_link = 0;
    struct prof_frame_rule given = {.offset = pc - cfi->fde.start, .base = PROF_FRAME_UNKNOWN};
    if (!cfi_run(cfi, pc)) {
        cfi->row_end = cfi->fde.start + cfi->fde.size;
        return given;
    }
    union rule rule = rule_from_row(cfi);
    if (rule.kind == RULE_OUTERMOST)
        given.base = PROF_FRAME_OUTERMOST;
    else if (rule_is_plain(rule))
        given.base = rule.kind == RULE_SP ? PROF_FRAME_SP : PROF_FRAME_FP;
    given.frame_size = rule.frame_size;
    given.saved_fp = rule.saved_fp;
    *saved_link = rule_saved_pc(rule);
    return given;
}

static void add_function(struct conversion *conversion)
{
    struct cfi *cfi = &conversion->cfi;
    struct prof_code code = {.size = sizeof code,
                             .start = (const void *)cfi->fde.start,
                             .length = cfi->fde.size,
                             .rules = conversion->rules,
                             .saved_links = conversion->saved_links};
    uintptr_t pc = cfi->fde.start;
    for (; pc - cfi->fde.start < cfi->fde.size && code.rule_count < RULES_MAX; pc = cfi->row_end) {
        size_t index = code.rule_count++;
        conversion->rules[index] = rule_at(cfi, pc, &conversion->saved_links[index]);
    }
    code.length = pc - cfi->fde.start; /* the rest of a longer one is left to be inferred */
    prof_code_add(&code);
}

/* Code that the runtime has named through prof_code_add is neither replaced nor removed. */
static bool is_named(uintptr_t address)
{
    struct jit_match match;
    unsigned ticket = jit_read_begin();
    bool has_name = jit_find(address, &match) && match.frame;
    jit_read_end(ticket);
    return has_name;
}

static void follow_table(const void *start, bool is_added)
{
    struct conversion *conversion = malloc(sizeof *conversion);
    if (!conversion)
        return;
    struct fde *fde = &conversion->cfi.fde;
    struct view entries, table = find_table((uintptr_t)start, &entries);
    while (eh_frame_next(table, &entries, fde)) {
        if (!fde->start || is_named(fde->start))
            continue;
        if (is_added)
            add_function(conversion);
        else
            prof_code_remove((const void *)fde->start, fde->size);
    }
    free(conversion);
}

typedef void frame_function(void *table);

struct caller {
    uintptr_t address;
    const char *file;
};

static int find_caller(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct caller *caller = data;
    struct image image = {.bias = module->dlpi_addr,
                          .segments = module->dlpi_phdr,
                          .segment_count = module->dlpi_phnum};
    if (image_segment_at(&image, caller->address, PF_X).size)
        caller->file = module->dlpi_name;
    return caller->file != NULL;
}

/*
 * The definition that the caller would have had without us. It is not in the global scope if a
 * plugin brought it, as under Python; and libgcc is not loaded at all if the linker resolved the
 * name to ours.
 */
static frame_function *hidden_definition(const char *name, frame_function *ours, void *called_from)
{
    frame_function *found = NULL;
    struct caller caller = {.address = (uintptr_t)called_from};
    dl_iterate_phdr(find_caller, &caller);
    void *plugin =
        caller.file && *caller.file ? dlopen(caller.file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (plugin) {
        found = dlsym(plugin, name);
        dlclose(plugin);
    }
    void *libgcc = found && found != ours ? NULL : dlopen("libgcc_s.so.1", RTLD_LAZY);
    if (libgcc)
        return dlsym(libgcc, name);
    return found != ours ? found : NULL;
}

struct wrapped {
    const char *name;
    frame_function *ours;
    frame_function *_Atomic next;
};

static void pass_on(struct wrapped *wrapped, void *table, bool is_added, void *called_from)
{
    int saved_errno = errno;
    if (table)
        follow_table(table, is_added);
    if (!wrapped->next)
        wrapped->next = dlsym(RTLD_NEXT, wrapped->name);
    frame_function *next =
        wrapped->next ?: hidden_definition(wrapped->name, wrapped->ours, called_from);
    errno = saved_errno;
    if (next)
        next(table);
}

WRAPPER(void, __register_frame, void *table)
{
    static struct wrapped wrapped = {.name = "__register_frame", .ours = wrapped___register_frame};
    pass_on(&wrapped, table, true, __builtin_return_address(0));
}

WRAPPER(void, __deregister_frame, void *table)
{
    static struct wrapped wrapped = {.name = "__deregister_frame",
                                     .ours = wrapped___deregister_frame};
    pass_on(&wrapped, table, false, __builtin_return_address(0));
}
