#include "decoder/outside/target/modules.h"

#include "common/search.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* Puts one item in place of those from `first` up to `last`, and gives it. */
#define REPLACE_RUN(array, first, last)                                                            \
    ({                                                                                             \
        size_t after_ = (array)->count - (last);                                                   \
        ARRAY_EXTEND(array, 1);                                                                    \
        memmove((array)->items + (first) + 1, (array)->items + (last),                             \
                after_ * sizeof *(array)->items);                                                  \
        (array)->count = (first) + 1 + after_;                                                     \
        (array)->items + (first);                                                                  \
    })

static uintptr_t start_of(const struct module *module)
{
    return module_code(module).start;
}

static uintptr_t end_of(const struct module *module)
{
    return start_of(module) + module_code(module).size;
}

static void remove_overlapping(struct modules *modules, struct files *files, uintptr_t start,
                               uintptr_t end)
{
    size_t kept = 0;
    for (size_t i = 0; i < modules->loaded.count; i++) {
        struct module module = modules->loaded.items[i];
        if (start_of(&module) < end && end_of(&module) > start)
            files_release(files, module.file);
        else
            modules->loaded.items[kept++] = module;
    }
    modules->loaded.count = kept;
}

static void add_loaded(struct modules *modules, struct files *files, struct module module)
{
    remove_overlapping(modules, files, start_of(&module), end_of(&module));
    size_t index = PARTITION_POINT(i, modules->loaded.count,
                                   start_of(&modules->loaded.items[i]) < start_of(&module));
    *REPLACE_RUN(&modules->loaded, index, index) = module;
}

static void add_generated(struct modules *modules, uintptr_t start, uintptr_t end)
{
    const struct address_range *all = modules->generated.items;
    size_t count = modules->generated.count;
    size_t first = PARTITION_POINT(i, count, all[i].start + all[i].size < start);
    size_t last = PARTITION_POINT(i, count, all[i].start <= end);
    if (first < last) {
        start = MIN(start, all[first].start);
        end = MAX(end, all[last - 1].start + all[last - 1].size);
    }
    *REPLACE_RUN(&modules->generated, first, last) = (struct address_range){start, end - start};
}

/* Some programs move their own code to huge pages, or make part of their data executable. */
static bool is_within_program(const struct modules *modules, const struct mapping *mapping)
{
    const struct module *first = modules->loaded.items;
    return modules->loaded.count && mapping->start >= first->start &&
           mapping->end <= first->start + first->file->image.size + getpagesize();
}

void modules_add(struct modules *modules, struct files *files, pid_t tid,
                 const struct mapping *mapping)
{
    struct module module = {.file = files_get(files, tid, mapping), .code = *mapping};
    module.code.path = NULL;
    if (module.file && file_start(module.file, mapping, &module.start)) {
        add_loaded(modules, files, module);
        return;
    }
    /* Otherwise the loader is reserving the file's range, or has made its data executable. */
    if (module.file) {
        files_release(files, module.file);
        return;
    }
    if (!is_within_program(modules, mapping))
        remove_overlapping(modules, files, mapping->start, mapping->end);
    if (*mapping->path != '[' || !strncmp(mapping->path, "[anon", 5) ||
        !strcmp(mapping->path, "[heap]"))
        add_generated(modules, mapping->start, mapping->end);
}

struct reading {
    struct modules found;
    const struct modules *before;
    struct files *files;
    pid_t tid;
};

/* A module that is still in its place needs no search for its file. */
static void take_mapping(void *context, const struct mapping *mapping)
{
    struct reading *reading = context;
    const struct module *known = modules_at(reading->before, mapping->start);
    uintptr_t start;
    if (known && mapping->inode && known->file->inode == mapping->inode &&
        known->file->device == mapping->device && file_start(known->file, mapping, &start) &&
        start == known->start) {
        known->file->users++;
        add_loaded(&reading->found, reading->files, *known);
    } else {
        modules_add(&reading->found, reading->files, reading->tid, mapping);
    }
}

bool modules_read(struct modules *modules, struct files *files, pid_t tid)
{
    struct reading reading = {.before = modules, .files = files, .tid = tid};
    proc_code_mappings(tid, take_mapping, &reading);
    if (!reading.found.loaded.count && !reading.found.generated.count)
        return false;
    modules_free(modules, files);
    *modules = reading.found;
    return true;
}

void modules_copy(struct modules *copy, const struct modules *original)
{
    for (size_t i = 0; i < original->loaded.count; i++) {
        original->loaded.items[i].file->users++;
        ARRAY_PUSH(&copy->loaded, original->loaded.items[i]);
    }
    for (size_t i = 0; i < original->generated.count; i++)
        ARRAY_PUSH(&copy->generated, original->generated.items[i]);
}

const struct module *modules_at(const struct modules *modules, uintptr_t address)
{
    const struct module *all = modules->loaded.items;
    size_t count = PARTITION_POINT(i, modules->loaded.count, start_of(&all[i]) <= address);
    return count && address < end_of(&all[count - 1]) ? &all[count - 1] : NULL;
}

const struct module *modules_named(const struct modules *modules, const char *prefix)
{
    for (size_t i = 0; i < modules->loaded.count; i++) {
        const char *path = modules->loaded.items[i].file->path;
        if (!strncmp(basename(path), prefix, strlen(prefix)))
            return &modules->loaded.items[i];
    }
    return NULL;
}

bool modules_is_generated(const struct modules *modules, uintptr_t address)
{
    const struct address_range *all = modules->generated.items;
    size_t count = PARTITION_POINT(i, modules->generated.count, all[i].start <= address);
    return count && address_range_holds(all[count - 1], address);
}

void modules_free(struct modules *modules, struct files *files)
{
    for (size_t i = 0; i < modules->loaded.count; i++)
        files_release(files, modules->loaded.items[i].file);
    free(modules->loaded.items);
    free(modules->generated.items);
    *modules = (struct modules){0};
}
