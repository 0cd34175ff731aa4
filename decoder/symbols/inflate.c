#include "decoder/symbols/inflate.h"

#include "common/array.h"
#include "format/cursor.h"

#include <gelf.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <zstd.h>

#define COMPRESSION_ZSTD 2    /* ELFCOMPRESS_ZSTD, which glibc has from 2.37 */
#define RATIO_MAX        1032 /* the most that zlib can reach */

static bool decompress(uint32_t method, struct bytes packed, void *plain, size_t size)
{
    if (method == COMPRESSION_ZSTD)
        return ZSTD_decompress(plain, size, packed.data, packed.size) == size;
    if (method != ELFCOMPRESS_ZLIB)
        return false;
    struct libdeflate_decompressor *zlib = allocated(libdeflate_alloc_decompressor());
    bool whole = libdeflate_zlib_decompress(zlib, packed.data, packed.size, plain, size, NULL) ==
                 LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(zlib);
    return whole;
}

void *inflate_section(Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Chdr compression;
    if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &compression))
        return NULL;
    /* Which of the two libdw reads depends on its release. */
    Elf_Data *data = elf_getdata(section, NULL), *raw = elf_rawdata(section, NULL);
    if (!data || !raw || compression.ch_size / RATIO_MAX > raw->d_size)
        return NULL;
    struct bytes packed =
        bytes_of((uint8_t *)raw->d_buf + sizeof compression, raw->d_size - sizeof compression);
    void *plain = malloc(compression.ch_size);
    if (!plain || !decompress(compression.ch_type, packed, plain, compression.ch_size)) {
        free(plain);
        return NULL;
    }
    data->d_buf = raw->d_buf = plain;
    data->d_size = raw->d_size = header.sh_size = compression.ch_size;
    header.sh_flags &= ~SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
    return plain;
}
