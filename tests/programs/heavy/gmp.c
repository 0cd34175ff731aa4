/* Multiplies, divides and raises big numbers with GMP. */
#include "burn.h"

#include <gmp.h>

int main(void)
{
    mpz_t left, right, modulus, result;
    mpz_inits(left, right, modulus, result, NULL);
    mpz_ui_pow_ui(modulus, 11, 601);
    for (unsigned round = 0; thread_seconds() < 2; round++) {
        mpz_ui_pow_ui(left, 5, 100 << round % 12);
        mpz_ui_pow_ui(right, 13, 70 << round % 12);
        mpz_mul(result, left, right);
        mpz_add_ui(result, result, round);
        mpz_tdiv_q(result, result, right);
        mpz_gcd(result, result, right);
        mpz_sqrt(result, left);
        mpz_mod(right, right, modulus);
        mpz_powm(result, left, right, modulus);
    }
}
