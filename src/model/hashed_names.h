/* Strings that an input knows only by a hash, which another input may define: a forked process goes
 * on using the hashes of its parent. */
#pragma once

#include "model/builder.h"

/* `kind` is the reader's own, and keeps its tables apart. */
void builder_define_hash(Builder *builder, StringId hash, uint16_t kind, StringId text);

/* A stand-in for the value of an ARG_STRING. With `names_host`, a host that is named by the hash
 * awaits the string too. */
StringId builder_await_hash(Builder *builder, StringId hash, uint16_t kind, bool names_host);

/* A step of builder_finish. Replaces each stand-in with what all definitions of its hash agree on,
 * and removes the argument if there is no such string. */
void builder_resolve_hashes(Builder *builder);
