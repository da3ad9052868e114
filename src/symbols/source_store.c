/* Looks for a source file in the trace, where the user says, where it was compiled, beside its
 * binary, and last on a debuginfod server. */
#include "symbols/source_store.h"

#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/url.h"
#include "symbols/debuginfod.h"

#define SOURCE_LIMIT ((size_t)64 << 20)

struct SourceEntry {
    SourceText source;
    Buffer bytes;
    COLUMN(Text) lines;
    char *path, *problem, *warning;
};

void source_store_init(SourceStore *store, const Trace *trace, const SymbolOptions *options)
{
    *store = (SourceStore){ .trace = trace, .options = options };
    pthread_mutex_init(&store->lock, NULL);
}

void source_store_free(SourceStore *store)
{
    for (size_t i = 0; i < store->entries.count; i++) {
        SourceEntry *entry = store->entries.at[i];
        buffer_free(&entry->bytes);
        column_free(&entry->lines);
        free(entry->path);
        free(entry->problem);
        free(entry->warning);
        free(entry);
    }
    column_free(&store->entries);
    map_free(&store->current);
    path_list_free(&store->moved_from);
    path_list_free(&store->moved_to);
    pthread_mutex_destroy(&store->lock);
}

static bool is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Takes over `candidate`, which may be NULL, unless a file was found before. */
static bool offer(SourceEntry *entry, char *candidate)
{
    if (entry->path || !candidate || !is_regular(candidate)) {
        free(candidate);
        return false;
    }
    entry->path = candidate;
    return true;
}

/* `path` with the leading directories `from` replaced by `to`, or NULL if it has others. An empty
 * `from` stands for the start of any relative path. */
static char *remap(Text path, Text from, Text to)
{
    const Text rest = text_from(path, from.size);
    const bool whole_names = from.size ? !rest.size || rest.at[0] == '/' || text_ends(from, "/")
                                       : !text_starts(path, "/");
    if (!text_equal(text_head(path, from.size), from) || !whole_names)
        return NULL;
    const bool needs_slash = rest.size && rest.at[0] != '/' && to.size && !text_ends(to, "/");
    return alloc_printf("%.*s%s%.*s", TEXT_ARG(to), needs_slash ? "/" : "", TEXT_ARG(rest));
}

/* The longest ending of `path` that exists below `directory`, or NULL. */
static char *find_below(Text directory, Text path)
{
    enum { LONGEST_PATH = 4096 };
    for (Text rest = path; rest.size && path.size < LONGEST_PATH; text_split(&rest, '/')) {
        char *candidate = alloc_printf("%.*s/%.*s", TEXT_ARG(directory), TEXT_ARG(rest));
        if (rest.at[0] != '/' && is_regular(candidate))
            return candidate;
        free(candidate);
    }
    return NULL;
}

static void search(const SourceStore *store, Text path, const SourceOrigin *origin,
                   SourceEntry *entry)
{
    const SymbolOptions *options = store->options;
    for (size_t i = store->moved_from.count; i--;)
        offer(entry, remap(path, text_of(store->moved_from.at[i]), text_of(store->moved_to.at[i])));
    for (size_t i = 0; i < options->source_maps.count; i++) {
        Text to = text_of(options->source_maps.at[i]);
        const Text from = text_split(&to, '=');
        offer(entry, remap(path, text_is(from, ".") ? TEXT("") : from, to));
    }
    offer(entry, alloc_printf("%.*s", TEXT_ARG(path)));
    for (size_t i = 0; i < options->roots.count; i++)
        offer(entry, alloc_printf("%s/%.*s", options->roots.at[i], TEXT_ARG(path)));
    if (entry->path || !origin->binary)
        return;
    const Text binary = text_of(origin->binary);
    if (offer(entry, find_below(text_head(binary, text_find_last(binary, '/')), path)))
        entry->warning = alloc_printf(
            "%.*s is missing: this is a file of that name near the binary", TEXT_ARG(path));
}

static void download(Text path, const SourceOrigin *origin, SourceEntry *entry)
{
    if (!origin->build_id || !origin->build_id[0] || !text_starts(path, "/"))
        return;
    Error ignored;
    char *name = alloc_printf("%.*s", TEXT_ARG(path));
    offer(entry, debuginfod_fetch(FETCH_SOURCE, origin->build_id, name, &ignored));
    free(name);
}

static void check_age(const SourceStore *store, const SourceOrigin *origin, SourceEntry *entry)
{
    const int64_t limit = origin->built_at ? origin->built_at : store->trace->facts.recorded_at;
    struct stat status;
    if (entry->warning || !limit || stat(entry->path, &status) || status.st_mtime <= limit)
        return;
    entry->warning = alloc_printf(
        "%s is newer than %s: lines may have moved", text_base_name(text_of(entry->path)).at,
        origin->built_at ? text_base_name(text_of(origin->binary)).at : "the recording");
}

