#include "formats/perf/usual_samples.h"

static size_t size_of(uint64_t fields)
{
    return sizeof(uint64_t) * (size_t)__builtin_popcountll(fields);
}

UsualLayout usual_layout(const PerfHeader *header, const PerfEvent *event)
{
    const uint64_t needed = FIELD_IP | FIELD_TID | FIELD_TIME | FIELD_PERIOD | FIELD_CHAIN;
    const uint64_t unusual =
        FIELD_READ | FIELD_RAW | FIELD_BRANCHES | FIELD_REGISTERS | FIELD_STACK;
    const uint64_t fields = event->fields;
    if ((fields & (needed | unusual)) != needed || perf_event_is_unwound(event) ||
        header->is_simpleperf || header->big_endian != HOST_IS_BIG_ENDIAN)
        return (UsualLayout){ 0 };
    const size_t ip = size_of(fields & FIELD_IDENTIFIER);
    const size_t cpu =
        ip + sizeof(UsualHead) + size_of(fields & (FIELD_ADDRESS | FIELD_ID | FIELD_STREAM_ID));
    const size_t period = cpu + size_of(fields & FIELD_CPU);
    return (UsualLayout){ event, ip, fields & FIELD_CPU ? cpu : 0, period,
                          period + sizeof(uint64_t) };
}
