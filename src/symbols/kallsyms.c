/* Reads lists in the form of /proc/kallsyms: "ADDRESS TYPE NAME", then "[MODULE]" if in one. */
#include "symbols/kallsyms.h"

#include "base/alloc.h"
#include "base/cursor.h"
#include "symbols/elf_file.h"

#define KALLSYMS_LIMIT ((size_t)512 << 20)

/* The list has no sizes. No function is longer than this, and the last one ends with its page. */
enum { LONGEST_FUNCTION = 1 << 20, PAGE = 4096 };

static bool has_build_id(const char *notes_path, Text build_id)
{
    Buffer notes = { 0 };
    Error ignored;
    char actual[BUILD_ID_SIZE] = "";
    file_read(notes_path, KALLSYMS_LIMIT, &notes, &ignored);
    build_id_from_notes(buffer_text(&notes), HOST_IS_BIG_ENDIAN, actual);
    buffer_free(&notes);
    return build_id_matches(build_id, actual);
}

/* Without privilege every address is 0. */
static bool hides_addresses(Text list)
{
    uint64_t address = 0;
    while (list.size && !address) {
        Text line = text_split(&list, '\n');
        if (!text_to_hex(text_word(&line), &address))
            address = 0;
    }
    return !address;
}

static bool try_list(Kallsyms *kallsyms, const char *path)
{
    Error error;
    buffer_cut(&kallsyms->text, 0);
    if (file_read(path, KALLSYMS_LIMIT, &kallsyms->text, &error)) {
        const Text text = buffer_text(&kallsyms->text);
        if (!hides_addresses(text)) {
            const size_t module = text_find_char(text, '[');
            const size_t line_end = text_find_last(text_head(text, module), '\n');
            kallsyms->modules_at = line_end == TEXT_NOT_FOUND ? 0 : line_end + 1;
            kallsyms->path = alloc_string(path);
            return true;
        }
        fail(&error, "it shows no addresses (see kernel.kptr_restrict)");
    }
    buffer_printf(&kallsyms->searched, "%s: %s\n", path, error.message);
    buffer_free(&kallsyms->text);
    return false;
}

void kallsyms_open(Kallsyms *kallsyms, const Locator *locator, Text build_id)
{
    if (locator->options->kallsyms) {
        try_list(kallsyms, locator->options->kallsyms);
        return;
    }
    if (build_id.size ? has_build_id("/sys/kernel/notes", build_id) : locator->recorded_here)
        kallsyms->is_live = try_list(kallsyms, "/proc/kallsyms");
    else
        buffer_printf(&kallsyms->searched, "/proc/kallsyms: another kernel is running\n");
    if (!kallsyms->path && build_id.size) {
        char *entry = locator_perf_cache(build_id), *path = alloc_printf("%s/kallsyms", entry);
        try_list(kallsyms, file_is_directory(entry) ? path : entry);
        free(path);
        free(entry);
    }
}

void kallsyms_close(Kallsyms *kallsyms)
{
    free(kallsyms->path);
    buffer_free(&kallsyms->text);
    buffer_free(&kallsyms->searched);
}

/* `module` is "[name]", or empty for the kernel itself. */
static void read_list(Text list, Text module, SymbolTable *table)
{
    uint64_t highest = 0;
    while (list.size) {
        Text line = text_trim(text_split(&list, '\n'));
        if (module.size ? !text_equal(text_from(line, line.size - module.size), module)
                        : text_ends(line, "]"))
            continue;
        const Text digits = text_word(&line), type = text_word(&line);
        uint64_t address;
        if (type.size != 1 || !memchr("tTwW", type.at[0], 4) || !text_to_hex(digits, &address))
            continue;
        const Text name = text_word(&line);
        if (name.size && name.at[0] != '$' && address < UINT64_MAX - PAGE) {
            const uint64_t end = address + MIN(LONGEST_FUNCTION, UINT64_MAX - address);
            column_push(&table->symbols,
                        (Symbol){ address, end, name,
                                  type.at[0] == 't' ? BINDING_LOCAL : BINDING_GLOBAL,
                                  .open_ended = true });
            highest = MAX(highest, address);
        }
    }
    for (size_t i = 0; i < table->symbols.count; i++)
        if (table->symbols.at[i].start == highest)
            table->symbols.at[i].end = highest + PAGE;
    symbol_table_seal(table, ALIAS_LATEST);
}

void kallsyms_read_kernel(const Kallsyms *kallsyms, SymbolTable *table)
{
    read_list(buffer_text(&kallsyms->text), TEXT(""), table);
}

/* "/lib/modules/6.1/snd-pcm.ko.xz" and "[snd_pcm]" are both snd_pcm. */
static char *module_name(Text path)
{
    Text base = text_base_name(path);
    base = text_from(base, text_starts(base, "["));
    char *name = alloc_printf("%.*s", TEXT_ARG(base));
    name[strcspn(name, ".]")] = '\0';
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

/* Where a module is now, or 0. */
static uint64_t live_base(const char *name)
{
    Buffer modules = { 0 };
    Error ignored;
    uint64_t base = 0;
    file_read("/proc/modules", KALLSYMS_LIMIT, &modules, &ignored);
    for (Text rest = buffer_text(&modules); rest.size;) {
        Text line = text_split(&rest, '\n');
        if (text_is(text_word(&line), name)) {
            line = text_from(line, text_find(line, " 0x"));
            text_to_hex(text_word(&line), &base);
        }
    }
    buffer_free(&modules);
    return base;
}

uint64_t kallsyms_read_module(const Kallsyms *kallsyms, Text path, Text build_id, uint64_t base,
                              SymbolTable *table)
{
    char *name = module_name(path), *tag = alloc_printf("[%s]", name);
    char *notes = alloc_printf("/sys/module/%s/notes/.note.gnu.build-id", name);
    if (!kallsyms->is_live || !build_id.size || has_build_id(notes, build_id))
        read_list(text_from(buffer_text(&kallsyms->text), kallsyms->modules_at), text_of(tag),
                  table);
    const uint64_t now = kallsyms->is_live ? live_base(name) : 0;
    free(notes);
    free(tag);
    free(name);
    return now && base ? now - base : 0;
}
