/* What the system says of this process's memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What the machine, the cgroup and the resource limits allow. */
size_t process_memory_allowance(void);

typedef struct {
    size_t all;
    size_t of_files; /* the part that is mapped from files */
} ResidentSize;

/* It allocates nothing. */
bool process_memory_resident(ResidentSize *size);
