/* The parts of the page's data that are JSON objects. page/data.js describes them. */
#ifndef DECODER_HTML_ABOUT_H
#define DECODER_HTML_ABOUT_H

#include "decoder/html/contents.h"
#include "decoder/html/palette.h"

#include <jansson.h>

json_t *html_about(const struct page_contents *contents, const struct palette *palette);

json_t *html_function(const struct profile_function *function, const struct palette *palette);

#endif
