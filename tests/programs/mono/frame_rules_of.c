/* Reads lines of "START END ADDRESS" and prints the agent's rule there, much as readelf would. */
#include "libprof/mono/frame_rules.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    static uint8_t image[64 << 20];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    size_t size = file ? fread(image, 1, sizeof image, file) : 0;
    for (size_t start, end, at; scanf("%zx %zx %zx", &start, &end, &at) == 3 && end <= size;) {
        struct frame_rules rules;
        frame_rules_derive(&rules, image + start, end - start);
        const struct prof_frame_rule *rule = &rules.items[rules.count - 1];
        while (rule->offset > at - start)
            rule--;
        printf("%s+%d c%+d\n", rule->base == PROF_FRAME_FP ? "fp" : "sp", rule->frame_size,
               rule->saved_fp);
    }
    return 0;
}
