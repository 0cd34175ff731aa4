#include "decoder/html/svg.h"

#include "decoder/html/assets.h"
#include "decoder/html/caption.h"
#include "decoder/html/label.h"
#include "decoder/html/palette.h"
#include "decoder/html/svg_layout.h"
#include "decoder/model/change.h"
#include "decoder/text/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* In pixels. Names are set in a monospace font, so that they can be fitted with no script. */
#define PICTURE_WIDTH     1200
#define MARGIN            16
#define GRAPH_WIDTH       (PICTURE_WIDTH - 2 * MARGIN)
#define ROW_HEIGHT        18
#define LETTER_WIDTH      6.7
#define LABEL_PADDING     4
#define LABEL_COLUMNS_MIN 9
#define LINE_COLUMNS      ((size_t)(GRAPH_WIDTH / LETTER_WIDTH))

/* Colours are attributes, since many programs that show pictures ignore style sheets. */
#define INK     "#1f1e1c"
#define MUTED   "#68655f"
#define WARNING "#9a5200"
#define PLAIN   "#e7e5e0"

/* Indexed by the strength of a change, as page/change.js works it out. */
static const char *const grew[] = {PLAIN, "#fbdcd4", "#f7b5a6", "#f08a76"};
static const char *const shrank[] = {PLAIN, "#d9e8f9", "#b0d0f3", "#80b2ea"};

struct picture {
    FILE *out;
    const struct profile *profile;
    const struct profile *base;
    struct palette palette;
    int y; /* where the next part goes */
};

/* The text comes from text.h, and so has no control characters. This frees it. */
static void write_fitted(FILE *out, char *fitted)
{
    for (const char *letter = fitted; *letter; letter++) {
        if (!strncmp(letter, "\ufffe", 3) || !strncmp(letter, "\uffff", 3)) {
            fputs("\ufffd", out); /* XML forbids those two, even as references */
            letter += 2;
        } else if (strchr("<>&\"", *letter)) {
            fprintf(out, "&#%d;", *letter);
        } else {
            fputc(*letter, out);
        }
    }
    free(fitted);
}

static void write_line(struct picture *picture, const char *colour, const char *prefix,
                       const char *text)
{
    fprintf(picture->out, "<text x=\"%d\" y=\"%d\" fill=\"%s\">%s", MARGIN, picture->y + 13, colour,
            prefix);
    write_fitted(picture->out, text_fit(text, LINE_COLUMNS - strlen(prefix)));
    fputs("</text>\n", picture->out);
    picture->y += ROW_HEIGHT;
}

/* It fills one row of the picture, and one more for each loss. */
static void write_caption(struct picture *picture, struct caption *caption, const char *prefix)
{
    const char *line = caption->subtitle;
    for (size_t i = 0; i < caption->facts.count; i++)
        line = string_pool_format(&caption->strings, "%s%s%s %s", line, *line ? " · " : "",
                                  caption->facts.items[i].value, caption->facts.items[i].label);
    write_line(picture, MUTED, prefix, line);
    for (size_t i = 0; i < caption->losses.count; i++)
        write_line(picture, WARNING, prefix, caption->losses.items[i]);
}

static int change_strength(const struct picture *picture, const struct svg_frame *frame)
{
    double after = frame->weight.value;
    double before = frame->compared.value;
    if (fabs(after - before) <=
        change_noise(picture->base, &frame->compared, picture->profile, &frame->weight))
        return 0;
    double larger = fmax(after, before);
    double smaller = fmin(after, before);
    return larger >= 2 * smaller ? 3 : larger >= 1.25 * smaller ? 2 : 1;
}

static const char *frame_colour(const struct picture *picture, const struct svg_frame *frame)
{
    if (picture->base) {
        bool has_grown = frame->weight.value > frame->compared.value;
        return (has_grown ? grew : shrank)[change_strength(picture, frame)];
    }
    if (frame->function == PROFILE_NONE)
        return PLAIN;
    uint32_t module = picture->profile->functions.items[frame->function].module;
    return picture->palette.colours.items[picture->palette.rank[module]].light;
}

