/* The binary files of an experiment: packets that begin with their size and type. */
#pragma once

#include "base/cursor.h"
#include "formats/gprofng/experiment.h"

/* A piece of a file, as far as it has not been taken. */
typedef struct {
    Cursor bytes;
    uint64_t end; /* its offset in the file */
    bool is_last;
    uint64_t damaged;
} Packets;

typedef struct {
    uint16_t type;
    Text whole; /* with its header */
} Packet;

/* False at the end of the piece. */
bool packets_next(Packets *packets, Packet *packet);

/* Pieces are decoded on all cores, each into a result, and committed in order, until when their
 * bytes last. A result is `result_size` zeroed bytes at first, and is used again. */
typedef struct {
    void *context;
    size_t result_size;
    void (*decode)(void *context, Packets packets, void *result);
    void (*commit)(void *context, void *result);
    void (*release)(void *result);
} PacketReader;

/* Warns if the file is missing or cut off. */
void packets_read(const Experiment *experiment, const char *file, const PacketReader *reader);
