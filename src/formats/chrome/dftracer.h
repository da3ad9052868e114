/* What a DFTracer file defines as it goes: the strings that hashes stand for, and each process's
 * unit of time. A zeroed Dftracer has defined nothing. */
#pragma once

#include "formats/chrome/batch.h"
#include "model/builder.h"

typedef struct {
    IdColumn strings[HASH_COMMAND]; /* by kind and hash: its latest definition, inverted */
    Map stand_ins;                  /* (hash, HashKind) -> for those that were used without one */
    IntColumn units;                /* nanoseconds, by process; 0 or absent for microseconds */
} Dftracer;

/* Whether the events that `events` begins with were written by DFTracer. */
bool dftracer_detect(Text events);

/* Records a definition, if `record` is FH, HH or SH, and says which kind it was. */
bool dftracer_define(Dftracer *dftracer, Builder *builder, Text record, StringId hash,
                     StringId string, HashKind *kind);

static inline HashKind hash_table_of(HashKind kind)
{
    return kind == HASH_COMMAND ? HASH_STRING : kind;
}

/* The string, or NO_ID. */
static inline StringId dftracer_look_up(const Dftracer *dftracer, StringId hash, HashKind kind)
{
    const IdColumn *strings = &dftracer->strings[hash_table_of(kind)];
    return hash < strings->count ? ~strings->at[hash] : NO_ID;
}

/* Fills in the references in `packed`. A hash that is not defined yet awaits the other inputs. */
void dftracer_resolve(Dftracer *dftracer, Builder *builder, const HashReference *references,
                      size_t count, uint8_t *packed);

/* Applies a PR or CM record. */
void dftracer_set_property(Dftracer *dftracer, Builder *builder, ProcessId process, Text key,
                           Text value);

/* Takes the command line of a process from the references of its `start` event. */
void dftracer_note_command(const Dftracer *dftracer, Builder *builder, ProcessId process,
                           const HashReference *references, size_t count);

void dftracer_free(Dftracer *dftracer);
