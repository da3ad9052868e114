#include "load/copies.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/stream.h"

enum { BYTES_COMPARED = 64 << 10 };

/* What perf, editors, patch, browsers and macOS put around the name of the original. */
static const struct {
    const char *prefix, *suffix;
} BACKUPS[] = {
    { "", ".old" },  { "", ".bak" },  { "", ".orig" },       { "", ".save" }, { "", "~" },
    { "", ".tmp" },  { "", ".part" }, { "", ".crdownload" }, { "#", "#" },    { ".#", "" },
    { ".", ".swp" }, { ".", ".swo" }, { "._", "" },
};

/* Of copies that differ only in these, the first is read. */
static const char *const PACKINGS[] = { "", ".gz", ".zst", ".xz" };

static bool take_suffix(Text *name, const char *suffix)
{
    return name->size > strlen(suffix) && text_drop_suffix(name, suffix);
}

/* cp, mv and Emacs number their backups: "NAME.~2~". */
static Text without_version(Text name)
{
    Text rest = name;
    if (!take_suffix(&rest, "~"))
        return name;
    while (rest.size && is_digit(rest.at[rest.size - 1]))
        rest.size--;
    return take_suffix(&rest, ".~") ? rest : name;
}

/* Empty if it is not the name of a backup. */
static Text original_name(Text name)
{
    const Text unnumbered = without_version(name);
    if (unnumbered.size < name.size)
        return unnumbered;
    for (size_t i = 0; i < COUNT_OF(BACKUPS); i++) {
        Text rest = text_from(name, strlen(BACKUPS[i].prefix));
        if (text_starts(name, BACKUPS[i].prefix) && take_suffix(&rest, BACKUPS[i].suffix))
            return rest;
    }
    return TEXT("");
}

static bool is_same_file(const struct stat *status, const char *path)
{
    struct stat other;
    return file_stat(path, &other) && other.st_dev == status->st_dev &&
           other.st_ino == status->st_ino;
}

/* A name that is empty, or only leads back to `path`, makes `path` no backup. */
static bool has_original(const char *path, Text directory, Text name)
{
    bool found = false;
    for (size_t i = 0; name.size && i < COUNT_OF(PACKINGS) && !found; i++) {
        char *original =
            alloc_printf("%.*s%.*s%s", TEXT_ARG(directory), TEXT_ARG(name), PACKINGS[i]);
        struct stat status;
        found = file_stat(original, &status) && status.st_size && !is_same_file(&status, path);
        free(original);
    }
    return found;
}

static bool begin_alike(const char *path, const char *other_path)
{
    Error ignored;
    Stream *other = stream_open_regular(other_path, NULL, &ignored);
    Stream *own = other ? stream_open_regular(path, NULL, &ignored) : NULL;
    const bool alike =
        own && text_equal(text_head(stream_peek(own, BYTES_COMPARED), BYTES_COMPARED),
                          text_head(stream_peek(other, BYTES_COMPARED), BYTES_COMPARED));
    stream_close(own);
    stream_close(other);
    return alike;
}

/* An earlier run may have been compressed to make way for a later one, so the contents decide. */
static bool has_unpacked_twin(const char *path, Text stem, size_t packing)
{
    bool found = false;
    for (size_t i = 0; i < packing && !found; i++) {
        char *twin = alloc_printf("%.*s%s", TEXT_ARG(stem), PACKINGS[i]);
        struct stat status;
        found = file_stat(twin, &status) && !is_same_file(&status, path) && begin_alike(path, twin);
        free(twin);
    }
    return found;
}

bool is_copy_of_neighbour(const char *path)
{
    Text stem = text_of(path);
    size_t packing = COUNT_OF(PACKINGS) - 1;
    while (packing && !take_suffix(&stem, PACKINGS[packing]))
        packing--;
    return has_original(path, text_directory(stem), original_name(text_base_name(stem))) ||
           has_unpacked_twin(path, stem, packing);
}
