#include "decoder/samples/heap_curve.h"

#include <sys/param.h>

#define STEPS_MAX 2048

static void raise_to(struct heap_point *highest, const struct heap_point *point)
{
    highest->bytes = MAX(highest->bytes, point->bytes);
    highest->resident = MAX(highest->resident, point->resident);
}

static void add_step(struct heap_curve *curve, struct curve_step step)
{
    struct curve_step *last =
        curve->steps.count ? &curve->steps.items[curve->steps.count - 1] : NULL;
    if (last && step.highest.time - last->highest.time <= curve->width) {
        raise_to(&last->highest, &step.highest);
        last->last = step.last;
    } else {
        ARRAY_PUSH(&curve->steps, step);
    }
}

void heap_curve_add(struct heap_curve *curve, struct heap_point point)
{
    add_step(curve, (struct curve_step){point, point});
    if (curve->steps.count < STEPS_MAX)
        return;
    curve->width = (point.time - curve->steps.items[0].highest.time) / (STEPS_MAX / 2);
    curve->steps.count = 0;
    for (size_t i = 0; i < STEPS_MAX; i++)
        add_step(curve, curve->steps.items[i]);
}

void heap_curve_sum(const struct heap_curve *curve, uint64_t end, struct heap_point *points,
                    size_t count, uint64_t width)
{
    const struct curve_step *step = curve->steps.items, *steps_end = step + curve->steps.count;
    struct heap_point current = {0};
    for (size_t i = 0; step && i < count && points[i].time < end; i++) {
        for (; step < steps_end && step->highest.time < points[i].time; step++)
            current = step->last;
        struct heap_point highest = current;
        for (; step < steps_end && step->highest.time - points[i].time < width; step++) {
            raise_to(&highest, &step->highest);
            current = step->last;
        }
        points[i].bytes += highest.bytes;
        points[i].resident += highest.resident;
    }
}
