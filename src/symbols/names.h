/* Function names: demangled, and made to fit. */
#pragma once

#include "base/buffer.h"
#include "base/expression.h"

/* Appends the readable form of a C++, Rust or D name. False, with nothing added, for any other. */
bool name_demangle(Buffer *buffer, Text name);

/* False in a build without libiberty, where the above knows no name. */
bool name_can_demangle(void);

/* Appends `name` in at most `width` cells, safe for a terminal. A name that is too long loses, in
 * this order, its template arguments, its parameters and return type, its outer scopes, and its
 * end, but not its place. A closure keeps the function that it is in. `ellipsis` marks the gaps. */
void name_shorten(Buffer *buffer, Text name, size_t width, const char *ellipsis);

/* The same for printed tables: closures, hashes and traits are scopes like any other. */
void name_shorten_literally(Buffer *buffer, Text name, size_t width, const char *ellipsis);

/* name_shorten for a box in a graph, which is better empty than labelled with a stub. */
void name_label(Buffer *buffer, Text name, size_t width);

/* The part of `name` that tells most: without its outer scopes and its signature. */
Text name_core(Text name);

/* Appends `name` with its scopes and place, but without signature and template arguments. */
void name_add_brief(Buffer *buffer, Text name);

/* The part of a demangled name that a user would type: no return type, parameters or place. */
Text name_without_signature(Text name);

/* Whether an expression is in a name, or in that part of it, which `^` and `$` then anchor. */
bool name_has_expression(Text name, const Expression *expression);

/* Without the " (in FILE)" or " (at ADDRESS)" that tells a function from others of its name. */
Text name_without_place(Text name);

/* The FILE of such a place: the base name, and that many of the directories above it. */
Text name_path_ending(Text path, uint32_t directories);

/* Without the suffix of a specialised copy, such as ".constprop.0" or " [clone .isra.0]". The next
 * build may number its copies otherwise. */
Text name_of_original(Text name);
