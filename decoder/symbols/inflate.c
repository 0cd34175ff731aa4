#include "decoder/symbols/inflate.h"

#include "common/array.h"

#include <elf.h>
#include <libdeflate.h>
#include <zstd.h>

#define COMPRESSION_ZSTD 2    /* ELFCOMPRESS_ZSTD, which glibc has from 2.37 */
#define RATIO_MAX        1032 /* the most that zlib can reach */

uint64_t inflated_size(struct bytes section)
{
    Elf64_Chdr header;
    if (section.size < sizeof header)
        return 0;
    memcpy(&header, section.data, sizeof header);
    return header.ch_size / RATIO_MAX > section.size ? 0 : header.ch_size;
}

bool inflate_section(struct bytes section, void *plain)
{
    Elf64_Chdr header;
    memcpy(&header, section.data, sizeof header);
    struct bytes packed = bytes_of(section.data + sizeof header, section.size - sizeof header);
    if (header.ch_type == COMPRESSION_ZSTD)
        return ZSTD_decompress(plain, header.ch_size, packed.data, packed.size) == header.ch_size;
    if (header.ch_type != ELFCOMPRESS_ZLIB)
        return false;
    struct libdeflate_decompressor *zlib = allocated(libdeflate_alloc_decompressor());
    bool whole = libdeflate_zlib_decompress(zlib, packed.data, packed.size, plain, header.ch_size,
                                            NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(zlib);
    return whole;
}
