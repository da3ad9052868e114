/* What a Java method is called, whether a file or a running JVM describes it. Classes are given as
 * the JVM spells them, with slashes. */
#pragma once

#include "base/buffer.h"

/* Appends "java.util.List.add". There is no signature, and a generated class loses its number and
 * address, so that the name is the same in each run. */
void java_add_method_name(Buffer *out, Text class_name, Text method);

/* Appends "java/util/List.java". `file` has no directory; if it is empty, the outermost class is
 * taken to have a file of its own. */
void java_add_source_path(Buffer *out, Text class_name, Text file);
