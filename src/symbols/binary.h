/* The files that stand for one load object: the one that ran, and its debug file. A file is used
 * only if it is the one that was recorded. For one thread at a time. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/locator.h"
#include "symbols/symbol_table.h"

/* What the recording says about the object; see Object. Strings may be empty, and must outlive the
 * Binary. */
typedef struct {
    const char *path, *build_id, *copy;
    uint64_t inode;
} BinaryName;

typedef struct {
    Locator *locator;
    BinaryName name;
    char build_id[BUILD_ID_SIZE]; /* the recording's, else the file's */

    /* Any may be NULL, and the first two the same. */
    ElfFile *code;
    ElfFile *debug; /* has DWARF, or at least .symtab */
    ElfFile *mini;  /* the symbols in .gnu_debugdata */
    COLUMN(ElfFile *) opened;

    bool changed, damaged; /* a file was refused for that reason */
    bool asked_server, mini_sought;
    Buffer searched; /* as in ObjectReport */
} Binary;

/* Searches this machine. */
void binary_open(Binary *binary, Locator *locator, BinaryName name);
void binary_close(Binary *binary);

/* As elf_file_was_rewritten, for any of its files. */
bool binary_was_rewritten(const Binary *binary);

/* Asks debuginfod, once, for what is still missing. Returns whether anything came. */
bool binary_fetch(Binary *binary);

/* The file whose segments place the object's offsets; NULL if nothing was found. */
static inline const ElfFile *binary_layout(const Binary *binary)
{
    return binary->code ? binary->code : binary->debug;
}

/* Unpacks `mini` if there is no debug file. May give NULL. */
const ElfFile *binary_mini_debug_info(Binary *binary);

/* Replaces the content of `table` with the symbols of all the files, sealed. */
void binary_read_symbols(Binary *binary, SymbolTable *table);

/* The file that dwz moved the shared DWARF of `debug` to, which the binary owns; or NULL. */
ElfFile *binary_open_supplement(Binary *binary, const char *link, const char *build_id);
