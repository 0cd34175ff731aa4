#include "decoder/outside/stack/remote_space.h"

#include "decoder/outside/stack/go_stacks.h"
#include "unwind/lost_link.h"

#include <stdlib.h>
#include <sys/param.h>

#define SCRATCH_SIZE       (16u << 20) /* touched only as far as a walk reads */
#define STACK_READ_SIZE    (8u << 10)
#define STACK_SIZE_USUAL   (8u << 20)
#define STACK_SWITCHES_MAX 16
#define LOADER_ENTRY_SIZE  128
#define PROGRAM_ENTRY_SIZE 32

static struct remote_space *remote_of(struct address_space *space)
{
    return (struct remote_space *)space;
}

static const struct module *loaded_module_at(struct remote_space *remote, uintptr_t address)
{
    const struct module *module = modules_at(remote->modules, address);
    if (module && !module->file->is_loaded)
        files_load(remote->files, module->file, remote->tid, module->code);
    return module;
}

static struct view read_live(struct remote_space *remote, uintptr_t address, size_t size)
{
    if (size > SCRATCH_SIZE - remote->scratch_used)
        return (struct view){0};
    uint8_t *copy = remote->scratch + remote->scratch_used;
    size = proc_read_memory(remote->tid, address, copy, size);
    remote->scratch_used += roundup(size, WORD_SIZE);
    return (struct view){address, size, copy};
}

/* Code and tables, which do not change under a walk. Nothing for any other memory. */
static struct view read_code(struct remote_space *remote, uintptr_t address, size_t size)
{
    const struct module *module = loaded_module_at(remote, address);
    if (module) {
        struct image image = module_image(module);
        if (!image_segment_at(&image, address, PF_W).size)
            return image_segment_at(&image, address, 0);
    }
    /* A thread's stack can be executable too. */
    bool is_code = modules_is_generated(remote->modules, address) &&
                   (address - remote->copy.start >= STACK_SIZE_USUAL ||
                    !modules_is_generated(remote->modules, remote->copy.start));
    return is_code ? read_live(remote, address, size) : (struct view){0};
}

static struct view read_stack(struct remote_space *remote, uintptr_t address, size_t size)
{
    remote->wanted_more = true;
    if (remote->source == STACK_LIVE)
        return read_live(remote, address & -PAGE_BYTES, MAX(STACK_READ_SIZE, size + PAGE_BYTES));
    if (remote->source == STACK_WATCHED)
        return watched_pages_read(remote->watched, remote->tid, address, remote->now);
    return (struct view){0};
}

static bool read_remote(struct address_space *space, struct view *view, uintptr_t address,
                        size_t size)
{
    struct remote_space *remote = remote_of(space);
    struct view found = remote->copy;
    if (!view_covers(found, address, size))
        found = remote->red_zone;
    if (!view_covers(found, address, size))
        found = remote->last_read;
    if (!view_covers(found, address, size))
        found = read_code(remote, address, size);
    if (!found.size)
        found = remote->last_read = read_stack(remote, address, size);
    if (!view_covers(found, address, size))
        return false;
    *view = found;
    return true;
}

bool remote_space_word(struct remote_space *space, uintptr_t address, uintptr_t *word)
{
    return space_read_word(&space->space, &(struct view){0}, address, word);
}

static struct module_span find_module(struct address_space *space, uintptr_t address, bool is_guess)
{
    (void)is_guess;
    struct remote_space *remote = remote_of(space);
    const struct module *module = loaded_module_at(remote, address);
    if (!module) {
        remote->met_unknown |= !modules_is_generated(remote->modules, address);
        return (struct module_span){0};
    }
    struct image image = module_image(module);
    image.size = module_code(module).start + module_code(module).size - image.start;
    return module_span_of(&image, module->file->record.id);
}

static bool find_image(struct address_space *space, uintptr_t address, struct image *image)
{
    const struct module *module = loaded_module_at(remote_of(space), address);
    if (module)
        *image = module_image(module);
    return module;
}

static bool find_runtime_code(struct address_space *space, uintptr_t address,
                              struct code_site *site)
{
    struct remote_space *remote = remote_of(space);
    struct go_function function;
    if (remote->libprof &&
        libprof_find_code(remote->libprof, remote->uplink, remote->tid, address, site))
        return true;
    if (!loaded_module_at(remote, address) || !go_function_at(remote->modules, address, &function))
        return false;
    *site = (struct code_site){0, go_function_rule(&function)};
    return true;
}

