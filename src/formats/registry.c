/* The list of formats. Among equally good matches the first wins. */
#include "formats/format.h"

#include "base/alloc.h"

#define FORMATS(X)      \
    X(perf)             \
    X(simpleperf_proto) \
    X(share)            \
    X(jfr)              \
    X(nsys)             \
    X(pstats)           \
    X(gprofng)          \
    X(gecko)            \
    X(speedscope)       \
    X(cpuprofile)       \
    X(chrome)           \
    X(systrace)         \
    X(perfetto)         \
    X(pprof)            \
    X(heaptrack)        \
    X(massif)           \
    X(jemalloc)         \
    X(ninja)            \
    X(callgrind)        \
    X(strace)           \
    X(tracedat)         \
    X(perf_script)      \
    X(stack_counts)     \
    X(gecko_text)       \
    X(folded)

#define DECLARE(name) extern const Format name##_format;
FORMATS(DECLARE)

#define LIST(name) &name##_format,
static const Format *const formats[] = { FORMATS(LIST) };

const Format *format_at(size_t index)
{
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}

const Format *format_detect(Text head)
{
    const Format *weak = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const Match match = formats[i]->detect ? formats[i]->detect(head) : MATCH_NO;
        if (match == MATCH_SURE)
            return formats[i];
        if (match == MATCH_WEAK && !weak)
            weak = formats[i];
    }
    return weak;
}

const Format *format_detect_directory(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->detect_directory && formats[i]->detect_directory(path))
            return formats[i];
    return NULL;
}
