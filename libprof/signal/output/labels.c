#include "libprof/signal/output/labels.h"

bool labels_have_key(struct bytes pairs, struct bytes key)
{
    for (struct cursor rest = cursor_over(pairs); rest.left; cursor_string(&rest)) {
        struct bytes present = cursor_string(&rest);
        if (present.size == key.size && !memcmp(present.data, key.data, key.size))
            return true;
    }
    return false;
}

void labels_put_except(struct writer *writer, struct bytes pairs, struct bytes replacing)
{
    for (struct cursor rest = cursor_over(pairs); rest.left;) {
        struct bytes key = cursor_string(&rest), value = cursor_string(&rest);
        if (!labels_have_key(replacing, key)) {
            writer_string(writer, key);
            writer_string(writer, value);
        }
    }
}
