/*
 * unwind_infer FILE: reads addresses and sizes of instructions, in hex, from a disassembler. Counts
 * those that the unwinder decodes otherwise, and compares the rules that it infers with the CFI.
 */
#include "unwind/infer.h"
#include "unwind/rules.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define LOAD_ADDRESS 0x10000000

static struct image image;
static struct emulator emulator;
static struct cfi cfi;

static bool read_file(struct address_space *space, struct view *view, uintptr_t address,
                      size_t size)
{
    (void)space;
    struct view segment = image_segment_at(&image, address, PF_R);
    if (view_covers(segment, address, size))
        *view = segment;
    return view_covers(segment, address, size);
}

static bool find_image(struct address_space *space, uintptr_t address, struct image *found)
{
    (void)space, (void)address;
    *found = image;
    return true;
}

int main(int argc, char **argv)
{
    int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    size_t file_size = lseek(fd, 0, SEEK_END);
    void *file = mmap(NULL, file_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (file == MAP_FAILED || !image_from_file(&image, bytes_of(file, file_size), LOAD_ADDRESS))
        errx(2, "usage: unwind_infer FILE");
    static struct address_space space = {.read = read_file, .find_image = find_image};
    code_path_init(&emulator.path, &space);

    long instructions = 0, misread = 0, compared = 0, right = 0, wrong = 0;
    for (uintptr_t linked, size; scanf("%" SCNxPTR " %" SCNxPTR, &linked, &size) == 2;) {
        uintptr_t pc = linked + image.bias;
        struct instruction instruction;
        code_path_decode(&emulator.path, pc, &instruction);
        instructions++;
        if (instruction.size != size) {
            misread++;
            fprintf(stderr, "%" PRIxPTR ": %d bytes\n", linked, instruction.size);
        }
        union rule told = rule_from_module(&space, &cfi, pc);
        if (told.kind != RULE_SP || instruction.flow == FLOW_PADDING)
            continue;
        union rule inferred = infer_from_return(&emulator, pc, INFER_BUDGET, false);
        compared++;
        if (inferred.kind != RULE_SP)
            continue;
        /* A register that is saved but not yet changed, or already restored, is in both places. */
        if (inferred.frame_size == told.frame_size &&
            (!inferred.saved_fp || !told.saved_fp || inferred.saved_fp == told.saved_fp)) {
            right++;
        } else {
            wrong++;
            fprintf(stderr, "%" PRIxPTR ": a frame of %d, not %d\n", linked, inferred.frame_size,
                    told.frame_size);
        }
    }
    printf("{\"instructions\": %ld, \"misread\": %ld, \"compared\": %ld, \"right\": %ld, "
           "\"wrong\": %ld}\n",
           instructions, misread, compared, right, wrong);
}
