/* The text that leads from one value of an object to the next, such as `, "dur": `. A producer
 * writes its events alike, so what followed a member last time is a good guess at what follows it
 * now, and checking a guess takes one comparison where scanning takes many. */
#pragma once

#include "base/json.h"

/* So many bytes must be readable at the scanner's place, even beyond its end. */
enum { LEAD_SIZE = 32 };

typedef uint64_t LeadHalf __attribute__((vector_size(LEAD_SIZE / 2), aligned(8)));

/* A zeroed lead matches nothing. */
typedef struct {
    LeadHalf bytes[2], mask[2];
    size_t size;
} Lead;

/* Passes over the lead if it comes next. */
JSON_INLINE bool lead_take(const Lead *lead, Json *json)
{
    LeadHalf first, second;
    memcpy(&first, json->at, sizeof first);
    memcpy(&second, json->at + sizeof first, sizeof second);
    const LeadHalf differences =
        ((first ^ lead->bytes[0]) & lead->mask[0]) | ((second ^ lead->bytes[1]) & lead->mask[1]);
    if (differences[0] | differences[1] || lead->size - 1 >= (size_t)(json->end - json->at))
        return false;
    json->at += lead->size;
    return true;
}

/* Remembers what the scanner has passed over since `start`, unless that is too long or faulty. */
static inline void lead_learn(Lead *lead, const char *start, const Json *json)
{
    static const uint64_t ones_then_zeros[2 * LEAD_SIZE / sizeof(uint64_t)] = {
        UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX
    };
    const size_t size = (size_t)(json->at - start);
    lead->size = size <= LEAD_SIZE && json->status == JSON_OK ? size : 0;
    memcpy(lead->bytes, start, LEAD_SIZE);
    memcpy(lead->mask, (const char *)ones_then_zeros + LEAD_SIZE - lead->size, LEAD_SIZE);
}
