#include "libprof/signal/modules/own_search_table.h"

#include "libprof/signal/os/kernel.h"

#include <stdatomic.h>

static void *map_rows(size_t size)
{
    long rows = kernel_map(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return rows < 0 ? NULL : (void *)rows;
}

static void make_from_file(const struct module_file *file, struct image *image)
{
    int descriptor = module_file_open(file);
    if (descriptor < 0)
        return;
    long size = KERNEL(lseek, descriptor, 0L, SEEK_END);
    long contents = kernel_map(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    KERNEL(close, descriptor);
    if (contents < 0)
        return;
    search_table_add(image, bytes_of((const void *)contents, size), map_rows);
    KERNEL(munmap, contents, size);
}

/* Threads that meet the module together each make the same table, and the first one's is kept. */
void own_search_table_get(struct own_search_table *table, const struct module_file *file,
                          struct image *image)
{
    if (!table->is_made) {
        make_from_file(file, image);
        struct view made = image->search_table;
        const uint8_t *none = NULL;
        if (made.size) {
            table->size = made.size;
            if (!atomic_compare_exchange_strong(&table->rows, &none, made.data))
                KERNEL(munmap, made.data, made.size);
        }
        table->is_made = true;
    }
    const uint8_t *rows = table->rows;
    image->search_table = (struct view){image->start, rows ? table->size : 0, rows};
}
