/* What producers mean by their names, categories and arguments. These hold whichever format carried
 * them, a share file included, so they are applied once to all that was read. */
#pragma once

#include "model/builder.h"

/* Prepares a builder that has all its inputs for builder_finish. */
void conventions_adopt(Builder *builder);

/* A Builder.interpret. It looks at distinct names, and at no event of other producers. */
void conventions_apply(Builder *builder);

/* ---- Its parts ---- */

void conventions_of_android(Builder *builder);
void conventions_of_gpu_sums(Builder *builder);
void conventions_of_gpus(Builder *builder); /* a Builder.derive */
void conventions_of_io(Builder *builder);
void conventions_of_metrics(Builder *builder);

bool has_track(const Trace *trace, TrackKind kind);

/* For KnownKeys. */
StringId known_key(Builder *builder, const char *key);

static inline bool names_slices(const Trace *trace, StringId name)
{
    return name < trace->name_locations.count && trace->name_locations.at[name];
}
