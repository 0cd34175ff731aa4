/* Has the symbols of an interpreter of the version PYTHON_VERSION, and only wild pointers. */
#include "burn.h"

#include <stdint.h>
#include <stdlib.h>

const unsigned long Py_Version = PYTHON_VERSION;
uintptr_t _PyRuntime[512];

void PyEval_EvalCode(void);

__attribute__((noinline)) void PyEval_EvalCode(void)
{
    BURN(0.002);
}

int main(void)
{
    /* Words that point back into the array lead a reader on; the others lead nowhere. */
    uintptr_t self;
    __asm__("" : "=r"(self) : "0"(__builtin_thread_pointer()));
    unsigned seed = 1;
    for (int round = 0; round < 200; round++) {
        for (size_t i = 0; i < 512; i++) {
            int kind = rand_r(&seed) % 8;
            _PyRuntime[i] = kind < 5    ? (uintptr_t)&_PyRuntime[rand_r(&seed) % 512]
                            : kind == 5 ? self
                                        : (uintptr_t)rand_r(&seed) << rand_r(&seed) % 33;
        }
        PyEval_EvalCode();
    }
}
