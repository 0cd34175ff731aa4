/* The process changes these structures as we read them, and can make them up: nothing is trusted.
 */
#include "decoder/outside/target/libprof_view.h"

#include "common/search.h"
#include "format/record_decode.h"
#include "format/shared_memory.h"
#include "libprof/signal/modules/jit_index.h"
#include "unwind/python/functions.h"

#include <stdlib.h>
#include <sys/param.h>

#define NODE_ENTRIES_MAX 256
#define TREE_HEIGHT_MAX  16
#define RULES_MAX        (1 << 16)
#define LOOKUP_ATTEMPTS  4
#define ANSWERS_MAX      (1 << 18)

struct remote_slot {
    uintptr_t address;
    pid_t tid;
};

#define READ(tid, address, object)                                                                 \
    (proc_read_memory(tid, (uintptr_t)(address), object, sizeof *(object)) == sizeof *(object))

const struct module *libprof_module(const struct modules *modules)
{
    return modules_named(modules, "libprof.so");
}

enum libprof_state libprof_look(struct libprof_view *view, const struct modules *modules,
                                struct files *files, pid_t tid)
{
    const struct module *module = view->anchor.self ? NULL : libprof_module(modules);
    if (module) {
        files_load(files, module->file, tid, module->code);
        struct view section = file_section(module->file, ANCHOR_SECTION);
        uintptr_t address = section.start + module_bias(module);
        struct anchor found;
        if (section.size && READ(tid, address, &found) && (uintptr_t)found.self == address &&
            found.version == ANCHOR_VERSION)
            view->anchor = found;
    }
    uint32_t state;
    if (!view->anchor.self || !READ(tid, view->anchor.state, &state))
        return LIBPROF_UNKNOWN;
    return !state                          ? LIBPROF_IDLE
           : state == view->anchor.dormant ? LIBPROF_DORMANT
                                           : LIBPROF_SAMPLING;
}

static void replace_text(pid_t tid, const void *address, char text[ANCHOR_TEXT_SIZE])
{
    char found[ANCHOR_TEXT_SIZE] = "";
    if (proc_read_memory(tid, (uintptr_t)address, found, sizeof found - 1) && *found)
        memcpy(text, found, sizeof found);
}

bool libprof_writes_elsewhere(const struct libprof_view *view, pid_t tid, const char *socket)
{
    char own[ANCHOR_TEXT_SIZE] = "", output[ANCHOR_TEXT_SIZE] = "";
    replace_text(tid, view->anchor.socket, own);
    replace_text(tid, view->anchor.output, output);
    return *output || (*own && strcmp(own, socket) != 0);
}

void libprof_describe(const struct libprof_view *view, pid_t pid, char name[ANCHOR_TEXT_SIZE],
                      char service[ANCHOR_TEXT_SIZE], char host[ANCHOR_TEXT_SIZE])
{
    if (view->anchor.self) {
        replace_text(pid, view->anchor.program, name);
        replace_text(pid, view->anchor.service, service);
        replace_text(pid, view->anchor.host, host);
    }
}

static uintptr_t read_column(pid_t tid, const struct anchor_column *address, size_t index)
{
    struct anchor_column column;
    uintptr_t value;
    return READ(tid, address, &column) &&
                   READ(tid, (uintptr_t)column.first + index * column.stride, &value)
               ? value
               : 0;
}

static bool slot_is_of(struct libprof_view *view, size_t index, pid_t tid, pid_t inner_tid)
{
    struct remote_slot *slot = &view->slots.items[index];
    slot->address = slot->address ?: read_column(tid, view->anchor.slots, index);
    if (!READ(tid, slot->address + view->anchor.thread.tid, &slot->tid))
        slot->tid = 0;
    return slot->tid == inner_tid;
}

/* Slots never move, and a thread is most likely in one that was free or new at the last search. */
uintptr_t libprof_find_slot(struct libprof_view *view, pid_t tid, pid_t inner_tid)
{
    uint32_t count;
    if (!view->anchor.self || !READ(tid, view->anchor.slot_count, &count) || count > RING_COUNT_MAX)
        return 0;
    if (count > view->slots.count)
        ARRAY_EXTEND(&view->slots, count - view->slots.count);
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < count; i++) {
            pid_t last_seen = view->slots.items[i].tid;
            int likelihood = last_seen == inner_tid ? 0 : !last_seen ? 1 : 2;
            if (likelihood == round && slot_is_of(view, i, tid, inner_tid))
                return view->slots.items[i].address;
        }
    }
    return 0;
}

static bool are_pairs(struct bytes labels)
{
    struct cursor pairs = cursor_over(labels);
    while (pairs.left) {
        cursor_string(&pairs);
        cursor_string(&pairs);
    }
    return !pairs.failed;
}

