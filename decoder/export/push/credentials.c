#include "decoder/export/push/credentials.h"

#include "common/array.h"

#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CREDENTIALS_SIZE_MAX 16384

static char *parse(const char *text, size_t size, const char *source)
{
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    for (; size && isspace((unsigned char)*text); size--)
        text++;
    if (!size)
        errx(EXIT_FAILURE, "%s holds no credentials", source);
    /* A password is sent in base64. A token goes into the header as it is. */
    int is_token = !memchr(text, ':', size);
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = text[i];
        if (byte < ' ' || (is_token && (byte == ' ' || byte > '~')))
            errx(EXIT_FAILURE, "%s must hold one line of plain text: USER:PASSWORD, or a token",
                 source);
    }
    return allocated(strndup(text, size));
}

static char *read_file(const char *path)
{
    char text[CREDENTIALS_SIZE_MAX + 1];
    FILE *file = fopen(path, "r");
    size_t size = file ? fread(text, 1, sizeof text, file) : 0;
    if (!file || ferror(file))
        err(EXIT_FAILURE, "cannot read the credentials in '%s'", path);
    fclose(file);
    if (size > CREDENTIALS_SIZE_MAX)
        errx(EXIT_FAILURE, "%s is over the limit of %d bytes", path, CREDENTIALS_SIZE_MAX);
    size_t byte_order_mark = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
    return parse(text + byte_order_mark, size - byte_order_mark, path);
}

char *credentials_load(const char *path)
{
    if (path)
        return read_file(path);
    const char *text = getenv(CREDENTIALS_VARIABLE);
    return text && *text ? parse(text, strlen(text), CREDENTIALS_VARIABLE) : NULL;
}
