/* Writes a profile as the JSON that the page reads. page/data.js describes it. */
#ifndef DECODER_HTML_DATA_H
#define DECODER_HTML_DATA_H

#include "decoder/model/profile.h"

#include <stdio.h>

/* The JSON holds no '<', so it is safe inside a script element. */
void html_write_data(FILE *out, const struct profile *profile);

#endif
