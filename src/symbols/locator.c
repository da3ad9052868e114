/* Indexes trees of binaries by build id. */
#include "symbols/locator.h"

#include <unistd.h>

#include "base/alloc.h"
#include "base/archive/listing.h"
#include "base/map.h"
#include "symbols/elf_file.h"

void locator_init(Locator *locator, const SymbolOptions *options, int64_t recorded_at,
                  bool recorded_here)
{
    static const SymbolOptions usual_places;
    *locator = (Locator){ .options = options ? options : &usual_places,
                          .recorded_at = recorded_at,
                          .recorded_here = recorded_here };
    pthread_mutex_init(&locator->lock, NULL);
}

void locator_free(Locator *locator)
{
    pthread_mutex_destroy(&locator->lock);
    column_free(&locator->index);
    arena_free(&locator->strings);
}

static void index_file(Locator *locator, const char *path)
{
    ElfFile *file;
    Error ignored;
    if (elf_file_open(path, &file, &ignored) == ELF_OPENED && file->build_id[0])
        column_push(&locator->index,
                    (IndexedFile){ arena_text(&locator->strings, text_of(file->build_id)),
                                   arena_text(&locator->strings, text_of(path)) });
    elf_file_close(file);
}

static void index_archive(Locator *locator, const char *path)
{
    Error ignored;
    Stream *archive = stream_open_regular(path, NULL, &ignored);
    Listing listing = { 0 };
    if (archive && stream_is_seekable(archive))
        zip_list(archive, &listing);
    for (size_t i = 0; i < listing.members.count; i++) {
        const Member *member = &listing.members.at[i];
        char magic[SELFMAG] = { 0 };
        stream_read_at(archive, member->offset, magic, sizeof magic);
        if (member->kind == MEMBER_STORED && memcmp(magic, ELFMAG, SELFMAG) == 0) {
            char *inner = alloc_printf("%s!/%.*s", path, TEXT_ARG(member->name));
            index_file(locator, inner);
            free(inner);
        }
    }
    listing_free(&listing);
    stream_close(archive);
}

/* Links are followed, each file is visited once, and the walk stays out of /proc and /sys. */
static void index_trees(Locator *locator)
{
    PathList queue = { 0 };
    Map visited = { 0 };
    struct stat status;
    static const char *const kernel_trees[] = { "/proc", "/sys", "/dev" };
    for (size_t i = 0; i < COUNT_OF(kernel_trees); i++)
        if (stat(kernel_trees[i], &status) == 0)
            map_put(&visited, status.st_ino, (uint32_t)status.st_dev, 0);
    for (size_t i = 0; i < locator->options->roots.count; i++)
        column_push(&queue, alloc_string(locator->options->roots.at[i]));
    for (size_t i = 0; i < queue.count; i++) {
        const char *path = queue.at[i];
        Error ignored;
        if (stat(path, &status) || map_get(&visited, status.st_ino, (uint32_t)status.st_dev) == 0)
            continue;
        map_put(&visited, status.st_ino, (uint32_t)status.st_dev, 0);
        if (S_ISDIR(status.st_mode))
            file_list(path, &queue, &ignored);
        else if (text_ends(text_of(path), ".apk"))
            index_archive(locator, path);
        else
            index_file(locator, path);
    }
    map_free(&visited);
    path_list_free(&queue);
}

void locator_find(Locator *locator, Text build_id, PathList *paths)
{
    pthread_mutex_lock(&locator->lock);
    if (!locator->indexed && locator->options->roots.count)
        index_trees(locator);
    locator->indexed = true;
    pthread_mutex_unlock(&locator->lock);
    for (size_t i = 0; i < locator->index.count; i++)
        if (build_id_matches(build_id, locator->index.at[i].build_id))
            column_push(paths, alloc_string(locator->index.at[i].path));
}

char *locator_perf_cache(Text build_id)
{
    const char *directory = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
    return alloc_printf("%s%s/.build-id/%.*s/%.*s",
                        directory ? directory
                        : home    ? home
                                  : "",
                        directory ? "" : "/.debug", TEXT_ARG(text_head(build_id, 2)),
                        TEXT_ARG(text_from(build_id, 2)));
}
