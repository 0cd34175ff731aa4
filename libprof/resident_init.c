/* Finds the modules that can never be unloaded. It takes the loader's lock, as no handler may. */
#include "libprof/signal/modules/modules.h"
#include "libprof/signal/modules/resident.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <sys/auxv.h>
#include <ucontext.h>

static void note(unsigned index, const struct image *image)
{
    residents.images[index] = *image;
    residents.modules[index] =
        (struct resident){image_extent(image, PF_X), image->start, span_size_of(image), 0};
}

/*
 * Each kind is known by an address within it. The loader lists the program first, then itself
 * among the libraries that the program began with, and adds later ones at the end.
 */
static int note_if_resident(struct dl_phdr_info *module, size_t size, void *landmarks)
{
    (void)size;
    struct image image = {.bias = module->dlpi_addr,
                          .segments = module->dlpi_phdr,
                          .segment_count = module->dlpi_phnum,
                          .name = module->dlpi_name};
    struct bytes extent = image_extent(&image, 0);
    image.start = (uintptr_t)extent.data;
    image.size = extent.size;
    bool has_kind = false;
    for (unsigned kind = 0; kind < RESIDENT_KINDS; kind++) {
        uintptr_t landmark = ((const uintptr_t *)landmarks)[kind];
        if (image_segment_at(&image, landmark, 0).size) {
            note(kind, &image);
            has_kind = true;
        }
    }
    if (!has_kind && !residents.images[RESIDENT_LOADER].size && residents.count < RESIDENTS_MAX)
        note(residents.count++, &image);
    return 0;
}

/* libc does not export the address, but plants it on the stack of any new context. */
static uintptr_t find_context_exit(void)
{
    uintptr_t stack[16] = {0};
    ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&context, modules_init, 0);
    for (size_t index = 0; index < sizeof stack / sizeof *stack; index++)
        if (resident_holds(RESIDENT_LIBC, stack[index]))
            return stack[index];
    return 0;
}

void modules_init(void)
{
    if (residents.count)
        return;
    uintptr_t landmarks[RESIDENT_KINDS] = {
        [RESIDENT_PROGRAM] = getauxval(AT_ENTRY),
        [RESIDENT_LIBC] = (uintptr_t)gnu_get_libc_version(),
        [RESIDENT_LIBPROF] = (uintptr_t)note_if_resident,
        [RESIDENT_VDSO] = getauxval(AT_SYSINFO_EHDR),
        [RESIDENT_LOADER] = _r_debug.r_ldbase,
    };
    residents.count = RESIDENT_KINDS;
    dl_iterate_phdr(note_if_resident, landmarks);
    /* In a namespace made by dlmopen, the list is another, and any of it can go. */
    if (!residents.images[RESIDENT_PROGRAM].size || !residents.images[RESIDENT_LOADER].size)
        residents.count = RESIDENT_KINDS;
    residents.images[RESIDENT_PROGRAM].name = (const char *)getauxval(AT_EXECFN);
    residents.images[RESIDENT_VDSO].name = "[vdso]";
    residents.context_exit = find_context_exit();
}
