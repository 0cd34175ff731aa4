/* Parallel loops and tasks, in the threads of an OpenMP runtime. */
#include "burn.h"

#include <math.h>

static double wave(int depth)
{
    double left, right;
    if (!depth)
        return sin(thread_seconds());
#pragma omp task shared(left)
    left = wave(depth - 1);
    right = wave(depth - 1);
#pragma omp taskwait
    return left + right;
}

int main(void)
{
    double sum = 0;
    while (thread_seconds() < 1.5) {
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 100) num_threads(2)
        for (int index = 1; index < 1000000; index++)
            sum += log(index) * cos(index);
#pragma omp parallel num_threads(2)
#pragma omp single
        sum += wave(13);
    }
    return sum == 0;
}
