/* What a program says of a thread's samples: its name and its labels. */
#include "format/block.h"
#include "libprof/options.h"
#include "libprof/thread_lifetime.h"

#define LABELS_ID_BIT (UINT64_C(1) << 63)

/* A wait that has ended is charged first, since it belongs under the old description. */
static void lock_identity(struct thread *self)
{
    lock(&self->locked);
    if (self->wall.parking || self->wall.waiting_since)
        wall_clock_resume(self);
}

int prof_thread_name(const char *name)
{
    if (!name)
        return -EINVAL;
    struct thread *self = thread_self();
    if (!self)
        return -ENOMEM;
    char copy[NAME_SIZE] = {0};
    text_copy(copy, sizeof copy, name);
    BEGIN_SECTION;
    if (!in_own_process())
        return -ESRCH;
    lock_identity(self);
    memcpy(self->identity.name, copy, sizeof copy);
    self->identity.named = true;
    self->identity.id = 0;
    unlock(&self->locked);
    return 0;
}

/* A NULL value removes the key, and a NULL key removes them all. */
static int change_label(const char *key, const char *value)
{
    struct thread *self = thread_self();
    if (!self)
        return -ENOMEM;
    struct identity *identity = &self->identity;
    uint8_t pairs[LABELS_SIZE_MAX];
    struct writer writer = writer_over(pairs, sizeof pairs);
    struct bytes changed = bytes_of_text(key ?: "", LABELS_SIZE_MAX);
    struct cursor old = cursor_over(bytes_of(identity->labels, key ? identity->labels_size : 0));
    while (old.left) {
        struct bytes old_key = cursor_string(&old), old_value = cursor_string(&old);
        if (old_key.size != changed.size || memcmp(old_key.data, changed.data, changed.size) != 0) {
            writer_string(&writer, old_key);
            writer_string(&writer, old_value);
        }
    }
    if (value) {
        writer_string(&writer, changed);
        writer_string(&writer, bytes_of_text(value, LABELS_SIZE_MAX));
    }
    if (writer.failed)
        return -E2BIG;

    BEGIN_SECTION;
    if (!in_own_process())
        return -ESRCH;
    lock_identity(self);
    memcpy(identity->labels, pairs, writer.size);
    identity->labels_size = writer.size;
    identity->labels_id = writer.size ? block_checksum(writer_bytes(&writer)) | LABELS_ID_BIT : 0;
    unlock(&self->locked);
    return 0;
}

int prof_label_set(const char *key, const char *value)
{
    return key && *key && value ? change_label(key, value) : -EINVAL;
}

int prof_label_clear(const char *key)
{
    return change_label(key, NULL);
}
