#include "sql/front/library.h"

#include <sys/stat.h>

#include "base/alloc.h"
#include "base/spelling.h"
#include "sql/parse/token.h"

#define LEAST_LIKENESS 0.22 /* of at most 0.5 */

enum { MAX_MODULE_SIZE = 64 << 20, MAX_COMPARED = 100 };

/* The folders that are being listed, so that a link back to one is not followed. */
typedef struct Visit {
    const struct Visit *outer;
    struct stat status;
} Visit;

bool sql_library_find_folders(const FlagValues *flags, PathList *folders, Error *error)
{
    for (size_t i = 0; flags && i < flags->count; i++) {
        const char *folder = flags->at[i].value;
        if (strcmp(flags->at[i].flag->name, "modules") != 0)
            continue;
        if (!file_is_directory(folder))
            return fail(error, "--modules %s: expected a folder of .sql files", folder);
        Text plain = text_of(folder);
        text_drop_suffix(&plain, "/");
        column_push(folders, alloc_printf("%.*s", TEXT_ARG(plain)));
    }
    char *config = file_user_directory(USER_CONFIG);
    if (config)
        column_push(folders, alloc_printf("%s/modules", config));
    free(config);
    return true;
}

bool sql_module_matches(Text pattern, Text name)
{
    if (text_is(pattern, "*"))
        return true;
    if (text_drop_suffix(&pattern, ".*") && text_starts(text_from(name, pattern.size), "."))
        name.size = pattern.size;
    return text_equal(pattern, name);
}

static bool is_word(Text text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!sql_is_word_character(text.at[i]))
            return false;
    return text.size;
}

static void list_folder(const char *folder, const char *prefix, const Visit *outer, PathList *names)
{
    Visit visit = { .outer = outer };
    if (stat(folder, &visit.status) != 0 || !S_ISDIR(visit.status.st_mode))
        return;
    for (; outer; outer = outer->outer)
        if (outer->status.st_ino == visit.status.st_ino &&
            outer->status.st_dev == visit.status.st_dev)
            return;
    PathList paths = { 0 };
    Error ignored;
    file_list(folder, &paths, &ignored);
    for (size_t i = 0; i < paths.count; i++) {
        Text word = text_base_name(text_of(paths.at[i]));
        const bool is_module = text_drop_suffix(&word, ".sql");
        if (!is_word(word))
            continue;
        char *name = alloc_printf("%s%.*s%s", prefix, TEXT_ARG(word), is_module ? "" : ".");
        if (is_module) {
            column_push(names, name);
        } else {
            list_folder(paths.at[i], name, &visit, names);
            free(name);
        }
    }
    path_list_free(&paths);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void sql_library_list(const PathList *folders, Text pattern, PathList *names)
{
    if (!text_ends(pattern, "*")) {
        char *path = sql_library_path(folders, pattern);
        if (path || sql_library_built_in(pattern).size)
            column_push(names, alloc_printf("%.*s", TEXT_ARG(pattern)));
        free(path);
        return;
    }
    PathList all = { 0 };
    for (const SqlBuiltInModule *module = sql_built_in_modules; module->name; module++)
        column_push(&all, alloc_string(module->name));
    for (size_t i = 0; i < folders->count; i++)
        list_folder(folders->at[i], "", NULL, &all);
    if (all.count)
        qsort(all.at, all.count, sizeof *all.at, compare_names);
    for (size_t i = 0; i < all.count; i++)
        if (sql_module_matches(pattern, text_of(all.at[i])) &&
            (!i || strcmp(all.at[i - 1], all.at[i]) != 0))
            column_push(names, alloc_string(all.at[i]));
    path_list_free(&all);
}

char *sql_library_path(const PathList *folders, Text name)
{
    for (Text rest = name; rest.size;)
        if (!is_word(text_split(&rest, '.')))
            return NULL;
    for (size_t i = 0; i < folders->count; i++) {
        char *path = alloc_printf("%s/%.*s.sql", folders->at[i], TEXT_ARG(name));
        char *inner = path + strlen(folders->at[i]) + 1;
        for (size_t j = 0; j < name.size; j++)
            if (inner[j] == '.')
                inner[j] = '/';
        struct stat status;
        if (stat(path, &status) == 0)
            return path;
        free(path);
    }
    return NULL;
}

Text sql_library_built_in(Text name)
{
    for (const SqlBuiltInModule *module = sql_built_in_modules; module->name; module++)
        if (text_is(name, module->name))
            return (Text){ (const char *)module->bytes, module->size };
    return TEXT("");
}

bool sql_library_read(const char *path, Buffer *text, Error *error)
{
    if (!file_read(path, MAX_MODULE_SIZE, text, error))
        return fail(error, "%s: %s", path, error->message);
    const Text start = buffer_text(text);
    return (!text_starts(start, "\xFF\xFE") && !text_starts(start, "\xFE\xFF")) ||
           fail(error, "%s is in UTF-16: save it as UTF-8", path);
}

/* How many pairs of neighbouring letters both have, as a share of all pairs. Unlike a count of
 * edits, this finds a name whose parts have moved, or of which a part was left out. A common
 * package says nothing. */
static double likeness(Text a, Text b)
{
    for (size_t dot; (dot = text_find_char(a, '.')) != TEXT_NOT_FOUND &&
                     text_equal(text_head(a, dot + 1), text_head(b, dot + 1));) {
        a = text_from(a, dot + 1);
        b = text_from(b, dot + 1);
    }
    a = text_head(a, MAX_COMPARED);
    b = text_head(b, MAX_COMPARED);
    bool is_taken[MAX_COMPARED] = { 0 };
    size_t shared = 0;
    for (size_t i = 1; i < a.size; i++)
        for (size_t j = 1; j < b.size; j++)
            if (!is_taken[j] && (a.at[i - 1] | 0x20) == (b.at[j - 1] | 0x20) &&
                (a.at[i] | 0x20) == (b.at[j] | 0x20)) {
                is_taken[j] = true;
                shared++;
                break;
            }
    return (double)shared / (double)(a.size + b.size);
}

/* NULL if none is like it. */
static const char *nearest_module(Text name, const PathList *all)
{
    Spelling spelling = { .word = name };
    const char *best = NULL;
    for (size_t i = 0; i < all->count; i++) {
        spelling_offer(&spelling, all->at[i]);
        if (likeness(name, text_of(all->at[i])) >
            (best ? likeness(name, text_of(best)) : LEAST_LIKENESS))
            best = all->at[i];
    }
    return spelling.nearest ? spelling.nearest : best;
}

bool sql_library_match(const PathList *folders, Text pattern, PathList *names, Error *error)
{
    const size_t before = names->count;
    sql_library_list(folders, pattern, names);
    if (names->count > before)
        return true;
    PathList all = { 0 };
    sql_library_list(folders, TEXT("*"), &all);
    const char *nearest = nearest_module(pattern, &all);
    fail(error, "no module '%.*s': %s%s", TEXT_ARG(pattern), nearest ? "the nearest is " : "",
         nearest ? nearest : "`tracepane query --list-modules` names all that there are");
    path_list_free(&all);
    return false;
}
