/* A trace can name any file as a function's source, and whoever wrote the trace may be the one who
 * gets the export. So a file on disk is embedded only if it passes these checks. */
#pragma once

#include "symbols/symbols.h"

/* Whether the file, once links are followed, is named or begins like a program's source. */
bool source_is_code(const SourceText *source);

/* Whether the text has the function's own name, without its scopes, as a word. */
bool source_mentions(const SourceText *source, Text function);
