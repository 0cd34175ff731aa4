/* Reads the interval between samples of allocations. It calls nothing that allocates. */
#ifndef COMMON_BYTE_COUNT_H
#define COMMON_BYTE_COUNT_H

#include <stdint.h>
#include <string.h>
#include <strings.h>

#define BYTE_COUNT_MAX      (1u << 30)
#define BYTE_COUNT_EXPECTED "a size from 1 byte to 1 GiB, such as 4096, 64K or 1.5MiB"

/* K, KB and KiB all mean 1024, in either case. Gives 0 for what is not such a size. */
static inline uint32_t byte_count_parse(const char *text)
{
    static const char spaces[] = " \t\r\n";
    double count = 0, place = 1;
    for (text += strspn(text, spaces); *text >= '0' && *text <= '9'; text++)
        count = count * 10 + (*text - '0');
    for (text += *text == '.'; *text >= '0' && *text <= '9'; text++)
        count += (*text - '0') * (place /= 10);
    text += strspn(text, spaces);
    int prefix = *text | 0x20, shift = prefix == 'k'   ? 10
                                       : prefix == 'm' ? 20
                                       : prefix == 'g' ? 30
                                                       : 0;
    if (shift)
        text += strncasecmp(text + 1, "ib", 2) ? 1 : 2;
    text += (*text | 0x20) == 'b';
    count *= 1u << shift;
    if (text[strspn(text, spaces)] || count > BYTE_COUNT_MAX || (!shift && place < 1))
        return 0;
    return (uint32_t)count;
}

#endif
