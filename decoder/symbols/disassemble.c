#include "decoder/symbols/disassemble.h"

#include <dis-asm.h>
#include <inttypes.h>
#include <stdarg.h>

struct listing {
    char text[256];
    size_t length;
    uint64_t target;
};

__attribute__((format(printf, 2, 0))) static int append(struct listing *listing, const char *format,
                                                        va_list arguments)
{
    char *end = listing->text + listing->length;
    int length = vsnprintf(end, sizeof listing->text - listing->length, format, arguments);
    listing->length += strlen(end);
    return length;
}

__attribute__((format(printf, 2, 3))) static int print(void *listing, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = append(listing, format, arguments);
    va_end(arguments);
    return length;
}

/* binutils 2.39 added a second printer, for styled text. */
#ifdef BINUTILS_HAS_NO_STYLES
#define PRINTERS print
#else
#define PRINTERS print, print_styled

__attribute__((format(printf, 3, 4))) static int
print_styled(void *listing, enum disassembler_style style, const char *format, ...)
{
    (void)style;
    va_list arguments;
    va_start(arguments, format);
    int length = append(listing, format, arguments);
    va_end(arguments);
    return length;
}
#endif

static void print_address(bfd_vma address, struct disassemble_info *info)
{
    struct listing *listing = info->stream;
    listing->target = address;
    print(listing, "%" PRIx64, (uint64_t)address);
}

bool disassemble(const struct elf_file *image, uint64_t start, uint64_t size,
                 instruction_receiver *receive, void *context)
{
    struct elf_section code = elf_file_code_at(image, start);
    enum bfd_architecture architecture = bfd_get_arch(image->bfd);
    disassembler_ftype decode =
        disassembler(architecture, false, bfd_get_mach(image->bfd), image->bfd);
    if (!code.contents.size || !decode)
        return false;

    struct listing listing;
    struct disassemble_info info;
    init_disassemble_info(&info, &listing, PRINTERS);
    info.arch = architecture;
    info.mach = bfd_get_mach(image->bfd);
    info.buffer = (bfd_byte *)code.contents.data;
    info.buffer_vma = code.address;
    info.buffer_length = code.contents.size;
    info.print_address_func = print_address;
    disassemble_init_for_target(&info);

    for (uint64_t address = start; address - start < size;) {
        listing = (struct listing){0};
        int length = decode(address, &info);
        if (length <= 0)
            break;
        receive(context,
                &(struct listed_instruction){address, length, listing.target, listing.text});
        address += length;
    }
    disassemble_free_target(&info);
    return true;
}
