/* Searches for a load object and its debug file, and refuses those that are not the recorded ones.
 */
#include "symbols/binary.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/codec.h"
#include "base/cursor.h"
#include "base/file.h"
#include "symbols/build_id.h"
#include "symbols/debuginfod.h"
#include "symbols/elf_symbols.h"

#define MINI_DEBUG_LIMIT ((size_t)256 << 20)

/* What must hold of a candidate when no build id can decide. */
typedef enum {
    PROOF_NONE,      /* the user or the recorder put it there */
    PROOF_UNTOUCHED, /* it is the very file that was mapped */
    PROOF_CHECKSUM,  /* the debug link names its checksum */
} Proof;

static bool is_complete(const Binary *binary)
{
    return binary->code && binary->debug && binary->debug->has_dwarf;
}

/* The inode that the kernel reports for a map of the file. On overlayfs stat gives another. */
static uint64_t mapped_inode(const char *path)
{
    const int descriptor = file_open_regular(path);
    if (descriptor < 0)
        return 0;
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (page == MAP_FAILED)
        return 0;
    Buffer maps = { 0 };
    Error ignored;
    file_read("/proc/self/maps", SIZE_MAX, &maps, &ignored);
    munmap(page, 1);
    int64_t inode = 0;
    for (Text rest = buffer_text(&maps); rest.size;) {
        Text line = text_split(&rest, '\n');
        uint64_t start;
        if (text_to_hex(text_split(&line, '-'), &start) && start == (uintptr_t)page) {
            for (int field = 0; field < 4; field++) /* end, mode, offset, device */
                text_word(&line);
            text_to_int(text_word(&line), &inode);
        }
    }
    buffer_free(&maps);
    return (uint64_t)inode;
}

static bool is_untouched(const Binary *binary, const ElfFile *file, Error *why)
{
    const int64_t recorded_at = binary->locator->recorded_at;
    const uint64_t inode = binary->name.inode;
    if (recorded_at && file->status.st_mtime > recorded_at)
        return fail(why, "modified after the recording");
    if (inode && inode != file->status.st_ino && inode != mapped_inode(file->path))
        return fail(why, "not the file that was mapped (another inode)");
    return true;
}

/* The name in .gnu_debuglink, or none. */
static Text debug_link(const ElfFile *code, uint32_t *checksum)
{
    Cursor link = cursor_on(elf_section_bytes(elf_file_section(code, ".gnu_debuglink", NULL)),
                            elf_file_is_big_endian(code));
    const Text name = cursor_string(&link);
    cursor_skip(&link, 3 - name.size % 4);
    *checksum = cursor_u32(&link);
    return link.failed ? TEXT("") : name;
}

static uint32_t crc32_of(const uint8_t *bytes, size_t size)
{
    uint32_t table[256], crc = UINT32_MAX;
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xEDB88320 : 0);
    }
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xFF];
    return ~crc;
}

static bool is_recorded_file(const Binary *binary, const ElfFile *file, Proof proof, Error *why)
{
    if (binary->build_id[0])
        return build_id_matches(text_of(binary->build_id), file->build_id) ||
               fail(why, "its build id is %s, not %s",
                    file->build_id[0] ? file->build_id : "absent", binary->build_id);
    if (proof == PROOF_CHECKSUM) {
        uint32_t checksum;
        size_t size = 0;
        const uint8_t *bytes = (const uint8_t *)elf_rawfile(file->elf, &size);
        debug_link(binary->code, &checksum);
        return crc32_of(bytes, size) == checksum || fail(why, "not the debug link's checksum");
    }
    if (binary_layout(binary))
        return fail(why, "no build id ties it to %s", binary_layout(binary)->path);
    return proof == PROOF_NONE || is_untouched(binary, file, why);
}

static void note_failure(Binary *binary, const char *place, const char *reason)
{
    buffer_printf(&binary->searched, "%s: %s\n", place, reason);
}

/* Takes over `file`, and uses it for whatever it does better than the files so far. */
static void consider(Binary *binary, ElfFile *file, Proof proof)
{
    Error why;
    if (!is_recorded_file(binary, file, proof, &why)) {
        note_failure(binary, file->path, why.message);
        binary->changed = true;
        elf_file_close(file);
        return;
    }
    if (!binary->code && file->has_code)
        binary->code = file;
    if (binary->debug ? file->has_dwarf && !binary->debug->has_dwarf
                      : file->has_dwarf || file->has_symtab)
        binary->debug = file;
    memcpy(binary->build_id, file->build_id, sizeof binary->build_id);
    column_push(&binary->opened, file);
}

