/* What an export does not tell: host names, command-line arguments, and the names of the tasks and
 * files that are no part of its selection. This finds them wherever a trace has free text. */
#pragma once

#include "model/args.h"

/* What stands in for a name that is not told. */
#define LEFT_OUT "(left out)"

typedef struct {
    const Trace *trace;
    Map hosts; /* by the hash of a name, as are the next two: its number, from 1 */
    Map commands, strangers;
    IdColumn host_sizes; /* each once, the longest first */
    ByteColumn keys;     /* by StringId: what arguments with that key hold, once it is known */
} Secrets;

Secrets secrets_of(const Trace *trace);
void secrets_free(Secrets *secrets);

/* Notes the name of a process or thread that is left out; and takes back that of one that stays. */
void secrets_add_stranger(Secrets *secrets, Text name);
void secrets_remove_stranger(Secrets *secrets, Text name);

/* Each appends the text as it may be told. Host names become "host-1", "host-2" and so on. */
typedef void SecretFilter(const Secrets *secrets, Text text, Buffer *told);
void secrets_filter_text(const Secrets *secrets, Text text, Buffer *told);

/* A task's name, which may be its command line. */
void secrets_filter_name(const Secrets *secrets, Text name, Buffer *told);

/* Of a command line, only the program is left. */
void secrets_filter_command(const Secrets *secrets, Text command, Buffer *told);

/* A warning, which may quote paths and tasks. */
void secrets_filter_message(const Secrets *secrets, Text message, Buffer *told);

/* Whether an event's argument must be left out altogether. */
bool secrets_cover_arg(Secrets *secrets, const Arg *arg);

/* Whether a setting with this key may be told. Producers make up keys, so few may. */
bool setting_is_public(Text key);
