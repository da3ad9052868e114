/* The XML files of an experiment. They are logs rather than documents: an element a line, no single
 * root, padded with NULs, and with the program's arguments unescaped. */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
    const char *name;
    const char *const *attributes; /* names and values in turn, then NULL */
    Text text;
} XmlElement;

typedef void XmlHandler(void *context, const XmlElement *element);

/* Calls `handle` for each start tag, and counts the lines that hold none in `bad_lines`. */
bool xml_read(const char *path, XmlHandler *handle, void *context, uint64_t *bad_lines,
              Error *error);

/* Empty if it is absent. Values are the file's own bytes. */
Text xml_attribute(const XmlElement *element, const char *name);

/* Decimal, or hexadecimal after "0x" or "+0x"; 0 if it is absent. */
uint64_t xml_number(const XmlElement *element, const char *name);

/* "seconds.nanoseconds"; 0 if it is absent. */
int64_t xml_time(const XmlElement *element);
