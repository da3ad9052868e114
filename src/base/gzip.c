/* A stdio stream in front of zlib's deflate. */
#include "base/gzip.h"

#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/alloc.h"

enum { LEVEL = 3, GZIP_WRAPPER = 16, MEMORY_LEVEL = 8 };

typedef struct {
    z_stream zlib;
    FILE *target;
    unsigned char output[64 << 10];
} Gzip;

static void drain(Gzip *gzip, int flush)
{
    do {
        gzip->zlib.next_out = gzip->output;
        gzip->zlib.avail_out = sizeof gzip->output;
        deflate(&gzip->zlib, flush);
        fwrite(gzip->output, 1, sizeof gzip->output - gzip->zlib.avail_out, gzip->target);
    } while (gzip->zlib.avail_out == 0);
}

static ssize_t take(void *cookie, const char *bytes, size_t size)
{
    Gzip *gzip = cookie;
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, (size_t)INT_MAX);
        gzip->zlib.next_in = (const unsigned char *)bytes + done;
        gzip->zlib.avail_in = (unsigned)part;
        drain(gzip, Z_NO_FLUSH);
    }
    return (ssize_t)size;
}

static int finish(void *cookie)
{
    Gzip *gzip = cookie;
    drain(gzip, Z_FINISH);
    deflateEnd(&gzip->zlib);
    free(gzip);
    return 0;
}

FILE *gzip_open(FILE *target)
{
    Gzip *gzip = ALLOC(Gzip, 1);
    gzip->target = target;
    FILE *file = NULL;
    if (deflateInit2(&gzip->zlib, LEVEL, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) == Z_OK)
        file = fopencookie(gzip, "w", (cookie_io_functions_t){ .write = take, .close = finish });
    if (!file)
        exhausted("out of memory");
    return file;
}