void libprof_read_identity(const struct libprof_view *view, pid_t tid, uintptr_t slot,
                           struct thread_identity *identity)
{
    const struct anchor_thread *at = &view->anchor.thread;
    uint8_t has_name;
    size_t size;
    if (READ(tid, slot + at->has_name, &has_name) && has_name)
        replace_text(tid, (const void *)(slot + at->name), identity->name);
    if (READ(tid, slot + at->labels_size, &size) && size <= sizeof identity->labels &&
        proc_read_memory(tid, slot + at->labels, identity->labels, size) == size &&
        are_pairs(bytes_of(identity->labels, size)))
        identity->labels_size = size;
}

/* The address of the code under the greatest key that is at most `key`, or 0. */
static uintptr_t search_tree(pid_t tid, uintptr_t node, uintptr_t key)
{
    for (int level = 0; node && level < TREE_HEIGHT_MAX; level++) {
        struct jit_node head;
        struct jit_entry entries[NODE_ENTRIES_MAX];
        if (!READ(tid, node, &head) || head.count > NODE_ENTRIES_MAX)
            break;
        size_t count = proc_read_memory(tid, node + offsetof(struct jit_node, entries), entries,
                                        head.count * sizeof *entries) /
                       sizeof *entries;
        size_t rank = PARTITION_POINT(i, count, entries[i].key <= key);
        node = rank ? (uintptr_t)entries[rank - 1].value : 0;
        if (!head.height)
            return node;
    }
    return 0;
}

static uintptr_t address_of_frame(struct libprof_view *view, pid_t tid, uint64_t frame)
{
    uint32_t id = frame_id(frame);
    if (id_is_python(id))
        return frame;
    if (id > RULE_CACHE_ID_MAX) {
        struct jit_index index;
        struct jit_code code;
        return READ(tid, view->anchor.jit_index, &index) &&
                       READ(tid, search_tree(tid, (uintptr_t)index.by_id, id), &code) &&
                       code.id == id
                   ? code.start + frame_offset(frame)
                   : 0;
    }
    if (!id)
        return frame;
    if (id > view->module_addresses.count)
        ARRAY_EXTEND(&view->module_addresses, id - view->module_addresses.count);
    uintptr_t *start = &view->module_addresses.items[id - 1];
    *start = *start ?: read_column(tid, view->anchor.module_addresses, id - 1);
    return *start ? *start + frame_offset(frame) : 0;
}

static bool copy_stack(const struct anchor_thread *at, pid_t tid, uintptr_t slot,
                       struct stack_trace *trace)
{
    uintptr_t *own_pointers = trace->stack_pointers;
    size_t head = offsetof(struct stack_trace, frames);
    bool has_head = proc_read_memory(tid, slot + at->stack, trace, head) == head;
    trace->stack_pointers = own_pointers;
    size_t size = trace->depth * sizeof *trace->frames;
    uint8_t is_locked;
    return has_head && trace->depth && trace->depth <= STACK_DEPTH_MAX &&
           (unsigned)trace->end < WALK_END_COUNT &&
           proc_read_memory(tid, slot + at->stack + head, trace->frames, size) == size &&
           READ(tid, slot + at->is_locked, &is_locked) && !is_locked;
}

/* Two equal copies, with no walk under way at the end of either, are of one stack. */
bool libprof_read_stack(struct libprof_view *view, pid_t tid, uintptr_t slot,
                        struct stack_trace *trace)
{
    static struct stack_trace again;
    if (!copy_stack(&view->anchor.thread, tid, slot, trace) ||
        !copy_stack(&view->anchor.thread, tid, slot, &again) || again.depth != trace->depth ||
        memcmp(again.frames, trace->frames, trace->depth * sizeof *trace->frames) != 0)
        return false;
    uint32_t depth = 0;
    for (uint32_t i = 0; i < trace->depth; i++) {
        uintptr_t address = address_of_frame(view, tid, again.frames[i]);
        if (address)
            trace->frames[depth++] = address;
        else if (i) /* the first frame may be only a name, such as that of an allocated class */
            return false;
    }
    return (trace->depth = depth);
}

