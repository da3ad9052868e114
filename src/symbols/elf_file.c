/* Opens ELF files with libelf, on disk, inside an APK or in memory. */
#include "symbols/elf_file.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/archive/listing.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/mapping.h"

enum { RECORDED_ID_DIGITS = 40, MD5_ID_DIGITS = 32, FAST_ID_DIGITS = 16 };

void build_id_from_bytes(Text bytes, char build_id[BUILD_ID_SIZE])
{
    Buffer digits = { 0 };
    buffer_add_hex(&digits, text_head(bytes, BUILD_ID_SIZE / 2));
    memcpy(build_id, buffer_string(&digits), digits.count + 1);
    buffer_free(&digits);
}

void build_id_from_notes(Text notes, bool big_endian, char build_id[BUILD_ID_SIZE])
{
    for (Cursor cursor = cursor_on(notes, big_endian); cursor_left(&cursor);) {
        const uint32_t name_size = cursor_u32(&cursor);
        const uint32_t size = cursor_u32(&cursor);
        const uint32_t type = cursor_u32(&cursor);
        const Text name = cursor_bytes(&cursor, name_size);
        cursor_skip(&cursor, -name_size % 4);
        const Text content = cursor_bytes(&cursor, size);
        if (type == NT_GNU_BUILD_ID && text_equal(name, TEXT("GNU\0")) && !cursor.failed) {
            build_id_from_bytes(content, build_id);
            return;
        }
        cursor_skip(&cursor, -size % 4);
    }
}

Text build_id_unpadded(Text recorded)
{
    size_t digits = recorded.size;
    while (digits && recorded.at[digits - 1] == '0')
        digits--;
    if (digits > MD5_ID_DIGITS)
        return recorded;
    return text_head(recorded, digits > FAST_ID_DIGITS ? MD5_ID_DIGITS
                               : digits                ? FAST_ID_DIGITS
                                                       : 0);
}

bool build_id_matches(Text recorded, const char *actual)
{
    return text_equal(build_id_unpadded(text_head(recorded, RECORDED_ID_DIGITS)),
                      build_id_unpadded(text_head(text_of(actual), RECORDED_ID_DIGITS)));
}

const char *elf_file_section_name(const ElfFile *file, const GElf_Shdr *header)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(file->elf, &names) ? NULL : elf_strptr(file->elf, names, header->sh_name);
    return name ? name : "";
}

Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header)
{
    GElf_Shdr unwanted;
    header = header ? header : &unwanted;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            strcmp(elf_file_section_name(file, header), name) == 0)
            return section;
    return NULL;
}

Text elf_section_bytes(Elf_Scn *section)
{
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf ? (Text){ data->d_buf, data->d_size } : TEXT("");
}

static Text whole_file(const ElfFile *file)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(file->elf, &size);
    return bytes ? (Text){ bytes, size } : TEXT("");
}

static void find_build_id(ElfFile *file, Text notes)
{
    if (!file->build_id[0])
        build_id_from_notes(notes, elf_file_is_big_endian(file), file->build_id);
}

static void survey_sections(ElfFile *file)
{
    file->has_code = true;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        const char *name = elf_file_section_name(file, &header);
        if (header.sh_type == SHT_NOBITS)
            file->has_code &= strcmp(name, ".text") != 0;
        else if (header.sh_type == SHT_SYMTAB)
            file->has_symtab = true;
        else if (header.sh_type == SHT_NOTE)
            find_build_id(file, elf_section_bytes(section));
        else if (strcmp(name, ".debug_info") == 0 || strcmp(name, ".zdebug_info") == 0)
            file->has_dwarf = true;
    }
}

/* A debug file keeps the addresses of its segments but not their offsets. Linkers put each at the
 * first offset after the last that is congruent with its address, which gives them back. */
static Segment original_segment(const ElfFile *file, const GElf_Phdr *header)
{
    const Segment *last = file->segments.count ? column_last(&file->segments) : NULL;
    const uint64_t earliest = last ? last->offset + last->size : 0;
    const uint64_t gap = (header->p_vaddr - earliest) % MAX(header->p_align, 1);
    return (Segment){ header->p_vaddr, earliest + gap, header->p_memsz };
}

static bool survey_segments(ElfFile *file)
{
    size_t count;
    if (elf_getphdrnum(file->elf, &count))
        return false;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(file->elf, (int)i, &header))
            return false;
        if (header.p_type == PT_LOAD) {
            const Segment stored = { header.p_vaddr, header.p_offset, header.p_filesz };
            const Segment segment = file->has_code ? stored : original_segment(file, &header);
            column_push(&file->segments, segment);
        } else if (header.p_type == PT_NOTE && file->has_code) {
            const Text rest = text_from(whole_file(file), (size_t)header.p_offset);
            find_build_id(file, text_head(rest, (size_t)header.p_filesz));
        }
    }
    return true;
}

static bool survey(ElfFile *file, Error *error)
{
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header))
        return fail(error, "not a valid ELF file");
    if (file->header.e_shoff && !elf_nextscn(file->elf, NULL))
        return fail(error, "cut off before its section headers");
    survey_sections(file);
    return survey_segments(file) || fail(error, "its program headers are damaged");
}

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static ElfFile *new_file(const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    ElfFile *file = ALLOC(ElfFile, 1);
    file->path = alloc_string(path);
    return file;
}

