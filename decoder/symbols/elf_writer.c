#include "decoder/symbols/elf_writer.h"

#include "common/array.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define ALIGNMENT 8

struct output {
    int descriptor;
    uint64_t size;
    bool failed;
};

/* Gives the offset. */
static uint64_t append(struct output *output, const void *data, size_t size)
{
    uint64_t offset = roundup(output->size, ALIGNMENT);
    output->failed |= size && pwrite(output->descriptor, data, size, offset) != (ssize_t)size;
    output->size = offset + size;
    return offset;
}

int elf_write(const Elf64_Ehdr *model, const struct new_section *sections, size_t count)
{
    struct output output = {memfd_create("elf", MFD_CLOEXEC), sizeof *model, false};
    ARRAY(Elf64_Shdr) headers = {0};
    ARRAY(char) names = {0};
    ARRAY_EXTEND(&headers, 1);
    ARRAY_EXTEND(&names, 1);
    for (size_t i = 0; i < count; i++) {
        Elf64_Shdr header = sections[i].header;
        header.sh_type = header.sh_type ?: SHT_PROGBITS;
        header.sh_name = names.count;
        header.sh_offset = append(&output, sections[i].contents.data, sections[i].contents.size);
        header.sh_size = sections[i].contents.size;
        ARRAY_PUSH(&headers, header);
        size_t size = strlen(sections[i].name) + 1;
        memcpy(ARRAY_EXTEND(&names, size), sections[i].name, size);
    }
    ARRAY_PUSH(&headers, ((Elf64_Shdr){.sh_type = SHT_STRTAB,
                                       .sh_offset = append(&output, names.items, names.count),
                                       .sh_size = names.count}));

    Elf64_Ehdr header = *model;
    header.e_phoff = header.e_phnum = 0;
    header.e_shoff = append(&output, headers.items, headers.count * sizeof *headers.items);
    header.e_shentsize = sizeof *headers.items;
    header.e_shnum = headers.count;
    header.e_shstrndx = headers.count - 1;
    output.size = 0;
    append(&output, &header, sizeof header);
    free(headers.items);
    free(names.items);
    if (output.failed && output.descriptor >= 0)
        close(output.descriptor);
    return output.failed ? -1 : output.descriptor;
}
