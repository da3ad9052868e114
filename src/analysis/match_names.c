/* Twins go by their files, also on a side where only one of them ran. Lines and addresses hold only
 * within a build, so from one to another, functions that differ in no more are one. */
#include "analysis/match_names.h"

#include "base/alloc.h"
#include "symbols/names.h"

enum { NEW_SIDE = 1, BASE_SIDE = 2 };

static StringId bare_name(MatchNames *self, const Function *function)
{
    return string_pool_intern(self->pool, name_of_original(name_without_place(function->name)));
}

/* By the text, since an export that serves as the base has no more. */
static Text place_of(const Function *function)
{
    return text_from(function->name, name_without_place(function->name).size);
}

static void survey(MatchNames *self, const Profile *profile, uint32_t side)
{
    for (size_t i = 0; i < profile->trace->objects.count; i++) {
        const Text id = trace_text(profile->trace, profile->trace->objects.at[i].build_id);
        const uint32_t sides = map_get(&self->builds, text_hash(id), 0);
        if (id.size)
            map_put(&self->builds, text_hash(id), 0, sides == NO_ID ? side : sides | side);
    }
    for (FunctionId id = 0; id < symbols_function_count(profile->symbols); id++) {
        const Function *function = symbols_function(profile->symbols, id);
        if (!place_of(function).size || text_starts(function->name, "["))
            continue;
        uint32_t directories = 0;
        for (const char *at = place_of(function).at; *at; at++)
            directories += *at == '/';
        const uint32_t most = map_get(&self->twins, bare_name(self, function), 0);
        if (most == NO_ID || directories > most)
            map_put(&self->twins, bare_name(self, function), 0, directories);
    }
}

MatchNames match_names_new(Profile *profile, Profile *base)
{
    MatchNames self = { .pool = string_pool_new(), .is_one_profile = profile == base };
    survey(&self, profile, NEW_SIDE);
    survey(&self, base, BASE_SIDE);
    return self;
}

void match_names_free(MatchNames *self)
{
    string_pool_free(self->pool);
    map_free(&self->twins);
    map_free(&self->builds);
    buffer_free(&self->text);
}

static bool is_same_build(const MatchNames *self, const Trace *trace, ObjectId object)
{
    const Text id = trace_text(trace, trace->objects.at[object].build_id);
    return self->is_one_profile ||
           map_get(&self->builds, text_hash(id), 0) == (NEW_SIDE | BASE_SIDE);
}

/* The file, where there is no debug information. */
static Text unit_of(Symbols *symbols, FunctionId id)
{
    const Text place = place_of(symbols_function(symbols, id));
    if (!text_starts(place, " (in "))
        return symbols_unit(symbols, id);
    const Text file = text_from(text_head(place, place.size - 1), strlen(" (in "));
    return text_head(file, text_find_last(file, ':'));
}

StringId match_name(MatchNames *self, Profile *profile, FunctionId id)
{
    Symbols *symbols = profile->symbols;
    const Function *function = symbols_function(symbols, id);
    if (text_starts(function->name, "[")) {
        const bool is_exact = is_same_build(self, profile->trace, function->object);
        return string_pool_intern(self->pool,
                                  is_exact ? function->name : name_without_place(function->name));
    }
    const StringId bare = bare_name(self, function);
    const uint32_t directories = map_get(&self->twins, bare, 0);
    if (directories == NO_ID)
        return bare;
    const Frame definition = symbols_definition(symbols, id);
    const Text file =
        definition.file ? symbols_file_path(symbols, definition.file) : unit_of(symbols, id);
    const bool has_line = definition.file && is_same_build(self, profile->trace, function->object);
    buffer_cut(&self->text, 0);
    buffer_printf(&self->text, "%s\n%.*s:%u", string_pool_text(self->pool, bare).at,
                  TEXT_ARG(name_path_ending(file, directories)), has_line ? definition.line : 0);
    return string_pool_intern(self->pool, buffer_text(&self->text));
}
