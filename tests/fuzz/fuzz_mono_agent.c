/* All that the Mono agent parses: its options, the names of methods, and their prologues. */
#include "libprof/mono/frame_rules.h"
#include "libprof/mono/names.h"
#include "libprof/mono/options.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <string.h>

static void spell_names(const char *text)
{
    const char *colon = strchrnul(text, ':');
    char *own_name = strndup(colon + (*colon != '\0'), 1);
    struct name name;
    name_method(&name, text, own_name);
    assert(name.size == strlen(name.text));
    name_type(&name, text);
    assert(name.size == strlen(name.text));
    free(own_name);
}

static void parse_options(char *text)
{
    char complaints[256];
    FILE *stream = fmemopen(complaints, sizeof complaints, "w");
    struct prof_options sampling = agent_options_parse(text, stream).sampling;
    fclose(stream);
    assert(sampling.frequency <= 10000 && sampling.max_frames <= 2048);
    assert(!sampling.output || (*sampling.output && !sampling.socket));
}

static void derive_rules(const uint8_t *code, size_t size)
{
    struct frame_rules rules;
    frame_rules_derive(&rules, code, size);
    assert(rules.count >= 1 && rules.items[0].offset == 0);
    for (size_t i = 1; i < rules.count; i++)
        assert(rules.items[i - 1].offset <= rules.items[i].offset && rules.items[i].offset <= size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    spell_names(text);
    parse_options(text);
    free(text);
    derive_rules(data, size);
    return 0;
}
