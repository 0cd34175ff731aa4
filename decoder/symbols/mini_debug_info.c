#include "decoder/symbols/mini_debug_info.h"

#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>

#define PLAIN_SIZE_MAX     (512u << 20)
#define DECODER_MEMORY_MAX (128u << 20) /* twice what xz -9 needs */

static bool decompress(struct bytes packed, int file)
{
    lzma_stream xz = {.next_in = packed.data, .avail_in = packed.size};
    lzma_ret result = lzma_stream_decoder(&xz, DECODER_MEMORY_MAX, 0);
    while (result == LZMA_OK && xz.total_out < PLAIN_SIZE_MAX) {
        uint8_t plain[64 << 10];
        xz.next_out = plain;
        xz.avail_out = sizeof plain;
        result = lzma_code(&xz, LZMA_FINISH);
        if (write(file, plain, xz.next_out - plain) != xz.next_out - plain)
            result = LZMA_MEM_ERROR;
    }
    lzma_end(&xz);
    return result == LZMA_STREAM_END;
}

struct elf_file *mini_debug_info_open(const struct elf_file *image)
{
    struct bytes packed = elf_file_section(image, ".gnu_debugdata").contents;
    int file = packed.size ? memfd_create("symbols", MFD_CLOEXEC) : -1;
    if (file >= 0 && !decompress(packed, file)) {
        close(file);
        return NULL;
    }
    return elf_file_adopt(file, image->path);
}
