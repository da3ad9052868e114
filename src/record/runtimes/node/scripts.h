/* The scripts of all Node processes of a recording, with the functions that have run in them. */
#pragma once

#include <sys/types.h>

#include "record/runtimes/node/source_text.h"
#include "record/runtimes/runtime_notes.h"

typedef struct Scripts Scripts;
typedef uint32_t ScriptId;

typedef struct {
    StringId name;
    ScriptId script; /* or NO_ID */
    SourcePlace start;
} ScriptFunction;

/* `notes` numbers the frames, and must outlive the result. */
Scripts *scripts_new(RuntimeNotes *notes);
void scripts_free(Scripts *scripts);

StringId scripts_name(Scripts *scripts, Text name);
ScriptFunction scripts_add_function(Scripts *scripts, Text url, Text name, SourcePlace start);

/* A builtin or a regular expression. */
ScriptFunction scripts_engine_function(Scripts *scripts, Text name);

/* The script with that name, or NO_ID. V8 may have freed the name before it wrote it, which spoils
 * its first 16 bytes; `likeliest` wins if it fits. */
ScriptId scripts_find(Scripts *scripts, Text url, ScriptId likeliest);

/* The next three read a script when it is first needed, as that process sees it. */

/* As source_text_place. */
SourcePlace scripts_place_at(Scripts *scripts, pid_t pid, ScriptId script, size_t units);

/* The innermost function around a place that code of `outer` was made of. */
ScriptFunction scripts_function_at(Scripts *scripts, pid_t pid, ScriptId script, SourcePlace place,
                                   ScriptFunction outer);

/* The id of the frame, in the terms of the source map if there is one. */
uint32_t scripts_frame(Scripts *scripts, pid_t pid, ScriptFunction function, SourcePlace place);

static inline bool script_function_equal(ScriptFunction a, ScriptFunction b)
{
    return a.script == b.script && place_order(a.start) == place_order(b.start);
}
