/* Looks for a source file in the trace, where the user says, where it was compiled, beside its
 * binary, and last on a debuginfod server. One that has changed is passed over. */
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
    bool changed;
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

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* How a candidate was come upon, which decides what its time of modification means. */
typedef enum {
    FOUND_AT_HOME,   /* where it was compiled or run: a later time is an edit */
    FOUND_BY_USER,   /* it is shown in any case */
    FOUND_AS_COPY,   /* a later time may be that of the copying */
    FOUND_ON_SERVER, /* by the build id */
} Found;

typedef struct {
    const SourceStore *store;
    const SourceOrigin *origin;
    SourceEntry *entry;
    bool done;
} Search;

static bool has_checksum(Text text, const Md5 *checksum)
{
    const Md5 actual = md5_of(text);
    return memcmp(&actual, checksum, sizeof actual) == 0;
}

/* A checkout may have added carriage returns, which move no line. */
static bool is_as_compiled(Text text, const Md5 *checksum)
{
    Buffer plain = { 0 };
    for (size_t i = 0; i < text.size; i++)
        if (text.at[i] != '\r')
            buffer_add_char(&plain, text.at[i]);
    const bool same = has_checksum(text, checksum) || has_checksum(buffer_text(&plain), checksum);
    buffer_free(&plain);
    return same;
}

/* Where a format does not say when it was recorded, it was before its files were last written. */
static struct timespec recording_time(const Trace *trace)
{
    struct timespec latest = { .tv_sec = (time_t)trace->facts.recorded_at };
    struct stat status;
    for (size_t i = 0; !trace->facts.recorded_at && i < trace->inputs.count; i++)
        if (stat(trace_string(trace, trace->inputs.at[i].path), &status) == 0 &&
            status.st_mtime >= latest.tv_sec)
            latest = status.st_mtim;
    return latest;
}

/* Reproducible builds and store paths are dated 0 or 1. */
static bool is_known(struct timespec time)
{
    return time.tv_sec > 1;
}

/* By over a second, since files that are copied or unpacked together come in any order. */
static bool is_newer(const char *path, struct timespec limit)
{
    struct stat status;
    return is_known(limit) && stat(path, &status) == 0 &&
           status.st_mtime - (status.st_mtim.tv_nsec < limit.tv_nsec) > limit.tv_sec;
}

/* What speaks against the file that was just read, to be freed; or NULL. */
static char *doubt_about(const Search *search, const char *path, Found found)
{
    const SourceOrigin *origin = search->origin;
    const char *name = text_base_name(text_of(path)).at;
    const char *binary = text_base_name(text_of(origin->binary)).at;
    if (origin->checksum)
        return is_as_compiled(buffer_text(&search->entry->bytes), origin->checksum)
                   ? NULL
                   : alloc_printf("%s has changed since it was compiled", name);
    const bool is_dated = is_known(origin->built_at);
    if (found == FOUND_ON_SERVER ||
        !is_newer(path, is_dated ? origin->built_at : recording_time(search->store->trace)))
        return NULL;
    return alloc_printf("%s is newer than %s", name, is_dated ? binary : "the recording");
}

static void judge(Search *search, Found found)
{
    SourceEntry *entry = search->entry;
    char *doubt = doubt_about(search, entry->path, found);
    entry->changed = doubt && (search->origin->checksum || found == FOUND_AT_HOME);
    search->done = !entry->changed || found == FOUND_BY_USER;
    if (!search->done)
        entry->problem = alloc_printf(
            "%s: record again, or say with --source-map OLD=NEW which file to show", doubt);
    else if (doubt)
        entry->warning = alloc_printf("%s: lines may have moved", doubt);
    free(doubt);
}

