/* The binary files of an experiment: packets that begin with their size and type. */
#pragma once

#include "formats/gprofng/experiment.h"

/* `packet` includes its header. `following` is as much of the rest as has been read. Both last for
 * the call. */
typedef void PacketHandler(void *context, uint16_t type, Text packet, Text following);

/* Warns if the file is missing or cut off. */
void packets_read(const Experiment *experiment, const char *file, PacketHandler *handle,
                  void *context);
