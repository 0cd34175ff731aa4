/* Looks up frame sizes in Go's table of functions. The input is the section .gopclntab. */
#include "decoder/symbols/go_table.h"
#include "tests/fuzz/target.h"

#define TEXT_START 0x400000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct view section = {0x800000, size, data};
    struct go_table table;
    go_table_open(&table, section, size % 2 ? section : (struct view){0},
                  (struct view){.start = TEXT_START});
    for (uintptr_t address = table.text - 8; address != table.text + 512; address += 4) {
        struct go_function function;
        if (!go_table_find(&table, address, &function))
            continue;
        assert(function.start <= address && address < function.end && function.frame_size >= 0);
        assert(go_function_rule(&function).is_return_site);
    }
    return 0;
}
