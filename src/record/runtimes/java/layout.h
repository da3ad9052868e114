/* Where a HotSpot JVM keeps what describes its code. It exports tables of that for debuggers, so
 * no offset is assumed here. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

/* What has moved between classes, or was renamed, has several spellings. */
#define JVM_FACTS(X)                                                      \
    X(VERSION, "Abstract_VM_Version::_vm_major_version")                  \
    X(CODE_HEAPS, "CodeCache::_heaps")                                    \
    X(INTERPRETER, "AbstractInterpreter::_code")                          \
    X(CALL_STUB_RETURN, "StubRoutines::_call_stub_return_address")        \
    X(COUNTERS, "PerfMemory::_start")                                     \
    X(QUEUE_START, "StubQueue::_stub_buffer")                             \
    X(QUEUE_SIZE, "StubQueue::_buffer_limit")                             \
    X(ARRAY_LENGTH, "GrowableArrayBase::_len GenericGrowableArray::_len") \
    X(ARRAY_ITEMS, "GrowableArray<int>::_data")                           \
    X(HEAP_MEMORY, "CodeHeap::_memory")                                   \
    X(HEAP_SEGMENTS, "CodeHeap::_segmap")                                 \
    X(HEAP_SHIFT, "CodeHeap::_log2_segment_size")                         \
    X(SPACE_START, "VirtualSpace::_low_boundary")                         \
    X(SPACE_END, "VirtualSpace::_high_boundary")                          \
    X(BLOCK_HEADER, "HeapBlock")                                          \
    X(BLOB_NAME, "CodeBlob::_name")                                       \
    X(BLOB_SIZE, "CodeBlob::_size")                                       \
    X(BLOB_FRAME_SIZE, "CodeBlob::_frame_size")                           \
    X(BLOB_FRAME_COMPLETE, "CodeBlob::_frame_complete_offset")            \
    X(BLOB_DATA, "CodeBlob::_data_offset")                                \
    X(COMPILED_HEADER, "nmethod")                                         \
    X(COMPILED_METHOD, "nmethod::_method CompiledMethod::_method")        \
    X(COMPILED_ID, "nmethod::_compile_id")                                \
    X(COMPILED_STUBS, "nmethod::_stub_offset")                            \
    X(COMPILED_ORIGINAL_PC, "nmethod::_orig_pc_offset")                   \
    X(COMPILED_SITES, "nmethod::_scopes_pcs_offset")                      \
    X(SITE_SIZE, "PcDesc")                                                \
    X(SITE_PC, "PcDesc::_pc_offset")                                      \
    X(SITE_SCOPE, "PcDesc::_scope_decode_offset")                         \
    X(METHOD_BODY, "Method::_constMethod")                                \
    X(BODY_HEADER, "ConstMethod")                                         \
    X(BODY_POOL, "ConstMethod::_constants")                               \
    X(BODY_WORDS, "ConstMethod::_constMethod_size")                       \
    X(BODY_FLAGS, "ConstMethod::_flags ConstMethod::_flags._flags")       \
    X(BODY_CODE_SIZE, "ConstMethod::_code_size")                          \
    X(BODY_NAME, "ConstMethod::_name_index")                              \
    X(POOL_HEADER, "ConstantPool")                                        \
    X(POOL_CLASS, "ConstantPool::_pool_holder")                           \
    X(CLASS_NAME, "Klass::_name")                                         \
    X(SYMBOL_LENGTH, "Symbol::_length")                                   \
    X(SYMBOL_TEXT, "Symbol::_body")                                       \
    /* Each of the rest is in some versions only. */                      \
    X(POOL_FILE, "ConstantPool::_source_file_name_index")                 \
    X(CLASS_FILE, "InstanceKlass::_source_file_name_index")               \
    X(BLOB_CODE_ADDRESS, "CodeBlob::_code_begin")                         \
    X(BLOB_CODE, "CodeBlob::_code_offset")                                \
    X(BLOB_MUTABLE, "CodeBlob::_mutable_data")                            \
    X(BLOB_MUTABLE_SIZE, "CodeBlob::_mutable_data_size")                  \
    X(BLOB_RELOCATIONS_SIZE, "CodeBlob::_relocation_size")                \
    X(COMPILED_METADATA, "nmethod::_metadata_offset")                     \
    X(COMPILED_SCOPES_ADDRESS, "CompiledMethod::_scopes_data_begin")      \
    X(COMPILED_DEPENDENCIES, "nmethod::_dependencies_offset")             \
    X(COMPILED_SCOPES, "nmethod::_scopes_data_offset")                    \
    X(COMPILED_IMMUTABLE, "nmethod::_immutable_data")                     \
    X(COMPILED_IMMUTABLE_SIZE, "nmethod::_immutable_data_size")

#define JVM_FACT_NAME(name, spellings) JVM_##name,
typedef enum { JVM_FACTS(JVM_FACT_NAME) JVM_FACT_COUNT } JvmFact;
#undef JVM_FACT_NAME

enum { JVM_EXPORTS = 11 };

/* What libjvm.so exports, by its distance from the function that creates a JVM. */
typedef struct {
    bool has_tables;
    uint64_t entry_offset; /* of that function, in the file */
    uint64_t exports[JVM_EXPORTS];
} JvmImage;

JvmImage jvm_image_read(const char *path);

typedef struct {
    pid_t pid;
    uint64_t of[JVM_FACT_COUNT]; /* a field's offset, a static one's address, or a type's size */
    bool has[JVM_FACT_COUNT];
    unsigned version;
} JvmLayout;

typedef enum { JVM_READ, JVM_NOT_YET, JVM_DENIED, JVM_UNKNOWN } JvmVerdict;

/* `entry` is the address of that function. The tables are whole once generated code has run. */
JvmVerdict jvm_layout_read(JvmLayout *layout, pid_t pid, const JvmImage *image, uint64_t entry);

/* A field of `size` bytes: of the object at an address (0 for a static field), or of a copy of one.
 * 0 if there is no such field, or it cannot be read. */
uint64_t jvm_fetch(const JvmLayout *layout, uint64_t object, JvmFact field, size_t size);
uint64_t jvm_field(const JvmLayout *layout, Text object, JvmFact field, size_t size);

/* Replaces `copy` with that much of the JVM's memory; with nothing, unless all of it is read. */
Text jvm_copy(const JvmLayout *layout, uint64_t address, uint64_t size, Buffer *copy);

/* The same for a short text that ends with NUL. */
Text jvm_copy_string(const JvmLayout *layout, uint64_t address, Buffer *copy);
