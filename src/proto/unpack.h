/* Lets protobuf-c decode into an arena, so that a message needs no release of its own. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"

/* The message, valid until the arena is reset; NULL if the bytes are not one. */
void *proto_unpack(const ProtobufCMessageDescriptor *descriptor, Text bytes, Arena *arena);
