/* Goes through the loader's list of modules. That takes the loader's lock, which no handler may. */
#include "libprof/signal/modules/loader.h"
#include "libprof/signal/modules/modules.h"
#include "libprof/signal/modules/permanent.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <sys/auxv.h>
#include <ucontext.h>

/* Weak, so that musl, which lacks them, can load us. */
#pragma weak _r_debug
#pragma weak gnu_get_libc_version
#pragma weak makecontext

static void note(unsigned index, const struct image *image)
{
    permanent.images[index] = *image;
    permanent.modules[index] = (struct permanent_module){image_extent(image, PF_X), image->start,
                                                         module_span_of(image, 0).size, 0};
}

/*
 * `landmarks` holds one address inside each module of enum permanent_kind. The loader lists the
 * program first, then itself among the libraries that the program began with, and adds later ones
 * at the end.
 */
static int note_if_permanent(struct dl_phdr_info *module, size_t size, void *landmarks)
{
    (void)size;
    struct image image = {.bias = module->dlpi_addr,
                          .segments = module->dlpi_phdr,
                          .segment_count = module->dlpi_phnum,
                          .name = module->dlpi_name};
    struct address_range extent = image_extent(&image, 0);
    image.start = extent.start;
    image.size = extent.size;
    bool has_kind = false;
    for (unsigned kind = 0; kind < PERMANENT_KINDS; kind++) {
        uintptr_t landmark = ((const uintptr_t *)landmarks)[kind];
        if (image_segment_at(&image, landmark, 0).size) {
            note(kind, &image);
            has_kind = true;
        }
    }
    if (!has_kind && !permanent.images[PERMANENT_LOADER].size && permanent.count < PERMANENT_MAX)
        note(permanent.count++, &image);
    return 0;
}

/* libc does not export the address, but plants it in any new context: on its stack, or in x30. */
static uintptr_t find_context_exit(void)
{
    uintptr_t words[16 + sizeof(mcontext_t) / WORD_SIZE] = {0};
    ucontext_t context = {.uc_stack = {.ss_sp = words, .ss_size = 16 * sizeof *words}};
    makecontext(&context, modules_init, 0);
    memcpy(words + 16, &context.uc_mcontext, sizeof(mcontext_t));
    for (size_t index = 0; index < sizeof words / sizeof *words; index++)
        if (permanent_holds(PERMANENT_LIBC, words[index]))
            return words[index];
    return 0;
}

void modules_init(void)
{
    if (permanent.count)
        return;
    uintptr_t landmarks[PERMANENT_KINDS] = {
        [PERMANENT_PROGRAM] = getauxval(AT_ENTRY),
        [PERMANENT_LIBC] = (uintptr_t)gnu_get_libc_version(),
        [PERMANENT_LIBPROF] = (uintptr_t)note_if_permanent,
        [PERMANENT_VDSO] = getauxval(AT_SYSINFO_EHDR),
        [PERMANENT_LOADER] = _r_debug.r_ldbase,
    };
    loader_init();
    mapping_granule = getauxval(AT_PAGESZ);
    permanent.count = PERMANENT_KINDS;
    dl_iterate_phdr(note_if_permanent, landmarks);
    /*
     * In a namespace made by dlmopen, the list is a different one, and any module in it can be
     * unloaded.
     */
    if (!permanent.images[PERMANENT_PROGRAM].size || !permanent.images[PERMANENT_LOADER].size)
        permanent.count = PERMANENT_KINDS;
    permanent.images[PERMANENT_PROGRAM].name = (const char *)getauxval(AT_EXECFN);
    permanent.images[PERMANENT_VDSO].name = "[vdso]";
    permanent.context_exit = find_context_exit();
}

static int identify_code(struct dl_phdr_info *module, size_t size, void *scratch)
{
    (void)size;
    for (size_t index = 0; index < module->dlpi_phnum; index++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[index];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            module_find(module->dlpi_addr + segment->p_vaddr, false, scratch);
    }
    return 0;
}

void modules_identify_loaded(void)
{
    struct module_scratch scratch = {0};
    modules_init();
    dl_iterate_phdr(identify_code, &scratch);
}
