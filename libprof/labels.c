/* What a program says of a thread's samples: its name and its labels. */
#include "libprof/signal/output/labels.h"
#include "libprof/options.h"
#include "libprof/signal/threads/waiting.h"
#include "libprof/thread_lifetime.h"

/* A wait that has ended is charged first, since it belongs under the old name and labels. */
static void lock_identity(struct thread *self)
{
    lock(&self->locked);
    if (is_sampling() && (self->waiting.parking || self->waiting.since))
        waiting_resume(self);
}

int prof_thread_name(const char *name)
{
    if (!name)
        return -EINVAL;
    struct thread *self = thread_self();
    char copy[NAME_SIZE] = {0};
    text_copy(copy, sizeof copy, name);
    ENTER_SECTION(is_dormant() ? 0 : -ESRCH);
    if (!self)
        return -ENOMEM;
    lock_identity(self);
    memcpy(self->identity.name, copy, sizeof copy);
    self->naming.by_program = true;
    self->identity.id = 0;
    unlock(&self->locked);
    return 0;
}

/* A NULL value removes the key, and a NULL key removes them all. */
static int change_label(const char *key, const char *value)
{
    struct thread *self = thread_self();
    uint8_t changed[LABELS_SIZE_MAX], pairs[LABELS_SIZE_MAX];
    struct writer pair = writer_over(changed, sizeof changed);
    writer_string(&pair, bytes_of_text(key ?: "", LABELS_SIZE_MAX));
    writer_string(&pair, bytes_of_text(value ?: "", LABELS_SIZE_MAX));
    if (pair.failed)
        return value ? -E2BIG : 0;
    struct writer writer = writer_over(pairs, sizeof pairs);
    if (self && key)
        labels_put_except(&writer, bytes_of(self->identity.labels, self->identity.labels_size),
                          writer_bytes(&pair));
    if (value)
        writer_put(&writer, changed, pair.size);
    if (writer.failed)
        return -E2BIG;

    ENTER_SECTION(is_dormant() ? 0 : -ESRCH);
    if (!self)
        return -ENOMEM;
    lock_identity(self);
    memcpy(self->identity.labels, pairs, writer.size);
    self->identity.labels_size = writer.size;
    self->identity.labels_id = labels_id(writer_bytes(&writer));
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
