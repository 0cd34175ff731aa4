/* For aarch64: calls `leaf` through code that only prof_code_add describes, with `saved_links`. */
#include "burn.h"

#include <prof.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

static const uint32_t instructions[] = {
    0xd10103ff, /* sub sp, sp, #64 */
    0xf9000ffe, /* str x30, [sp, #24] */
    0xd63f0000, /* blr x0 */
    0xf9400ffe, /* ldr x30, [sp, #24] */
    0x910103ff, /* add sp, sp, #64 */
    0xd65f03c0, /* ret */
};
static const struct prof_frame_rule rules[] = {
    {0, PROF_FRAME_SP, 0, 0},
    {4, PROF_FRAME_SP, 64, 0},
    {8, PROF_FRAME_SP, 64, 0},
    {20, PROF_FRAME_SP, 0, 0},
};
static const int32_t saved_links[] = {0, 0, -40, 0};

__attribute__((noinline)) void leaf(void)
{
    BURN(0.5);
}

int main(void)
{
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, instructions, sizeof instructions);
    __builtin___clear_cache(code, code + sizeof instructions);
    int error = prof_code_add(&(struct prof_code){.size = sizeof(struct prof_code),
                                                  .start = code,
                                                  .length = sizeof instructions,
                                                  .name = "generated",
                                                  .rules = rules,
                                                  .rule_count = 4,
                                                  .saved_links = saved_links});
    ((void (*)(void (*)(void)))code)(leaf);
    return error != 0;
}
