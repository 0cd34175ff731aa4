/* Splits its time 75/25, for gprof and for us at once. */
#include "scenario.h"

static NAMED void larger_part(void)
{
    BURN_MEASURED(0.15);
}

static NAMED void smaller_part(void)
{
    BURN_MEASURED(0.05);
}

PLAY(split)
{
    for (int i = 0; i < 6; i++) {
        larger_part();
        smaller_part();
    }
}

SCENARIOS(SCENARIO(split))
