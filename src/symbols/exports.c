#include "symbols/exports.h"

void exports_find(const ElfFile *file, const char *const *names, size_t count, Export *found)
{
    memset(found, 0, count * sizeof *found);
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, ".dynsym", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = symbol.st_shndx == SHN_UNDEF
                               ? NULL
                               : elf_strptr(file->elf, header.sh_link, symbol.st_name);
        for (size_t k = 0; name && k < count; k++)
            if (strcmp(name, names[k]) == 0)
                found[k] = (Export){ symbol.st_value, symbol.st_size };
    }
}
