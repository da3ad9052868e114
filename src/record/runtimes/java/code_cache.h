/* The code that a JVM has generated: its interpreter, compiled methods, and stubs. */
#pragma once

#include "record/runtimes/java/methods.h"

/* A copy of one piece. Only a compiled method has the fields after `name`. */
typedef struct {
    uint64_t address, identity;
    CodeRange code;
    int64_t checked_at;
    uint64_t frame_size; /* in bytes, with the return address; 0 if it has no fixed one */
    uint64_t framed;     /* the address from which on the frame is whole */
    Buffer name;

    uint64_t method;
    uint64_t stubs;       /* the address of those that follow its own instructions */
    uint64_t original_pc; /* where in its frame the return address goes if it is deoptimized */
    Buffer instructions, sites, scopes, metadata;
} JvmBlob;

typedef struct {
    CodeRange range;
    uint64_t segments; /* a byte for each says how far back its block starts */
    unsigned shift;    /* of a segment's size */
} JvmHeap;

/* Start with the first field. */
typedef struct {
    const JvmLayout *layout;
    COLUMN(JvmHeap) heaps;
    CodeRange interpreter;
    uint64_t call_stub_return; /* to which a method returns that native code has called */
    COLUMN(JvmBlob *) blobs;
    Map by_address, by_segment;
    Buffer scratch;
} JvmCode;

/* False until the JVM has its interpreter. */
bool jvm_code_open(JvmCode *code);
void jvm_code_free(JvmCode *code);

bool jvm_code_holds(const JvmCode *code, uint64_t pc);

/* NULL if none can be read there. */
const JvmBlob *jvm_blob_at(JvmCode *code, uint64_t pc, int64_t now);

/* One of the methods that run at an address of a compiled one. */
typedef struct {
    uint64_t method;
    uint32_t index;  /* in its bytecode, or JVM_NO_BYTECODE */
    uint32_t caller; /* the scope into which it is inlined, or 0 */
} JvmScope;

/* The innermost, at the first address from `pc` on that the compiler has described. */
JvmScope jvm_blob_scope(const JvmCode *code, const JvmBlob *blob, uint64_t pc);

/* Moves outwards. False at the compiled method itself. */
bool jvm_scope_leave(const JvmCode *code, const JvmBlob *blob, JvmScope *scope);
