/* The symbol tables that simpleperf embeds in a recording, one for each file that was hit. */
#pragma once

#include "model/builder.h"

typedef enum {
    EMBEDDED_KERNEL,
    EMBEDDED_MODULE,
    EMBEDDED_ELF,
    EMBEDDED_DEX,
    EMBEDDED_SYMBOL_MAP,
} EmbeddedType;

typedef struct {
    uint64_t address;
    uint64_t length;
    StringId name;
} EmbeddedSymbol;

typedef struct {
    StringId path;
    uint32_t type; /* EmbeddedType */
    uint64_t first_address;
    uint64_t first_offset; /* of `first_address`: in an ELF file, or in a module's memory */
    bool has_offset;
    COLUMN(EmbeddedSymbol) symbols;
} SimpleperfFile;

/* A zeroed value has no files. */
typedef struct {
    COLUMN(SimpleperfFile) list;
    SimpleperfFile kallsyms; /* the kernel's whole list, which old versions recorded instead */
    Map by_path;
    Map by_pid;    /* symbol maps */
    Map by_method; /* the dex file that has a method of that name */
} SimpleperfFiles;

/* The two forms of the section. Damage fails the cursor. */
void simpleperf_files_read(SimpleperfFiles *files, Cursor *section, Builder *builder);
void simpleperf_files_read_protobuf(SimpleperfFiles *files, Cursor *section, Builder *builder);
void simpleperf_files_kallsyms(SimpleperfFiles *files, Text kallsyms, Builder *builder);

/* Must come after the last of those, and before any lookup. */
void simpleperf_files_finish(SimpleperfFiles *files, Builder *builder);
void simpleperf_files_free(SimpleperfFiles *files);

/* The file under `key` in one of the three maps, or NULL. */
const SimpleperfFile *simpleperf_files_find(const SimpleperfFiles *files, const Map *map,
                                            uint32_t key);

/* The symbol that covers the address, or 0. Only symbols that were hit are listed, so the nearest
 * one proves nothing. `file` may be NULL. */
StringId simpleperf_file_symbol(const SimpleperfFile *file, uint64_t address);