/* libelf writes to headers, so the map is private. */
static void map_file(ElfFile *file, int descriptor)
{
    const size_t size = (size_t)file->status.st_size;
    const char *bytes =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    if (bytes != MAP_FAILED)
        mapping_guard(file->mapped = (Text){ bytes, size });
}

static void open_member(ElfFile *file, int descriptor, const char *member)
{
    file->container = alloc_printf("%.*s", (int)(member - strlen("!/") - file->path), file->path);
    map_file(file, descriptor);
    Error ignored;
    Stream *archive = stream_on_text(file->mapped, &ignored);
    Listing listing = { 0 };
    if (archive && stream_is_seekable(archive))
        zip_list(archive, &listing);
    for (size_t i = 0; i < listing.members.count && !file->elf; i++) {
        const Member *entry = &listing.members.at[i];
        if (entry->kind == MEMBER_STORED && !entry->is_cut_off && text_is(entry->name, member))
            file->elf = elf_memory((char *)file->mapped.at + entry->offset, entry->stored_size);
    }
    listing_free(&listing);
    stream_close(archive);
}

static void open_whole(ElfFile *file, int descriptor)
{
    file->elf = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (elf_kind(file->elf) == ELF_K_ELF)
        mapping_guard(file->mapped = whole_file(file));
    elf_cntl(file->elf, ELF_C_FDDONE);
}

/* Opens `path`, or else the archive that it leads into, and then gives the member's name. */
static int open_container(const char *path, const char **member)
{
    int descriptor = file_open_regular(path);
    const char *separator = strstr(path, "!/");
    if (descriptor < 0 && separator) {
        char *archive = alloc_printf("%.*s", (int)(separator - path), path);
        descriptor = file_open_regular(archive);
        free(archive);
        *member = separator + 2;
    }
    return descriptor;
}

ElfStatus elf_file_open(const char *path, ElfFile **opened, Error *error)
{
    const char *member = NULL;
    const int descriptor = open_container(path, &member);
    *opened = NULL;
    if (descriptor < 0) {
        fail(error, "%s", errno == EINVAL ? "not a regular file" : strerror(errno));
        return ELF_ABSENT;
    }
    ElfFile *file = new_file(path);
    fstat(descriptor, &file->status);
    if (member)
        open_member(file, descriptor, file->path + (member - path));
    else
        open_whole(file, descriptor);
    close(descriptor);
    if (!file->status.st_nlink) /* a temporary copy, out of an archive */
        file_stat(path, &file->status);
    if (!survey(file, error)) {
        elf_file_close(file);
        return ELF_UNUSABLE;
    }
    *opened = file;
    return ELF_OPENED;
}

ElfFile *elf_file_on_image(Buffer *image, const char *name, Error *error)
{
    ElfFile *file = new_file(name);
    file->image = *image;
    *image = (Buffer){ 0 };
    file->elf = elf_memory(file->image.at, file->image.count);
    if (survey(file, error))
        return file;
    elf_file_close(file);
    return NULL;
}

void elf_file_close(ElfFile *file)
{
    if (!file)
        return;
    mapping_unguard(file->mapped.at);
    elf_end(file->elf);
    if (file->container && file->mapped.size)
        munmap((void *)file->mapped.at, file->mapped.size);
    free(file->container);
    buffer_free(&file->image);
    column_free(&file->segments);
    free(file->path);
    free(file);
}

bool elf_file_was_rewritten(const ElfFile *file)
{
    const struct stat *then = &file->status;
    struct stat now;
    if (!then->st_ino || stat(file->container ? file->container : file->path, &now))
        return false;
    return now.st_ino == then->st_ino && now.st_dev == then->st_dev &&
           (now.st_size != then->st_size ||
            memcmp(&now.st_mtim, &then->st_mtim, sizeof now.st_mtim) != 0);
}

Arch elf_file_arch(const ElfFile *file)
{
    switch (file->header.e_machine) {
    case EM_X86_64: return ARCH_X86_64;
    case EM_386: return ARCH_X86;
    case EM_AARCH64: return ARCH_ARM64;
    case EM_ARM: return ARCH_ARM;
    default: return ARCH_UNKNOWN;
    }
}

bool elf_file_address(const ElfFile *file, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < file->segments.count; i++) {
        const Segment *segment = &file->segments.at[i];
        if (offset - segment->offset < segment->size) {
            *address = segment->address + (offset - segment->offset);
            return true;
        }
    }
    return false;
}

Text elf_file_bytes_at(const ElfFile *file, uint64_t address)
{
    for (size_t i = 0; file->has_code && i < file->segments.count; i++) {
        const Segment *segment = &file->segments.at[i];
        if (address - segment->address < segment->size) {
            const Text rest = text_from(whole_file(file), (size_t)segment->offset);
            return text_from(text_head(rest, (size_t)segment->size),
                             (size_t)(address - segment->address));
        }
    }
    return TEXT("");
}
