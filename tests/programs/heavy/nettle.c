/* Hashes and encrypts with Nettle, the library under GnuTLS. */
#include "burn.h"

#include <nettle/chacha-poly1305.h>
#include <nettle/gcm.h>
#include <nettle/sha2.h>
#include <nettle/sha3.h>

int main(void)
{
    static uint8_t text[1 << 16];
    struct gcm_aes256_ctx gcm;
    struct chacha_poly1305_ctx chacha;
    struct sha512_ctx sha2;
    struct sha3_256_ctx sha3;
    gcm_aes256_set_key(&gcm, text);
    gcm_aes256_set_iv(&gcm, GCM_IV_SIZE, text);
    chacha_poly1305_set_key(&chacha, text);
    chacha_poly1305_set_nonce(&chacha, text);
    sha512_init(&sha2);
    sha3_256_init(&sha3);
    while (thread_seconds() < 2) {
        gcm_aes256_encrypt(&gcm, sizeof text, text, text);
        chacha_poly1305_encrypt(&chacha, sizeof text, text, text);
        sha512_update(&sha2, sizeof text, text);
        sha3_256_update(&sha3, sizeof text, text);
    }
}
