#include "formats/gprofng/archives.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/sort.h"

enum { HASH_SIZE = 11, TABLE_LIMIT = 256 << 20, RECORD_FUNCTION = 0x500 };

typedef struct {
    uint32_t offset, size;
    Text name; /* in the builder's pool */
    StringId id;
} ArchivedFunction;

typedef COLUMN(ArchivedFunction) FunctionTable;

struct Archives {
    Builder *builder;
    PathList files;
    Map objects; /* by path */
    Map tables;  /* by object */
    COLUMN(FunctionTable) table_list;
};

Archives *archives_open(Builder *builder, const char *founder)
{
    Archives *archives = ALLOC(Archives, 1);
    archives->builder = builder;
    char *given = alloc_printf("%s/archives", founder), *absolute = file_real_path(given);
    Error none_is_fine;
    if (absolute)
        file_list(absolute, &archives->files, &none_is_fine);
    free(absolute);
    free(given);
    return archives;
}

void archives_close(Archives *archives)
{
    for (size_t i = 0; i < archives->table_list.count; i++)
        column_free(&archives->table_list.at[i]);
    column_free(&archives->table_list);
    path_list_free(&archives->files);
    map_free(&archives->objects);
    map_free(&archives->tables);
    free(archives);
}

/* A copy is called NAME_HASH, after a CRC of the directory that the original was in. */
static void hash_directory(Text directory, char hash[HASH_SIZE])
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
    const uint64_t polynomial = 0x807;
    uint64_t crc = 0;
    for (size_t i = 0; i < directory.size; i++) {
        crc ^= (uint64_t)(uint8_t)directory.at[i] << 56;
        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc >> 63 ? polynomial : 0);
    }
    for (size_t i = 0; i < HASH_SIZE; i++, crc >>= 6)
        hash[i] = digits[crc & 63];
}

/* The copy with the right hash, else the only one of that name, else NULL. */
static const char *find_copy(const Archives *archives, Text path, char separator)
{
    const Text name = text_base_name(path);
    char hash[HASH_SIZE];
    hash_directory(name.size < path.size ? text_head(path, path.size - name.size) : TEXT("./"),
                   hash);
    const char *found = NULL;
    size_t namesakes = 0;
    for (size_t i = 0; i < archives->files.count; i++) {
        const Text file = text_base_name(text_of(archives->files.at[i]));
        if (file.size != name.size + 1 + HASH_SIZE || file.at[name.size] != separator ||
            !text_equal(text_head(file, name.size), name))
            continue;
        found = archives->files.at[i];
        if (memcmp(file.at + name.size + 1, hash, HASH_SIZE) == 0)
            return found;
        namesakes++;
    }
    return namesakes == 1 ? found : NULL;
}

/* Of several names for one function the last in the alphabet comes last, and is the one found: that
 * is `malloc` rather than `__libc_malloc`. */
static int compare_functions(const void *left, const void *right)
{
    const ArchivedFunction *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return strcmp(a->name.at, b->name.at);
}

static FunctionTable read_table(Builder *builder, const char *path)
{
    FunctionTable table = { 0 };
    Buffer bytes = { 0 };
    Error error;
    const bool read = file_read(path, TABLE_LIMIT, &bytes, &error);
    Cursor file = cursor_on(buffer_text(&bytes), text_starts(buffer_text(&bytes), "\x01"));
    while (cursor_left(&file)) {
        const uint16_t type = cursor_u16(&file), size = cursor_u16(&file);
        Cursor record = cursor_part(&file, size >= 4 ? size - 4u : UINT64_MAX, 1);
        ArchivedFunction function = { .offset = cursor_u32(&record) };
        function.size = cursor_u32(&record);
        cursor_skip(&record, sizeof(uint32_t));
        if (type != RECORD_FUNCTION || record.failed || !function.size)
            continue;
        function.id = builder_string(builder, cursor_string(&record));
        function.name = builder_text(builder, function.id);
        column_push(&table, function);
    }
    builder_warn(builder, WARNING_ERROR, !read || file.failed,
                 "archived symbol tables are damaged (first: %s)", path);
    if (table.count)
        qsort(table.at, table.count, sizeof *table.at, compare_functions);
    buffer_free(&bytes);
    return table;
}

ObjectId archives_object(Archives *archives, Text path)
{
    Builder *builder = archives->builder;
    const StringId key = builder_string(builder, path);
    ObjectId id = map_get(&archives->objects, key, 0);
    if (id != NO_ID)
        return id;
    const char *copy = find_copy(archives, path, '_');
    const char *table = copy ? NULL : find_copy(archives, path, '.');
    id = builder_object(builder, (Object){ .path = key,
                                           .copy = builder_string(builder, text_of(copy)),
                                           .kind = table ? OBJECT_NAMED : OBJECT_FILE });
    map_put(&archives->objects, key, 0, id);
    if (table) {
        map_put(&archives->tables, id, 0, (uint32_t)archives->table_list.count);
        column_push(&archives->table_list, read_table(builder, table));
    }
    return id;
}

StringId archives_function(const Archives *archives, ObjectId object, uint64_t offset)
{
    const uint32_t index = map_get(&archives->tables, object, 0);
    if (index == NO_ID)
        return 0;
    const FunctionTable *table = &archives->table_list.at[index];
    size_t low = 0;
    BISECT(low, table->count, table->at[low].offset <= offset);
    return low && offset - table->at[low - 1].offset < table->at[low - 1].size
               ? table->at[low - 1].id
               : 0;
}
