#include "proto/unpack.h"

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

static void keep(void *arena, void *block)
{
    (void)arena;
    (void)block;
}

void *proto_unpack(const ProtobufCMessageDescriptor *descriptor, Text bytes, Arena *arena)
{
    ProtobufCAllocator allocator = { allocate, keep, arena };
    return protobuf_c_message_unpack(descriptor, &allocator, bytes.size, (const uint8_t *)bytes.at);
}
