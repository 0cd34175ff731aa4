#include "decoder/html/html.h"

#include "decoder/html/assets.h"
#include "decoder/html/comparable.h"
#include "decoder/html/data.h"
#include "decoder/html/svg.h"
#include "decoder/model/managed.h"

#define PAGE_SIZE_MAX (20 << 20)

typedef void writer_function(FILE *out, const struct profile *profile, const struct profile *base);

static void write_page(FILE *out, const struct profile *profile, const struct profile *base)
{
    size_t room =
        PAGE_SIZE_MAX - strlen(html_page_opening) - strlen(html_page_closing) - strlen("[,]");
    fputs(html_page_opening, out);
    fputc('[', out);
    html_write_data(out, profile, base ? room / 2 : room);
    if (base) {
        fputc(',', out);
        html_write_data(out, base, room / 2);
    }
    fputc(']', out);
    fputs(html_page_closing, out);
}

static void write_with(writer_function *write, FILE *out, struct profile *profile,
                       const struct profile *base)
{
    if (!base) {
        for (size_t i = 0; i < profile->functions.count; i++)
            profile->functions.items[i].name =
                profile_function_title(profile, &profile->functions.items[i]);
        write(out, profile, NULL);
        return;
    }
    struct profile new = comparable_profile(profile, base);
    struct profile old = comparable_profile(base, profile);
    write(out, &new, &old);
    comparable_free(&old);
    comparable_free(&new);
}

void html_write_page(FILE *out, struct profile *profile, struct profile *base)
{
    if (managed_exists(profile) || (base && managed_exists(base))) {
        managed_add_plain_rows(profile);
        if (base)
            managed_add_plain_rows(base);
    }
    write_with(write_page, out, profile, base);
}

void html_write_svg(FILE *out, struct profile *profile, struct profile *base)
{
    write_with(svg_write, out, profile, base);
}