/* What a browser shows on hover. The script takes the name from its first line. */
static void write_frame_title(const struct picture *picture, const struct svg_frame *frame,
                              const char *name)
{
    FILE *out = picture->out;
    const struct profile *profile = picture->profile;
    fputs("<title>", out);
    write_fitted(out, text_fit(name, TEXT_UNLIMITED));
    fprintf(out, "\n%s (%.2f%%), %s: %" PRIu64,
            metric_format(profile->metric, frame->weight.value).text,
            100.0 * frame->weight.value / profile->total.value,
            metric_info(profile->metric)->samples, frame->weight.samples);

    struct short_text compared = metric_format(profile->metric, frame->compared.value);
    if (picture->base)
        fprintf(out, "\nwas %s%s", compared.text,
                change_strength(picture, frame) ? "" : " (within noise)");
    else if (frame->compared.value)
        fprintf(out, "\n%s off CPU", compared.text);

    if (frame->function != PROFILE_NONE) {
        uint32_t module = profile->functions.items[frame->function].module;
        fputs("\nin ", out);
        write_fitted(out, text_fit(profile->modules.items[module].name, TEXT_UNLIMITED));
    }
    fputs("</title>", out);
}

/* Ends the opening tag of a text. The script fits `data-least` to a frame whose width it changes.
 */
static void write_label(FILE *out, const struct profile_function *function, size_t columns)
{
    struct label label = label_of(function);
    fputs(" data-least=\"", out);
    write_fitted(out, text_fit(label.least, TEXT_UNLIMITED));
    fputs("\">", out);
    if (text_width(function->name) <= columns)
        write_fitted(out, text_fit(function->name, columns));
    else if (text_width(label.brief) <= columns)
        write_fitted(out, text_fit(label.brief, columns));
    else if (text_width(label.least) <= columns || columns >= LABEL_COLUMNS_MIN)
        write_fitted(out, text_fit(label.least, columns));
    free(label.brief);
}

static void write_frame(const struct picture *picture, const struct svg_frame *frame)
{
    FILE *out = picture->out;
    const struct profile *profile = picture->profile;
    static const struct profile_function root = {.name = "all"};
    const struct profile_function *function =
        frame->function == PROFILE_NONE ? &root : &profile->functions.items[frame->function];
    double scale = (double)GRAPH_WIDTH / profile->total.value;
    double x = MARGIN + frame->start * scale;
    double width = frame->weight.value * scale;
    double drawn = fmax(width - 1, width / 2);
    int y = picture->y + frame->depth * ROW_HEIGHT;

    fprintf(out, "<g data-start=\"%" PRIu64 "\" data-value=\"%" PRIu64 "\">", frame->start,
            frame->weight.value);
    write_frame_title(picture, frame, function->name);
    fprintf(out, "<rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/>", x, y,
            drawn, ROW_HEIGHT - 1, frame_colour(picture, frame));
    if (!picture->base && frame->compared.value) {
        double off_cpu = (double)frame->compared.value / frame->weight.value;
        fprintf(out,
                "<rect data-share=\"%.4f\" x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" "
                "fill=\"#fff\" fill-opacity=\"0.58\"/>",
                off_cpu, x + drawn * (1 - off_cpu), y, drawn * off_cpu, ROW_HEIGHT - 1);
    }
    fprintf(out, "<text x=\"%.2f\" y=\"%d\"", x + LABEL_PADDING, y + 12);
    write_label(out, function, fmax(0, (width - 2 * LABEL_PADDING) / LETTER_WIDTH));
    fputs("</text></g>\n", out);
}

