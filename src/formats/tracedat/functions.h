/* The names of the kernel's functions. Their list has megabytes, and is read only if one is asked
 * for. */
#pragma once

#include "formats/tracedat/header.h"

typedef struct {
    int64_t address; /* as signed, in order */
    Text name;
} KernelFunction;

/* Start with the file. */
typedef struct {
    const DatFile *file;
    bool is_loaded;
    Buffer text;
    COLUMN(KernelFunction) list;
    Map names; /* by address */
} KernelFunctions;

/* That of the function around the address; else the address as text. */
StringId kernel_functions_name(KernelFunctions *functions, uint64_t address);
void kernel_functions_free(KernelFunctions *functions);
