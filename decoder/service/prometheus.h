/* profd's status in Prometheus's text format. doc/service.md lists the metrics. */
#ifndef DECODER_SERVICE_PROMETHEUS_H
#define DECODER_SERVICE_PROMETHEUS_H

#include <jansson.h>

/* On standard output. With no status it says only that profd is down. */
void prometheus_print(const json_t *status);

#endif