/* Frees `path`. */
static void try_path(Binary *binary, Proof proof, char *path)
{
    if (!is_complete(binary)) {
        ElfFile *file;
        Error error;
        const ElfStatus status = elf_file_open(path, &file, &error);
        if (status == ELF_OPENED)
            consider(binary, file, proof);
        else
            note_failure(binary, path, error.message);
        binary->damaged |= status == ELF_UNUSABLE;
    }
    free(path);
}

static void try_own_vdso(Binary *binary)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header || (!binary->build_id[0] && !binary->locator->recorded_here))
        return;
    Buffer image = { 0 };
    Error ignored;
    const size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    buffer_add(&image, (Text){ (const char *)header, size });
    ElfFile *file = elf_file_on_image(&image, "[vdso]", &ignored);
    if (file)
        consider(binary, file, PROOF_NONE);
    binary->changed = false; /* another kernel's vDSO is missing, not rebuilt */
}

static void try_by_name(Binary *binary)
{
    const char *path = binary->name.path;
    const SymbolOptions *options = binary->locator->options;
    if (binary->name.copy[0])
        try_path(binary, PROOF_NONE, alloc_string(binary->name.copy));
    for (size_t i = 0; i < options->roots.count && path[0] && path[0] != '['; i++) {
        const char *root = options->roots.at[i], *name = text_base_name(text_of(path)).at;
        try_path(binary, PROOF_NONE, alloc_printf("%s/%s", root, path + (path[0] == '/')));
        if (!binary->code && name > path + 1)
            try_path(binary, PROOF_NONE, alloc_printf("%s/%s", root, name));
    }
    if (strcmp(path, "[vdso]") == 0)
        try_own_vdso(binary);
    else if (path[0] && path[0] != '[')
        try_path(binary, PROOF_UNTOUCHED, alloc_string(path));
}

static void try_by_id(Binary *binary)
{
    try_path(binary, PROOF_NONE, build_id_debug_path(DEBUG_ROOT, binary->build_id));
    if (is_complete(binary))
        return;
    PathList paths = { 0 };
    locator_find(binary->locator, text_of(binary->build_id), &paths);
    for (size_t i = 0; i < paths.count; i++)
        try_path(binary, PROOF_NONE, alloc_string(paths.at[i]));
    for (size_t i = 0; !paths.count && i < binary->locator->options->roots.count; i++)
        note_failure(binary, binary->locator->options->roots.at[i], "no file has its build id");
    path_list_free(&paths);

    char *kept = build_id_kept_path(binary->locator->options, binary->build_id, false);
    if (kept)
        try_path(binary, PROOF_NONE, kept);
    kept = build_id_kept_path(binary->locator->options, binary->build_id, true);
    if (kept && access(kept, F_OK) == 0)
        try_path(binary, PROOF_NONE, kept);
    else
        free(kept);

    char *cached = locator_perf_cache(text_of(binary->build_id));
    if (file_is_directory(cached)) {
        const bool is_vdso = text_starts(text_of(binary->name.path), "[vdso");
        if (!binary->code)
            try_path(binary, PROOF_NONE, alloc_printf("%s/%s", cached, is_vdso ? "vdso" : "elf"));
        try_path(binary, PROOF_NONE, alloc_printf("%s/debug", cached));
    } else if (!binary->code) {
        try_path(binary, PROOF_NONE, alloc_string(cached));
    }
    free(cached);
}

static void try_debug_link(Binary *binary, const char *beside)
{
    uint32_t checksum;
    const Text name = debug_link(binary->code, &checksum), folder = text_directory(text_of(beside));
    if (!name.size)
        return;
    static const char *const places[][2] = { { "", "" }, { "", ".debug/" }, { DEBUG_ROOT, "" } };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        try_path(binary, PROOF_CHECKSUM,
                 alloc_printf("%s%.*s%s%.*s", places[i][0], TEXT_ARG(folder), places[i][1],
                              TEXT_ARG(name)));
}

static void try_held(Binary *binary, bool of_debug_file)
{
    const HeldFiles *held = &binary->locator->options->held;
    const int fd = held->descriptor
                       ? held->descriptor(held->context, binary->name.path, binary->build_id,
                                          binary->name.inode, of_debug_file)
                       : -1;
    if (fd >= 0)
        try_path(binary, PROOF_NONE, alloc_printf("/proc/self/fd/%d", fd));
}

