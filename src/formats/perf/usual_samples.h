/* A short cut for what `perf record -g` mostly writes: a sample of user code whose fields lie at
 * fixed places, followed by a plain chain. It gives what parsing and stack_source_plain would. */
#pragma once

#include "formats/perf/stacks.h"

/* An offset is in a record's body. */
typedef struct {
    const PerfEvent *event; /* NULL if it has no usual samples */
    size_t ip, cpu, period, chain;
} UsualLayout;

typedef struct {
    uint64_t ip;
    int32_t pid, tid;
    uint64_t time;
} UsualHead;

typedef struct {
    UsualHead head;
    uint64_t period;
    int32_t cpu;
    PlainStack stack; /* without its context */
} UsualSample;

UsualLayout usual_layout(const PerfHeader *header, const PerfEvent *event);

static inline uint64_t usual_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* False if the sample is not a usual one. */
static inline bool usual_sample_parse(UsualSample *sample, const UsualLayout *layout,
                                      const PerfRecord *record)
{
    enum { WORD = 8, BEFORE_CALLERS = 2 /* the marker and the leaf */ };
    const uint8_t *body = record->body.at;
    const size_t size = cursor_left(&record->body);
    if ((record->misc & MISC_MODE_MASK) != MISC_USER || size < layout->chain + WORD)
        return false;
    const uint8_t *chain = body + layout->chain + WORD;
    const uint64_t length = usual_word(chain - WORD);
    if (length <= BEFORE_CALLERS || length >= event_chain_limit(layout->event) ||
        length * WORD > size - layout->chain - WORD)
        return false;
    const uint8_t *last = chain + (length - 1) * WORD;
    if (usual_word(chain) != CONTEXT_USER || usual_word(chain + WORD) >= CONTEXT_FIRST ||
        usual_word(last) == 0 || usual_word(last - WORD) == CONTEXT_USER_DEFERRED)
        return false;

    memcpy(&sample->head, body + layout->ip, sizeof sample->head);
    sample->period = usual_word(body + layout->period);
    sample->cpu = NO_CPU;
    if (layout->cpu)
        memcpy(&sample->cpu, body + layout->cpu, sizeof sample->cpu);
    sample->stack.end = UNWIND_COMPLETE;
    sample->stack.callers = (Text){ (const char *)chain + BEFORE_CALLERS * WORD,
                                    (size_t)(length - BEFORE_CALLERS) * WORD };
    return true;
}