static uint32_t read_python_function(const struct libprof_view *view, struct uplink *uplink,
                                     pid_t tid, size_t index)
{
    uintptr_t table; /* a struct python_functions, in the process */
    struct python_function function;
    uint8_t bytes[PYTHON_RECORD_SIZE_MAX];
    struct code_record code;
    size_t entry = offsetof(struct python_functions, entries) + index * sizeof function;
    if (!READ(tid, view->anchor.python_functions, &table) || !READ(tid, table + entry, &function) ||
        function.record_size - RECORD_HEADER_SIZE > sizeof bytes - RECORD_HEADER_SIZE)
        return 0;
    uintptr_t record = table + offsetof(struct python_functions, records) + function.record_start;
    size_t size = proc_read_memory(tid, record, bytes, function.record_size);
    return size == function.record_size &&
                   record_get_code(&(struct record){RECORD_CODE, bytes_of(bytes, size)}, &code)
               ? uplink_code_id(uplink, code)
               : 0;
}

uint64_t libprof_python_frame(struct libprof_view *view, struct uplink *uplink, pid_t tid,
                              uint64_t frame)
{
    size_t index = frame_id(frame) - PYTHON_FIRST_ID;
    if (index >= view->python_ids.count)
        ARRAY_EXTEND(&view->python_ids, index + 1 - view->python_ids.count);
    uint32_t *id = &view->python_ids.items[index];
    *id = *id ?: read_python_function(view, uplink, tid, index);
    return *id ? frame_make(*id, frame_offset(frame)) : 0;
}

static void forget_answers(struct libprof_view *view)
{
    intern_free(&view->asked);
    view->answers.count = 0;
}

/* A root's memory is used again only in a later epoch, so the two tell one index from any other. */
static bool index_has_changed(struct libprof_view *view, pid_t tid)
{
    struct jit_index index;
    if (!view->anchor.self || !READ(tid, view->anchor.jit_index, &index) ||
        ((uintptr_t)index.by_address == view->jit_root && index.epoch == view->jit_epoch))
        return false;
    view->jit_root = (uintptr_t)index.by_address;
    view->jit_epoch = index.epoch;
    forget_answers(view);
    return true;
}

bool libprof_has_code(struct libprof_view *view, pid_t tid)
{
    index_has_changed(view, tid);
    return view->jit_root;
}

/* Gives a copy to free(), with its rules and its record; or NULL. */
static struct jit_code *read_code_at(const struct libprof_view *view, pid_t tid, uintptr_t address)
{
    uintptr_t found = search_tree(tid, view->jit_root, address);
    struct jit_code head;
    if (!found || !READ(tid, found, &head) || address - head.start >= head.length ||
        head.rule_count > RULES_MAX)
        return NULL;
    size_t rules = offsetof(struct jit_code, rules);
    size_t rest = head.rule_count * sizeof *head.rules + head.record_size;
    struct jit_code *code = allocated(calloc(1, sizeof head + rest));
    *code = head;
    proc_read_memory(tid, found + rules, code->rules, rest);
    return code;
}

static union rule rule_at(const struct jit_code *code, uint32_t offset)
{
    return jit_rule_convert(jit_rule_at(code, offset));
}

static struct code_site site_in(const struct jit_code *code, struct uplink *uplink,
                                uintptr_t address)
{
    uint32_t offset = address - code->start;
    struct code_site site = {0, rule_at(code, offset)};
    struct cursor bytes = cursor_over(bytes_of(code->rules + code->rule_count, code->record_size));
    struct record record;
    struct code_record named;
    if (code->id && record_next(&bytes, &record) && record.type == RECORD_CODE &&
        record_get_code(&record, &named))
        site.frame = frame_make(uplink_code_id(uplink, named), offset);
    return site;
}

/* All zeros if the address is in no added code, or the index would not hold still. */
static struct code_site look_up(struct libprof_view *view, struct uplink *uplink, pid_t tid,
                                uintptr_t address)
{
    struct code_site site = {0};
    for (int attempt = 0; attempt < LOOKUP_ATTEMPTS; attempt++) {
        struct jit_code *code = read_code_at(view, tid, address);
        bool is_sound = !index_has_changed(view, tid);
        if (code && is_sound)
            site = site_in(code, uplink, address);
        free(code);
        if (is_sound)
            break;
    }
    return site;
}

bool libprof_find_code(struct libprof_view *view, struct uplink *uplink, pid_t tid,
                       uintptr_t address, struct code_site *site)
{
    uint32_t number = intern_find(&view->asked, &address, sizeof address);
    if (number == INTERN_ABSENT) {
        struct code_site found = look_up(view, uplink, tid, address);
        if (view->answers.count == ANSWERS_MAX)
            forget_answers(view);
        number = intern(&view->asked, &address, sizeof address);
        ARRAY_PUSH(&view->answers, found);
    }
    *site = view->answers.items[number];
    return site->rule.is_return_site;
}

void libprof_view_free(struct libprof_view *view)
{
    free(view->slots.items);
    free(view->module_addresses.items);
    free(view->python_ids.items);
    free(view->answers.items);
    intern_free(&view->asked);
}
