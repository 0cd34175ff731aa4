/* Prints a record or a sample on one line, field by field. They are a packed_visitor's calls. */
#ifndef DECODER_VIEWS_DUMP_RECORDS_H
#define DECODER_VIEWS_DUMP_RECORDS_H

#include "format/record_decode.h"

void dump_record(void *context, const struct record *record);
void dump_sample(void *context, uint16_t ring, const struct sample *sample, uint32_t stack);

#endif
