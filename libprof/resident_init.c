/* Finds the modules that can never be unloaded. It takes the loader's lock, as no handler may. */
#include "libprof/signal/modules.h"
#include "libprof/signal/resident.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <sys/auxv.h>
#include <ucontext.h>

/* The loader lists the program first. Each of the others is known by an address within it. */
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
    for (int kind = 0; kind < RESIDENT_COUNT; kind++) {
        uintptr_t landmark = ((const uintptr_t *)landmarks)[kind];
        if (!residents.images[kind].size &&
            (kind == RESIDENT_PROGRAM || image_segment_at(&image, landmark, 0).size)) {
            residents.images[kind] = image;
            residents.code[kind] = image_extent(&image, PF_X);
        }
    }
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
    if (residents.images[RESIDENT_PROGRAM].size)
        return;
    uintptr_t landmarks[RESIDENT_COUNT] = {
        [RESIDENT_LIBC] = (uintptr_t)gnu_get_libc_version(),
        [RESIDENT_LIBPROF] = (uintptr_t)note_if_resident,
        [RESIDENT_VDSO] = getauxval(AT_SYSINFO_EHDR),
        [RESIDENT_LOADER] = _r_debug.r_ldbase,
    };
    dl_iterate_phdr(note_if_resident, landmarks);
    residents.images[RESIDENT_PROGRAM].name = (const char *)getauxval(AT_EXECFN);
    residents.images[RESIDENT_VDSO].name = "[vdso]";
    residents.context_exit = find_context_exit();
}
