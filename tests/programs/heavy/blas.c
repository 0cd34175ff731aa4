/* Multiplies and factors matrices with OpenBLAS, on its own threads too. */
#include "burn.h"

#include <cblas.h>
#include <stdlib.h>

#define SIDE 400

void dgetrf_(int *rows, int *columns, double *matrix, int *stride, int *pivots, int *status);

int main(void)
{
    static double left[2 * SIDE * SIDE], right[2 * SIDE * SIDE], product[2 * SIDE * SIDE];
    static float small[3][SIDE * SIDE];
    int side = SIDE, pivots[SIDE], status;
    for (int index = 0; index < 2 * SIDE * SIDE; index++)
        left[index] = drand48(), right[index] = drand48();
    while (thread_seconds() < 2) {
        cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasTrans, SIDE, SIDE, SIDE, left, left, SIDE,
                    right, SIDE, (double[2]){0}, product, SIDE);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, SIDE, SIDE, SIDE, 1, left, SIDE, right,
                    SIDE, 0, product, SIDE);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIDE, SIDE, SIDE, 1, small[0], SIDE,
                    small[1], SIDE, 0, small[2], SIDE);
        dgetrf_(&side, &side, product, &side, pivots, &status);
    }
}