static Text read_from_disk(const SourceStore *store, Text path, const SourceOrigin *origin,
                           SourceEntry *entry)
{
    Error error;
    search(store, path, origin, entry);
    if (entry->path)
        check_age(store, origin, entry);
    else
        download(path, origin, entry);
    if (!entry->path)
        entry->problem = alloc_printf(
            "%.*s was not found: say where it is with --source-map OLD=NEW", TEXT_ARG(path));
    else if (!file_read(entry->path, SOURCE_LIMIT, &entry->bytes, &error))
        entry->problem = alloc_printf("%s: %s", entry->path, error.message);
    else if (text_find_char(buffer_text(&entry->bytes), '\0') != TEXT_NOT_FOUND)
        entry->problem = alloc_printf("%s is not a text file", entry->path);
    return entry->problem ? TEXT("") : buffer_text(&entry->bytes);
}

static const EmbeddedSource *find_embedded(const Trace *trace, Text path)
{
    for (size_t i = 0; i < trace->sources.count; i++)
        if (text_equal(trace_text(trace, trace->sources.at[i].path), path))
            return &trace->sources.at[i];
    return NULL;
}

static SourceEntry *load(const SourceStore *store, Text path, const SourceOrigin *origin)
{
    SourceEntry *entry = ALLOC(SourceEntry, 1);
    const EmbeddedSource *embedded = find_embedded(store->trace, path);
    char *local = url_to_path(path);
    Text text = TEXT("");
    if (!path.size)
        entry->problem = alloc_string("the source file is unknown");
    else if (embedded)
        text = trace_text(store->trace, embedded->text);
    else
        text = read_from_disk(store, text_of(local), origin, entry);
    free(local);
    for (Text rest = text; rest.size;) {
        const Text line = text_split(&rest, '\n');
        column_push(&entry->lines, text_head(line, line.size - text_ends(line, "\r")));
    }
    entry->source = (SourceText){ entry->path ? entry->path : "",
                                  entry->problem,
                                  entry->warning,
                                  text,
                                  entry->lines.at,
                                  entry->lines.count };
    return entry;
}

const SourceText *source_store_get(SourceStore *store, FileId file, Text path,
                                   const SourceOrigin *origin)
{
    pthread_mutex_lock(&store->lock);
    uint32_t index = map_get(&store->current, file, origin->key);
    if (index == NO_ID) {
        index = (uint32_t)store->entries.count;
        column_push(&store->entries, load(store, path, origin));
        map_put(&store->current, file, origin->key, index);
    }
    const SourceText *source = &store->entries.at[index]->source;
    pthread_mutex_unlock(&store->lock);
    return source;
}

/* Drops the names that both paths end in, leaving the directories that correspond. */
static void drop_common_ending(Text *from, Text *to)
{
    for (;;) {
        const Text name = text_base_name(*from);
        if (!name.size || !text_equal(name, text_base_name(*to)))
            return;
        const bool is_last = name.size == from->size || name.size == to->size;
        from->size -= MIN(name.size + 1, from->size);
        to->size -= MIN(name.size + 1, to->size);
        if (is_last)
            return;
    }
}

static bool locate(SourceStore *store, Text path, const char *moved, Error *error)
{
    Text from = path;
    const bool is_directory = file_is_directory(moved);
    char *named = is_directory ? find_below(text_of(moved), from) : alloc_string(moved);
    char *found = named && is_regular(named) ? file_real_path(named) : NULL;
    free(named);
    if (!found)
        return is_directory ? fail(error, "%s has no %.*s", moved, TEXT_ARG(text_base_name(from)))
                            : fail(error, "%s is not a file or directory", moved);
    Text to = text_of(found);
    drop_common_ending(&from, &to);
    const bool from_root = !from.size && text_starts(path, "/");
    pthread_mutex_lock(&store->lock);
    column_push(&store->moved_from, alloc_printf("%.*s%s", TEXT_ARG(from), from_root ? "/" : ""));
    column_push(&store->moved_to, alloc_printf("%.*s", TEXT_ARG(to)));
    map_free(&store->current);
    pthread_mutex_unlock(&store->lock);
    free(found);
    return true;
}

bool source_store_locate(SourceStore *store, Text path, const char *moved, Error *error)
{
    char *local = url_to_path(path);
    const bool found = locate(store, text_of(local), moved, error);
    free(local);
    return found;
}
