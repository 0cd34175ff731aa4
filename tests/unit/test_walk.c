/*
 * Walks a stack as a sampler outside the process would: from a copy, long after its frames have
 * gone, with the modules read from their files.
 */
#include "unwind/walk.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define IMAGES_MAX 32
#define DEPTH      20
#define FRAMES_MAX 64

extern void *__libc_stack_end;

static struct snapshot {
    struct address_space space;
    struct registers registers;
    struct view stack;
    struct image images[IMAGES_MAX];
    uint32_t image_count;
    /* The truth, from glibc and from the compiler. */
    void *return_addresses[FRAMES_MAX];
    uint32_t depth;
    uintptr_t stack_pointers[DEPTH + 1];
} snapshot;

static struct rule_cache rules;
static struct walker walker;
static uintptr_t stack_pointers[STACK_DEPTH_MAX];
static struct stack_trace trace = {.stack_pointers = stack_pointers};

static struct module_span find_module(struct address_space *space, uintptr_t address, bool is_guess)
{
    (void)space, (void)is_guess;
    for (uint32_t index = 0; index < snapshot.image_count; index++) {
        struct module_span span = module_span_of(&snapshot.images[index], index + 1);
        if (module_span_holds(span, address))
            return span;
    }
    return (struct module_span){0};
}

static bool find_image(struct address_space *space, uintptr_t address, struct image *image)
{
    uint32_t id = find_module(space, address, false).id;
    if (id)
        *image = snapshot.images[id - 1];
    return id;
}

static bool read_copy(struct address_space *space, struct view *view, uintptr_t address,
                      size_t size)
{
    struct image image;
    struct view found = find_image(space, address, &image) ? image_segment_at(&image, address, PF_R)
                                                           : snapshot.stack;
    if (!view_covers(found, address, size))
        return false;
    *view = found;
    return true;
}

static int map_file(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct stat status;
    int fd = open(module->dlpi_name[0] ? module->dlpi_name : "/proc/self/exe", O_RDONLY);
    if (fd < 0) /* the vDSO */
        return 0;
    assert_int_equal(fstat(fd, &status), 0);
    void *file = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    struct image loaded = {.bias = module->dlpi_addr,
                           .segments = module->dlpi_phdr,
                           .segment_count = module->dlpi_phnum};
    assert_true(image_from_file(&snapshot.images[snapshot.image_count++],
                                bytes_of(file, status.st_size), image_extent(&loaded, 0).start));
    return snapshot.image_count == IMAGES_MAX;
}

__attribute__((noinline, no_sanitize("address"))) static void take_snapshot(void)
{
    registers_of_caller(&snapshot.registers);
    uintptr_t sp = snapshot.registers.value[REGISTER_SP];
    size_t size = (uintptr_t)__libc_stack_end - sp;
    uint8_t *copy = malloc(size);
    for (size_t index = 0; index < size; index++)
        copy[index] = ((const volatile uint8_t *)sp)[index];
    snapshot.stack = (struct view){sp, size, copy};

    /* A sanitizer's own backtrace adds a frame, so keep only what starts at our caller. */
    void *found[FRAMES_MAX];
    uint32_t count = backtrace(found, FRAMES_MAX), first = 0;
    while (first < count && found[first] != __builtin_return_address(0))
        first++;
    snapshot.depth = 1 + count - first;
    memcpy(snapshot.return_addresses + 1, found + first, (count - first) * sizeof *found);
    snapshot.return_addresses[0] = (void *)snapshot.registers.value[REGISTER_PC];
}

__attribute__((noinline)) static void descend(int depth)
{
    snapshot.stack_pointers[depth] = (uintptr_t)__builtin_dwarf_cfa();
    if (depth)
        descend(depth - 1);
    else
        take_snapshot();
    __asm__ volatile("");
}

static void walk_copy(struct view stack)
{
    struct walk_request request = {
        &snapshot.space, snapshot.registers, true, STACK_DEPTH_MAX, stack, {0}};
    walk_stack(&walker, &request, &trace);
}

static void assert_frames_are_true(void)
{
    for (uint32_t index = 0; index < trace.depth; index++) {
        uint64_t frame = trace.frames[index];
        assert_in_range(frame_id(frame), 1, snapshot.image_count);
        assert_int_equal(snapshot.images[frame_id(frame) - 1].start + frame_offset(frame) + 1,
                         (uintptr_t)snapshot.return_addresses[index]);
    }
}

/* The second walk has every rule in the cache, and so takes the fast path. */
static void test_copied_stack_gives_the_frames_and_stack_pointers(void **state)
{
    (void)state;
    for (int round = 0; round < 2; round++) {
        memset(stack_pointers, 0, sizeof stack_pointers);
        walk_copy(snapshot.stack);
        assert_int_equal(trace.end, WALK_COMPLETE);
        assert_int_equal(trace.depth, snapshot.depth);
        assert_frames_are_true();
        assert_memory_equal(stack_pointers + 2, snapshot.stack_pointers,
                            sizeof snapshot.stack_pointers);
    }
}

static void test_memory_is_asked_for_when_none_is_given(void **state)
{
    (void)state;
    walk_copy((struct view){0});
    assert_int_equal(trace.end, WALK_COMPLETE);
    assert_int_equal(trace.depth, snapshot.depth);
    assert_frames_are_true();
}

static void test_short_copy_gives_the_leaf_end_and_is_marked(void **state)
{
    (void)state;
    size_t whole = snapshot.stack.size;
    snapshot.stack.size = snapshot.stack_pointers[DEPTH / 2] - snapshot.stack.start;
    walk_copy(snapshot.stack);
    snapshot.stack.size = whole;
    assert_int_equal(trace.end, WALK_UNREADABLE);
    assert_int_equal(trace.depth, DEPTH / 2 + 3);
    assert_frames_are_true();
}

static void test_file_that_is_cut_or_not_elf_is_refused(void **state)
{
    (void)state;
    struct image image;
    struct bytes file = snapshot.images[0].file;
    assert_false(image_from_file(&image, bytes_of(file.data, sizeof(Elf64_Ehdr) + 1), 0));
    assert_false(image_from_file(&image, bytes_of(file.data + 8, file.size - 8), 0));
}

int main(void)
{
    snapshot.space = (struct address_space){
        .read = read_copy, .find_module = find_module, .find_image = find_image, .rules = &rules};
    descend(DEPTH);
    dl_iterate_phdr(map_file, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_copied_stack_gives_the_frames_and_stack_pointers),
        cmocka_unit_test(test_memory_is_asked_for_when_none_is_given),
        cmocka_unit_test(test_short_copy_gives_the_leaf_end_and_is_marked),
        cmocka_unit_test(test_file_that_is_cut_or_not_elf_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
