/* Writes a profile as the JSON that the page reads. page/data.js describes it. */
#ifndef DECODER_HTML_DATA_H
#define DECODER_HTML_DATA_H

#include "decoder/model/profile.h"

#include <stdio.h>

/*
 * The JSON holds no '<', so it is safe inside a script element. The rows are thinned as far as it
 * takes to stay within `size_limit` bytes, and the page then says so.
 */
void html_write_data(FILE *file, const struct profile *profile, size_t size_limit);

#endif
