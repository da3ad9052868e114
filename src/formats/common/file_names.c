/* Paths are joined as text. `..` undoes the part before it only if that is no symbolic link. */
#include "formats/common/file_names.h"

#include "base/alloc.h"

enum { LONGEST_NAME = 4096, ALL_REAL = LONGEST_NAME };

static FileId add(FileNames *names, TracedFile file)
{
    const FileId id = builder_next_id(names->files.count, "files");
    column_push(&names->files, file);
    return id;
}

FileId file_names_add(FileNames *names, const char *stand_in)
{
    const StringId name = builder_string(names->builder, text_of(stand_in));
    return add(names, (TracedFile){ .directory = NO_ID, .name = name });
}

/* Puts what the path starts from in `joined`, where the root is empty. */
static void begin_name(FileNames *names, TracedFile *file, Text path)
{
    buffer_cut(&names->joined, 0);
    file->real_parts = 0;
    file->is_final = !file->is_cut;
    if (text_starts(path, "/"))
        return;
    const Text base = builder_text(names->builder, file_name(names, file->directory));
    const bool is_known = base.size && base.size + path.size < LONGEST_NAME;
    buffer_add(&names->joined, !is_known            ? TEXT(UNKNOWN_PART)
                               : text_is(base, "/") ? TEXT("")
                                                    : base);
    file->is_final &= is_known && file_name_is_final(names, file->directory);
    file->real_parts = is_known ? names->files.at[file->directory].real_parts : 0;
}

static void add_part(Buffer *joined, TracedFile *file, Text part, bool is_last)
{
    const bool is_whole = !is_last || !file->is_cut;
    const bool leads_up = is_whole && text_is(part, "..");
    if (is_whole && (!part.size || text_is(part, ".")))
        return;
    if (leads_up && (file->real_parts || !joined->count)) {
        const size_t slash = text_find_last(buffer_text(joined), '/');
        buffer_cut(joined, slash == TEXT_NOT_FOUND ? 0 : slash);
        file->real_parts -= file->real_parts > 0;
        return;
    }
    buffer_add_char(joined, '/');
    buffer_add(joined, part);
    const bool is_real = is_last && is_whole && file->is_no_link && !leads_up;
    file->real_parts = is_real ? file->real_parts + 1 : 0;
    file->is_final &= !leads_up;
}

static void make_name(FileNames *names, TracedFile *file)
{
    Buffer *joined = &names->joined;
    Text path = builder_text(names->builder, file->path);
    begin_name(names, file, path);
    for (bool is_last = false; !is_last;) {
        is_last = text_find_char(path, '/') == TEXT_NOT_FOUND;
        add_part(joined, file, text_split(&path, '/'), is_last);
    }
    if (file->is_cut)
        buffer_add(joined, TEXT(UNKNOWN_PART));
    const Text name = joined->count ? buffer_text(joined) : TEXT("/");
    file->name = text_is(name, UNKNOWN_PART) ? 0 : builder_string(names->builder, name);
}

FileId file_names_add_path(FileNames *names, FileId directory, TracedPath path, bool is_no_link)
{
    TracedFile file = {
        .directory = directory,
        .path = builder_string(names->builder, path.text),
        .is_cut = path.is_cut,
        .is_no_link = is_no_link,
    };
    make_name(names, &file);
    return add(names, file);
}

void file_names_learn(FileNames *names, FileId file, Text name)
{
    if (!file_name_is_final(names, file))
        names->files.at[file] = (TracedFile){
            .directory = NO_ID,
            .name = builder_string(names->builder, name),
            .real_parts = ALL_REAL,
            .is_final = true,
        };
}

/* A directory comes before the files in it. */
void file_names_settle(FileNames *names)
{
    for (size_t i = 0; i < names->files.count; i++) {
        TracedFile *file = &names->files.at[i];
        if (!file->is_final && file->path)
            make_name(names, file);
        file->is_final = true;
    }
}

void file_names_free(FileNames *names)
{
    column_free(&names->files);
    buffer_free(&names->joined);
}