static bool has_runtime_code(struct address_space *space, struct module_span span)
{
    struct remote_space *remote = remote_of(space);
    const struct module *module = modules_at(remote->modules, span.start + span.size - 1);
    return remote->libprof || (module && module->file->go.function_count);
}

uint64_t remote_space_frame(struct remote_space *space, uintptr_t address)
{
    struct code_site site;
    if (find_runtime_code(&space->space, address, &site) && site.frame)
        return site.frame;
    struct module_span module = find_module(&space->space, address, false);
    return module.id ? frame_make(module.id, address - module.start) : address & ~FRAME_HAS_ID;
}

struct remote_space *remote_space_new(struct files *files, struct uplink *uplink)
{
    struct remote_space *remote =
        allocated(aligned_alloc(_Alignof(struct remote_space), sizeof *remote));
    memset(remote, 0, sizeof *remote);
    remote->space = (struct address_space){
        .read = read_remote,
        .find_module = find_module,
        .find_image = find_image,
        .find_runtime_code = find_runtime_code,
        .has_runtime_code = has_runtime_code,
        .rules = &remote->rules,
    };
    remote->files = files;
    remote->uplink = uplink;
    remote->scratch = allocated(malloc(SCRATCH_SIZE));
    return remote;
}

void remote_space_free(struct remote_space *space)
{
    free(space->scratch);
    free(space);
}

/*
 * After `pop %rbp`, a function's rule still says that the register lies on the stack. That slot is
 * under the stack pointer, where the kernel copies nothing, but it holds what the register does.
 * Go on Arm always keeps it there. Its rules do not depend on the value.
 */
static void imagine_red_zone(struct remote_space *remote, const struct registers *registers)
{
    for (size_t i = 0; i < COUNT_OF(remote->red_zone_words); i++)
        remote->red_zone_words[i] = registers->value[REGISTER_FP];
    size_t size = remote->source == STACK_LIVE ? 0 : sizeof remote->red_zone_words;
    remote->red_zone =
        (struct view){remote->copy.start - size, size, (const uint8_t *)remote->red_zone_words};
}

/* The entry point of the loader, or of a musl program, has no unwind rule to say that it is a root.
 */
static bool is_entry_code(const struct modules *modules, uintptr_t pc)
{
    const struct module *module = modules_at(modules, pc);
    if (!module)
        return false;
    const Elf64_Ehdr *header = (const void *)module->file->image.file.data;
    return header->e_entry &&
           pc - module_bias(module) - header->e_entry <
               (module == modules_named(modules, "ld-") ? LOADER_ENTRY_SIZE : PROGRAM_ENTRY_SIZE);
}

static void append(struct stack_trace *trace, const struct stack_trace *part)
{
    memcpy(trace->frames + trace->depth, part->frames, part->depth * sizeof *part->frames);
    if (trace->stack_pointers)
        memcpy(trace->stack_pointers + trace->depth, part->stack_pointers,
               part->depth * sizeof *part->stack_pointers);
    trace->depth += part->depth;
    trace->end = part->end;
}

void remote_space_walk(struct remote_space *space, struct registers *registers,
                       struct stack_trace *trace)
{
    static uintptr_t stack_pointers[STACK_DEPTH_MAX];
    static struct stack_trace part = {.stack_pointers = stack_pointers};
    space->wanted_more = space->met_unknown = false;
    space->scratch_used = 0;
    space->last_read = (struct view){0};
    imagine_red_zone(space, registers);

    struct walk_request request = {.space = &space->space,
                                   .registers = *registers,
                                   .max_frames = STACK_DEPTH_MAX,
                                   .stack = space->copy};
    walk_stack_finding_link(&space->walker, &request, trace);
    *registers = space->walker.walk.registers;
    for (int i = 0; i < STACK_SWITCHES_MAX && trace->end == WALK_NO_RULE &&
                    go_leave_system_stack(space, registers);
         i++) {
        request.registers = *registers;
        request.is_return_address = true;
        request.max_frames = STACK_DEPTH_MAX - trace->depth;
        walk_stack(&space->walker, &request, &part);
        append(trace, &part);
        *registers = space->walker.walk.registers;
    }
    if (trace->end != WALK_COMPLETE && is_entry_code(space->modules, registers->value[REGISTER_PC]))
        trace->end = WALK_COMPLETE;
}
