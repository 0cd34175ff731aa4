#include "profd/utf8.h"

#include "common/array.h"

#include <stdlib.h>
#include <unistr.h>

char *utf8_repaired(struct bytes bytes)
{
    size_t room = 3 * bytes.size + 1, size = 0;
    uint8_t *valid = allocated(calloc(room, 1));
    for (size_t at = 0; at < bytes.size && bytes.data[at];) {
        ucs4_t character;
        at += u8_mbtouc(&character, bytes.data + at, bytes.size - at);
        size += u8_uctomb(valid + size, character, room - size);
    }
    return (char *)valid;
}
