/* One step of a descent, for stacks that cross many modules. */
#define STEP_LIBRARY
#include "descend.h"
