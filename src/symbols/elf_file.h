/* One open ELF file: its identity, segments and sections. For one thread at a time. */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/error.h"
#include "model/code.h"

enum { BUILD_ID_SIZE = 2 * 64 + 1 };

typedef struct {
    uint64_t address, offset, size;
} Segment;

typedef struct {
    Elf *elf;
    GElf_Ehdr header;
    char *path;
    char *container;              /* the path of the archive around it, or NULL */
    struct stat status;           /* zero for an image in memory */
    char build_id[BUILD_ID_SIZE]; /* hexadecimal; may be empty */
    COLUMN(Segment) segments;     /* with the offsets of the file that ran, even in a debug file */
    bool has_code, has_symtab, has_dwarf;

    Buffer image;
    Text mapped; /* the whole file, or the archive around it */
} ElfFile;

typedef enum { ELF_OPENED, ELF_ABSENT, ELF_UNUSABLE } ElfStatus;

/* `path` may name a member of an archive, as in "base.apk!/lib/x86/libgame.so". Errors do not
 * repeat the path. */
ElfStatus elf_file_open(const char *path, ElfFile **file, Error *error);

/* Takes over `image`, whatever the outcome. */
ElfFile *elf_file_on_image(Buffer *image, const char *name, Error *error);
void elf_file_close(ElfFile *file);

/* Whether the file was written to since it was opened, so that its bytes are no longer to be
 * trusted. Replacing or removing it does no harm. */
bool elf_file_was_rewritten(const ElfFile *file);

Arch elf_file_arch(const ElfFile *file);

static inline bool elf_file_is_big_endian(const ElfFile *file)
{
    return file->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

/* The first section of that name that has content, or NULL. `header` may be NULL. */
Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header);
const char *elf_file_section_name(const ElfFile *file, const GElf_Shdr *header);

/* A section's bytes as stored; empty for NULL. */
Text elf_section_bytes(Elf_Scn *section);

/* The address as linked of an offset in the file; false if no segment holds it. */
bool elf_file_address(const ElfFile *file, uint64_t offset, uint64_t *address);

/* The bytes from an address to the end of its segment; empty if the file does not have them. */
Text elf_file_bytes_at(const ElfFile *file, uint64_t address);

/* Finds the build id among ELF notes, and leaves `build_id` alone if there is none. */
void build_id_from_notes(Text notes, bool big_endian, char build_id[BUILD_ID_SIZE]);
void build_id_from_bytes(Text bytes, char build_id[BUILD_ID_SIZE]);

/* Recorders pad an id with zeros, or cut it, to 20 bytes: this undoes the first. */
Text build_id_unpadded(Text recorded);
bool build_id_matches(Text recorded, const char *actual);
