/* Reads simpleperf's FILE and FILE2 sections, and looks addresses up in them. */
#include "formats/perf/simpleperf_files.h"

#include <stdlib.h>

#include "base/sort.h"
#include "proto/simpleperf.pb-c.h"
#include "proto/unpack.h"

static void read_entry(SimpleperfFiles *files, Cursor *entry, Builder *builder)
{
    SimpleperfFile file = { .path = builder_string(builder, cursor_string(entry)) };
    file.type = cursor_u32(entry);
    file.first_address = cursor_u64(entry);
    for (uint32_t count = cursor_u32(entry); count && !entry->failed; count--) {
        EmbeddedSymbol symbol = { .address = cursor_u64(entry) };
        symbol.length = cursor_u32(entry);
        symbol.name = builder_string(builder, cursor_string(entry));
        column_push(&file.symbols, symbol);
    }
    if ((file.type == EMBEDDED_ELF || file.type == EMBEDDED_MODULE) && cursor_left(entry)) {
        file.first_offset = cursor_u64(entry);
        file.has_offset = file.first_offset != UINT64_MAX;
    }
    column_push(&files->list, file);
}

void simpleperf_files_read(SimpleperfFiles *files, Cursor *section, Builder *builder)
{
    while (cursor_left(section)) {
        Cursor entry = cursor_part(section, cursor_u32(section), 1);
        read_entry(files, &entry, builder);
        section->failed |= entry.failed;
    }
}

static StringId string_of(Builder *builder, ProtobufCBinaryData bytes)
{
    return builder_string(builder, (Text){ bytes.len ? (const char *)bytes.data : "", bytes.len });
}

static void add_message(SimpleperfFiles *files, const Simpleperf__FileEntry *entry,
                        Builder *builder)
{
    const Simpleperf__FileEntry__Placement *placement = entry->elf ? entry->elf : entry->module;
    SimpleperfFile file = {
        .path = string_of(builder, entry->path),
        .type = entry->type,
        .first_address = entry->first_address,
        .first_offset = placement ? placement->offset : 0,
        .has_offset = !placement || placement->offset != UINT64_MAX,
    };
    for (size_t i = 0; i < entry->n_symbols; i++) {
        const Simpleperf__FileEntry__Symbol *symbol = entry->symbols[i];
        const StringId name = string_of(builder, symbol->name);
        column_push(&file.symbols, (EmbeddedSymbol){ symbol->address, symbol->length, name });
    }
    column_push(&files->list, file);
}

void simpleperf_files_read_protobuf(SimpleperfFiles *files, Cursor *section, Builder *builder)
{
    Arena arena = { 0 };
    while (cursor_left(section)) {
        const Text bytes = cursor_bytes(section, cursor_u32(section));
        arena_reset(&arena);
        const Simpleperf__FileEntry *entry =
            proto_unpack(&simpleperf__file_entry__descriptor, bytes, &arena);
        if (entry)
            add_message(files, entry, builder);
        else
            section->failed = true;
    }
    arena_free(&arena);
}

void simpleperf_files_kallsyms(SimpleperfFiles *files, Text kallsyms, Builder *builder)
{
    while (kallsyms.size) {
        Text line = text_split(&kallsyms, '\n');
        EmbeddedSymbol symbol = { .length = UINT64_MAX };
        const bool has_address = text_to_hex(text_word(&line), &symbol.address) && symbol.address;
        const Text kind = text_word(&line);
        if (!has_address || kind.size != 1 || !memchr("tTwW", kind.at[0], 4))
            continue;
        symbol.name = builder_string(builder, text_word(&line));
        column_push(&files->kallsyms.symbols, symbol);
    }
}

static int compare_symbols(const void *left, const void *right)
{
    const EmbeddedSymbol *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->length > b->length) - (a->length < b->length);
}

static void sort_symbols(SimpleperfFile *file)
{
    if (file->symbols.count)
        qsort(file->symbols.at, file->symbols.count, sizeof *file->symbols.at, compare_symbols);
}

static bool pid_of_symbol_map(Text path, int64_t *pid)
{
    Text name = text_base_name(path);
    text_split(&name, '-');
    return text_to_int(text_split(&name, '.'), pid);
}

void simpleperf_files_finish(SimpleperfFiles *files, Builder *builder)
{
    sort_symbols(&files->kallsyms);
    for (uint32_t i = 0; i < files->list.count; i++) {
        SimpleperfFile *file = &files->list.at[i];
        sort_symbols(file);
        map_put(&files->by_path, file->path, 0, i);
        int64_t pid;
        if (file->type == EMBEDDED_SYMBOL_MAP && file->symbols.count &&
            pid_of_symbol_map(builder_text(builder, file->path), &pid))
            map_put(&files->by_pid, (uint32_t)pid, 0, i);
        for (size_t k = 0; file->type == EMBEDDED_DEX && k < file->symbols.count; k++)
            map_put(&files->by_method, file->symbols.at[k].name, 0, i);
    }
}

void simpleperf_files_free(SimpleperfFiles *files)
{
    for (size_t i = 0; i < files->list.count; i++)
        column_free(&files->list.at[i].symbols);
    column_free(&files->list);
    column_free(&files->kallsyms.symbols);
    map_free(&files->by_path);
    map_free(&files->by_pid);
    map_free(&files->by_method);
}

const SimpleperfFile *simpleperf_files_find(const SimpleperfFiles *files, const Map *map,
                                            uint32_t key)
{
    const uint32_t index = map_get(map, key, 0);
    return index == NO_ID ? NULL : &files->list.at[index];
}

StringId simpleperf_file_symbol(const SimpleperfFile *file, uint64_t address)
{
    size_t low = 0;
    BISECT(low, file ? file->symbols.count : 0, file->symbols.at[low].address <= address);
    const EmbeddedSymbol *symbol = low ? &file->symbols.at[low - 1] : NULL;
    return symbol && address - symbol->address < symbol->length ? symbol->name : 0;
}
