/* The kernel reports only changes. These append records, with time 0, of what is already there. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "record/settings.h"

/* Its threads and the code that it has mapped. False if the process is gone. */
typedef bool SnapshotFunction(Buffer *records, pid_t pid);
SnapshotFunction *snapshot_for(const RecordSettings *settings);

/* The kernel and its modules. */
void snapshot_kernel(Buffer *records);
