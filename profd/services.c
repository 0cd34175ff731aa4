#include "profd/services.h"

#include "profd/utf8.h"

#include <stdlib.h>

/* Each is several series to a monitoring system. Any more are counted together. */
#define SERVICES_MAX   1024
#define OTHER_SERVICES "[other]"

static struct service *service_named(struct services *services, const char *name)
{
    if (services->list.count >= SERVICES_MAX &&
        intern_find(&services->index, name, strlen(name)) == INTERN_ABSENT)
        name = OTHER_SERVICES;
    uint32_t number = intern(&services->index, name, strlen(name));
    if (number == services->list.count) {
        ARRAY_PUSH(&services->list, allocated(calloc(1, sizeof(struct service))));
        services->list.items[number]->name = allocated(strdup(name));
    }
    return services->list.items[number];
}

struct sample_counts *services_count_process(struct services *services, struct bytes name)
{
    char *text = utf8_repaired(name);
    /* The name becomes a label of metrics, whose format has no escape for most of these. */
    for (char *at = text; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';
        else if (at[0] == '\xc2' && (unsigned char)at[1] < 0xa0)
            at[0] = at[1] = '?';
    }
    struct service *service = service_named(services, text);
    free(text);
    service->clients_so_far++;
    return &service->counts;
}
