#include "decoder/query/command_line.h"

#include "decoder/text/text.h"

#include <stdlib.h>

#define NEEDS_NO_QUOTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"

void command_line_word(FILE *out, const char *word)
{
    char *shown = text_fit(word, TEXT_UNLIMITED);
    bool is_printable = !strcmp(shown, word);
    free(shown);
    if (*word && *word != '=' && !word[strspn(word, NEEDS_NO_QUOTES)]) {
        fprintf(out, " %s", word);
        return;
    }
    fputs(is_printable ? " '" : " $'", out);
    for (const char *at = word; *at; at++) {
        if (!is_printable && !strchr(NEEDS_NO_QUOTES, *at))
            fprintf(out, "\\%03o", (unsigned char)*at);
        else if (*at == '\'')
            fputs("'\\''", out);
        else
            fputc(*at, out);
    }
    fputc('\'', out);
}

void command_line_option(FILE *out, const char *option, const char *value)
{
    command_line_word(out, option);
    command_line_word(out, value);
}

static void write_each(FILE *out, const char *option, const text_list *values)
{
    for (size_t i = 0; i < values->count; i++)
        command_line_option(out, option, values->items[i]);
}

static void write_patterns(FILE *out, const char *option, const pattern_list *patterns)
{
    for (size_t i = 0; i < patterns->count; i++)
        command_line_option(out, option, patterns->items[i].text);
}

void command_line_filters(FILE *out, const struct query *query)
{
    if (query->metric != METRIC_TIME)
        command_line_option(out, "--metric", metric_info(query->metric)->name);
    for (size_t i = 0; i < query->pids.count; i++)
        fprintf(out, "%s%u", i ? "," : " --pid ", query->pids.items[i]);
    write_each(out, "--thread", &query->threads);
    write_each(out, "--label", &query->labels);
    write_patterns(out, "--focus", &query->focus);
    write_patterns(out, "--ignore", &query->ignore);
    write_each(out, "--symbols", &query->symbol_folders);
    fputs(query->only_on_cpu ? " --on-cpu" : query->only_off_cpu ? " --off-cpu" : "", out);
    fputs(query->keeps_waits ? " --wall" : "", out);
    fputs(query->managed == MANAGED_ONLY ? " --managed" : "", out);
    fputs(query->no_inlines ? " --no-inlines" : "", out);
}
