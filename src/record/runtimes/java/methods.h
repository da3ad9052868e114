/* The names and lines of a JVM's methods, read once each. */
#pragma once

#include "record/runtimes/java/layout.h"
#include "record/runtimes/runtime_notes.h"

typedef struct {
    uint64_t pool, name_index;
    uint64_t bytecode, bytecode_size; /* a native method has none */
    int64_t checked_at;
    Buffer name, file, code, lines;
    Map frames; /* by index in the bytecode */
} JvmMethod;

/* Start with the first two fields. */
typedef struct {
    const JvmLayout *layout;
    RuntimeNotes *notes;
    COLUMN(JvmMethod) list;
    Map by_address;
    Buffer header;
} JvmMethods;

/* NULL if no method can be read there. Valid until the next call. */
JvmMethod *jvm_method_at(JvmMethods *methods, uint64_t address, int64_t now);

enum { JVM_NO_BYTECODE = UINT16_MAX };

/* The id of its frame at that index in its bytecode. */
uint32_t jvm_method_frame(JvmMethods *methods, JvmMethod *method, uint32_t index);

void jvm_methods_free(JvmMethods *methods);

/* A number in HotSpot's own compressed form. */
uint32_t jvm_take_number(const JvmLayout *layout, Cursor *bytes);