void binary_open(Binary *binary, Locator *locator, BinaryName name)
{
    *binary = (Binary){ .locator = locator, .name = name };
    const Text id = build_id_unpadded(text_of(name.build_id));
    if (id.size < BUILD_ID_SIZE && strspn(id.at, "0123456789abcdef") >= id.size)
        memcpy(binary->build_id, id.at, id.size);
    try_by_name(binary);
    if (strlen(binary->build_id) > 2)
        try_by_id(binary);
    if (!binary->code)
        try_held(binary, false);
    try_held(binary, true);
    if (binary->code)
        try_debug_link(binary, binary->code->path);
    if (binary->code && strcmp(binary->code->path, name.path) != 0)
        try_debug_link(binary, name.path);
}

bool binary_was_rewritten(const Binary *binary)
{
    for (size_t i = 0; i < binary->opened.count; i++)
        if (elf_file_was_rewritten(binary->opened.at[i]))
            return true;
    return false;
}

static void try_server(Binary *binary, FetchKind kind)
{
    Error error;
    char *path = debuginfod_fetch(kind, binary->build_id, NULL, &error);
    if (path)
        try_path(binary, PROOF_NONE, path);
    else
        note_failure(binary, "debuginfod", error.message);
}

bool binary_fetch(Binary *binary)
{
    if (binary->asked_server || !binary->build_id[0] || !debuginfod_is_enabled())
        return false;
    binary->asked_server = true;
    const size_t before = binary->opened.count;
    if (!binary->code)
        try_server(binary, FETCH_EXECUTABLE);
    if (!binary->debug || !binary->debug->has_dwarf)
        try_server(binary, FETCH_DEBUG_FILE);
    return binary->opened.count > before;
}

const ElfFile *binary_mini_debug_info(Binary *binary)
{
    if (binary->mini_sought || !binary->code || binary->debug)
        return binary->mini;
    binary->mini_sought = true;
    const Text packed = elf_section_bytes(elf_file_section(binary->code, ".gnu_debugdata", NULL));
    if (!packed.size)
        return NULL;
    Buffer image = { 0 };
    Error error;
    if (codec_decode(CODEC_XZ, packed, MINI_DEBUG_LIMIT, &image, &error))
        binary->mini = elf_file_on_image(&image, binary->code->path, &error);
    if (binary->mini)
        column_push(&binary->opened, binary->mini);
    else
        note_failure(binary, ".gnu_debugdata", error.message);
    buffer_free(&image);
    return binary->mini;
}

void binary_read_symbols(Binary *binary, SymbolTable *table)
{
    symbol_table_free(table);
    if (binary->debug || binary_mini_debug_info(binary))
        elf_symbols_add(binary->debug ? binary->debug : binary->mini, table);
    if (binary->code && binary->code != binary->debug)
        elf_symbols_add(binary->code, table);
    if (binary->code)
        elf_stubs_add(binary->code, table);
    symbol_table_seal(table, ALIAS_PLAINEST);
}

ElfFile *binary_open_supplement(Binary *binary, const char *link, const char *build_id)
{
    /* A relative link starts from where the debug file really is, not from a link to it. */
    char *real = file_real_path(binary->debug->path);
    const Text folder = link[0] == '/' ? TEXT("") : text_directory(text_of(real));
    PathList paths = { 0 };
    column_push(&paths, alloc_printf("%.*s%s", TEXT_ARG(folder), link));
    column_push(&paths, build_id_debug_path(DEBUG_ROOT, build_id));
    locator_find(binary->locator, text_of(build_id), &paths);
    free(real);

    ElfFile *file = NULL;
    for (size_t i = 0; !file && i <= paths.count; i++) {
        Error ignored;
        char *path = i < paths.count ? alloc_string(paths.at[i])
                                     : debuginfod_fetch(FETCH_DEBUG_FILE, build_id, NULL, &ignored);
        if (path && elf_file_open(path, &file, &ignored) == ELF_OPENED &&
            strcmp(file->build_id, build_id) != 0) {
            elf_file_close(file);
            file = NULL;
        }
        free(path);
    }
    path_list_free(&paths);
    if (file)
        column_push(&binary->opened, file);
    return file;
}

void binary_close(Binary *binary)
{
    for (size_t i = 0; i < binary->opened.count; i++)
        elf_file_close(binary->opened.at[i]);
    column_free(&binary->opened);
    buffer_free(&binary->searched);
}
