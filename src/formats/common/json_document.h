/* JSON that is held in memory whole and read out of order, for formats whose tables refer to each
 * other. A value is the text that spells it. One that is absent is empty, and one that the end of
 * the file cuts off reaches to that end, so that all before the cut can still be read. */
#pragma once

#include "base/json.h"
#include "formats/format.h"

typedef COLUMN(Text) ValueList;

/* Reads all of the input, and warns if it is not whole. The caller frees `document` either way. */
bool document_read(Input *input, Buffer *document, Error *error);

/* Consumes the next value. */
Text document_next(Json *json);

/* Finds the members of an object that have the given keys, in one pass. */
void document_members(Text object, const char *const *keys, size_t count, Text *values);
Text document_member(Text object, const char *key);

/* The elements of an array, or the values of an object. The caller frees the list. */
ValueList document_items(Text container);

JsonType document_type(Text value);

/* A string without its quotes, but with its escapes; any other value as it is. */
Text document_unquoted(Text value);

/* NaN unless the value is a number or a string that holds one. */
double document_real(Text value);
int64_t document_int(Text value, int64_t otherwise);

/* 0 unless the value is a string. */
StringId document_string(Builder *builder, Text value);
bool document_is(Text value, const char *string);