/* Takes over `candidate`, which may be NULL. True if it ended the search. */
static bool offer(Search *search, Found found, char *candidate)
{
    SourceEntry *entry = search->entry;
    if (search->done || !candidate || !is_regular(candidate) ||
        (entry->path && is_same_file(entry->path, candidate))) {
        free(candidate);
        return false;
    }
    free(entry->path);
    free(entry->problem);
    entry->path = candidate;
    entry->problem = NULL;
    buffer_cut(&entry->bytes, 0);
    search->done = true;
    Error error;
    if (!file_read(candidate, SOURCE_LIMIT, &entry->bytes, &error))
        entry->problem = alloc_printf("%s: %s", candidate, error.message);
    else if (text_find_char(buffer_text(&entry->bytes), '\0') != TEXT_NOT_FOUND)
        entry->problem = alloc_printf("%s is not a text file", candidate);
    else
        judge(search, found);
    return search->done;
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

static void search_by_path(Search *search, Text path)
{
    const SourceStore *store = search->store;
    const SymbolOptions *options = store->options;
    for (size_t i = store->moved_from.count; i--;)
        offer(search, FOUND_BY_USER,
              remap(path, text_of(store->moved_from.at[i]), text_of(store->moved_to.at[i])));
    for (size_t i = 0; i < options->source_maps.count; i++) {
        Text to = text_of(options->source_maps.at[i]);
        const Text from = text_split(&to, '=');
        offer(search, FOUND_BY_USER, remap(path, text_is(from, ".") ? TEXT("") : from, to));
    }
    offer(search, FOUND_AT_HOME, alloc_printf("%.*s", TEXT_ARG(path)));
    for (size_t i = 0; i < options->roots.count; i++)
        offer(search, FOUND_AS_COPY, alloc_printf("%s/%.*s", options->roots.at[i], TEXT_ARG(path)));
}

/* A class file gives only its package, whose root Maven, Gradle and sbt keep in these folders. */
static void search_in_project(Search *search, Text path)
{
    const Text language = text_from(path, text_find_last(path, '.') + 1);
    if (text_starts(path, "/") || !text_is_among(language, "java kt scala groovy"))
        return;
    const Text folder = text_is(language, "kt") ? TEXT("kotlin") : language;
    offer(search, FOUND_AT_HOME,
          alloc_printf("src/main/%.*s/%.*s", TEXT_ARG(folder), TEXT_ARG(path)));
    offer(search, FOUND_AT_HOME, alloc_printf("src/%.*s", TEXT_ARG(path)));
}

static void search_near_binary(Search *search, Text path)
{
    SourceEntry *entry = search->entry;
    const Text binary = text_of(search->origin->binary);
    if (entry->path || !binary.size)
        return;
    char *near = find_below(text_head(binary, text_find_last(binary, '/')), path);
    if (!offer(search, FOUND_AS_COPY, near) || search->origin->checksum)
        return;
    free(entry->warning);
    entry->warning = alloc_printf("%.*s is missing: this is a file of that name near the binary",
                                  TEXT_ARG(path));
}

static void download(Search *search, Text path)
{
    const char *build_id = search->origin->build_id;
    if (search->done || !build_id || !build_id[0] || !text_starts(path, "/"))
        return;
    Error ignored;
    char *name = alloc_printf("%.*s", TEXT_ARG(path));
    offer(search, FOUND_ON_SERVER, debuginfod_fetch(FETCH_SOURCE, build_id, name, &ignored));
    free(name);
}

static Text read_from_disk(const SourceStore *store, Text path, const SourceOrigin *origin,
                           SourceEntry *entry)
{
    Search search = { store, origin, entry, false };
    search_by_path(&search, path);
    search_in_project(&search, path);
    search_near_binary(&search, path);
    download(&search, path);
    if (!search.done && store->trace->facts.is_shared) {
        free(entry->problem);
        entry->problem = alloc_printf("this share file holds no source of %.*s: ask for one that "
                                      "does, or name your copy with --source-map OLD=NEW",
                                      TEXT_ARG(path));
    } else if (!entry->path) {
        entry->problem = alloc_printf(
            "%.*s was not found: say where it is with --source-map OLD=NEW", TEXT_ARG(path));
    }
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
                                  entry->changed,
                                  text,
                                  entry->lines.at,
                                  entry->lines.count };
    return entry;
}

const SourceText *source_store_known(SourceStore *store, FileId file, uint32_t key)
{
    pthread_mutex_lock(&store->lock);
    const uint32_t index = map_get(&store->current, file, key);
    const SourceText *source = index == NO_ID ? NULL : &store->entries.at[index]->source;
    pthread_mutex_unlock(&store->lock);
    return source;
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