static void write_frames(struct picture *picture, const struct svg_layout *layout)
{
    picture->y += MARGIN / 2;
    fprintf(picture->out,
            "<g id=\"frames\" data-left=\"%d\" data-width=\"%d\" data-letter-width=\"%g\" "
            "data-label-padding=\"%d\" data-pruned=\"%d\">\n",
            MARGIN, GRAPH_WIDTH, LETTER_WIDTH, LABEL_PADDING, layout->pruned);
    for (size_t i = 0; i < layout->frames.count; i++)
        write_frame(picture, &layout->frames.items[i]);
    fputs("</g>\n", picture->out);
    picture->y += layout->row_count * ROW_HEIGHT;
    if (!layout->frames.count)
        write_line(picture, INK, "", picture->profile->why_empty);
}

/* Returns where the next key goes. */
static double write_key(const struct picture *picture, double x, const char *colour,
                        const char *text)
{
    char *fitted = text_fit(text, 18);
    double end = x + 15 + text_width(fitted) * LETTER_WIDTH;
    fprintf(picture->out,
            "<rect x=\"%.0f\" y=\"%d\" width=\"10\" height=\"10\" rx=\"2\" fill=\"%s\"/>", x,
            picture->y + 4, colour);
    fprintf(picture->out, "<text x=\"%.0f\" y=\"%d\" fill=\"" MUTED "\">", x + 15, picture->y + 13);
    write_fitted(picture->out, fitted);
    fputs("</text>\n", picture->out);
    return end + 10;
}

static void write_legend(struct picture *picture)
{
    double x = MARGIN;
    if (picture->base) {
        x = write_key(picture, x, shrank[3], "halved");
        x = write_key(picture, x, shrank[2], "less");
        x = write_key(picture, x, PLAIN, "within noise");
        x = write_key(picture, x, grew[2], "more");
        write_key(picture, x, grew[3], "doubled or new");
    } else {
        for (size_t i = 0; i < picture->palette.colours.count; i++) {
            const struct module_colour *colour = &picture->palette.colours.items[i];
            const char *name = picture->profile->modules.items[colour->module].name;
            if (colour->own)
                x = write_key(picture, x, colour->light, name);
        }
        if (picture->profile->off_cpu.value)
            write_key(picture, x, "#fce6c9", "pale: off CPU");
    }
    picture->y += ROW_HEIGHT;
}

static void write_opening(struct picture *picture, const char *title, size_t row_count)
{
    FILE *out = picture->out;
    picture->y = MARGIN + 28;
    size_t height = picture->y + row_count * ROW_HEIGHT + MARGIN / 2 + MARGIN;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
            "viewBox=\"0 0 %d %zu\" font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\" "
            "font-size=\"11\" fill=\"" INK "\">\n<title>",
            PICTURE_WIDTH, height, PICTURE_WIDTH, height);
    write_fitted(out, text_fit(title, TEXT_UNLIMITED));
    fprintf(out, "</title>\n<style><![CDATA[\n%s\n]]></style>\n", html_svg_style);
    fputs("<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", out);
    fprintf(out, "<text x=\"%d\" y=\"%d\" font-size=\"17\" font-weight=\"bold\">", MARGIN,
            MARGIN + 17);
    write_fitted(out, text_fit(title, 60));
    fputs("</text>\n", out);
}

void svg_write(FILE *out, const struct profile *profile, const struct profile *base)
{
    struct picture picture = {out, profile, base, palette_choose(profile), 0};
    struct svg_layout layout = svg_lay_out(profile, base);
    struct caption caption = caption_compose(profile);
    struct caption base_caption = base ? caption_compose(base) : (struct caption){0};

    size_t caption_rows = 1 + caption.losses.count + (base ? 1 + base_caption.losses.count : 0);
    size_t legend_rows = 1;
    size_t graph_rows = layout.row_count ? layout.row_count : 1;
    write_opening(&picture, caption.title, caption_rows + legend_rows + graph_rows);
    if (base)
        write_caption(&picture, &base_caption, "Old: ");
    write_caption(&picture, &caption, base ? "New: " : "");
    write_legend(&picture);
    write_frames(&picture, &layout);
    fprintf(out, "<script><![CDATA[\n%s\n]]></script>\n</svg>\n", html_svg_script);

    caption_free(&base_caption);
    caption_free(&caption);
    free(layout.frames.items);
    palette_free(&picture.palette);
}
