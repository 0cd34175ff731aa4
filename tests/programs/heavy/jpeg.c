/* Compresses and decompresses a picture with libjpeg-turbo. */
#include "burn.h"

#include <turbojpeg.h>

#define SIDE 1024

int main(void)
{
    static unsigned char pixels[SIDE * SIDE * 3];
    unsigned char *packed = NULL;
    unsigned long size = 0;
    for (unsigned index = 0; index < sizeof pixels; index++)
        pixels[index] = index * index >> 14;
    tjhandle packer = tjInitCompress(), unpacker = tjInitDecompress();
    while (thread_seconds() < 2)
        if (tjCompress2(packer, pixels, SIDE, 0, SIDE, TJPF_RGB, &packed, &size, TJSAMP_420, 85,
                        0) ||
            tjDecompress2(unpacker, packed, size, pixels, SIDE, 0, SIDE, TJPF_RGB, 0))
            return 1;
}
