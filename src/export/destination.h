/* The care for a file that the user names to be written: what it may replace, and who may read it.
 */
#pragma once

#include "export/export.h"

/* Whether the path is "-", a pipe or a device, which is written in place. */
bool destination_is_stream(const char *path);

/* Fails if `path` is one of the request's inputs, under any name, or lies in a directory that is.
 */
bool destination_spares_inputs(const ExportRequest *request, const char *path, Error *error);

/* Fails if there is a file at `path` that is read-only, or neither empty nor of this kind. NULL
 * stands for a recording. */
bool destination_is_replaceable(const Exporter *exporter, const char *path, Error *error);

/* A mode for the file at `path` that lets only those read it who may read all inputs. */
unsigned destination_mode(const ExportRequest *request, const char *path);

/* For Exporter.recognises: whether a file that begins so goes to the reader of that name; and
 * whether that is more than a guess. */
bool head_may_be(Text head, const char *format);
bool head_surely_is(Text head, const char *format);
