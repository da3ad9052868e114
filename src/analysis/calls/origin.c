/* Tells the user's code by the user's rules, then by its load object, its source path and its name,
 * as far as each is known. */
#include "analysis/calls/origin.h"

#include <stdatomic.h>

#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "formats/common/libraries.h"

enum { BLOCK_BITS = 16, BLOCK = 1 << BLOCK_BITS };

/* An Origin plus one, or 0 while it is unknown. */
typedef _Atomic uint8_t Verdict;

typedef enum { OWNER_USER, OWNER_SUBJECT, OWNER_OTHERS } Owner;

struct Origins {
    const SymbolOptions *options;
    ByteColumn owners; /* by object */
    ByteColumn slices; /* by location: whether it stands for slices */
    bool has_scripts;  /* of the user's: then the program that runs them is not the subject */
    _Atomic(Verdict *) blocks[BLOCK]; /* by function, of which there are ever more */
};

static Text object_path(const Trace *trace, ObjectId id)
{
    const Object *object = &trace->objects.at[id];
    return trace_text(trace, object->path ? object->path : object->name);
}

/* As /usr/lib/firefox/libxul.so is of firefox, and /usr/lib/libgit2.so is not of git. */
static bool is_part_of(Text library, Text program)
{
    const Text name = text_base_name(program);
    while (name.size > 2 && library.size) {
        const Text folder = text_split(&library, '/');
        if (library.size && text_equal(text_head(folder, name.size), name))
            return true;
    }
    return false;
}

/* An installed program that someone profiles is their subject, with the libraries of its own. */
static void judge_objects(Origins *origins, const Trace *trace)
{
    enum { MOST_PROGRAMS = 64 };
    IdColumn programs = { 0 };
    column_resize(&origins->owners, trace->objects.count);
    uint8_t *owners = origins->owners.at;
    for (ObjectId id = 0; id < trace->objects.count; id++) {
        const Text path = object_path(trace, id);
        const bool is_installed = object_is_installed(path);
        owners[id] = object_is_runtime(path) || (is_installed && !object_is_program(path))
                         ? OWNER_OTHERS
                     : is_installed || text_find_char(path, '/') == TEXT_NOT_FOUND ? OWNER_SUBJECT
                                                                                   : OWNER_USER;
        if (is_installed && owners[id] == OWNER_SUBJECT && programs.count < MOST_PROGRAMS)
            column_push(&programs, id);
    }
    for (ObjectId id = 0; id < trace->objects.count; id++)
        for (size_t i = 0; owners[id] == OWNER_OTHERS && i < programs.count; i++)
            if (is_part_of(object_path(trace, id), object_path(trace, programs.at[i])))
                owners[id] = OWNER_SUBJECT;
    column_free(&programs);
}

static bool is_script(const Trace *trace, const Location *location)
{
    return location->file && (location->language == LANGUAGE_JAVASCRIPT ||
                              text_ends(trace_text(trace, location->file), ".py"));
}

static bool has_own_scripts(const Trace *trace)
{
    StringId judged = 0;
    for (size_t id = 0; id < trace->locations.count; id++) {
        const Location *location = &trace->locations.at[id];
        if (location->file == judged || !is_script(trace, location))
            continue;
        judged = location->file;
        if (!source_is_library(trace_text(trace, judged)))
            return true;
    }
    return false;
}

Origins *origins_new(const Trace *trace, const SymbolOptions *options)
{
    Origins *origins = ALLOC(Origins, 1);
    origins->options = options;
    origins->has_scripts = has_own_scripts(trace);
    judge_objects(origins, trace);
    column_resize(&origins->slices, trace->locations.count);
    for (size_t name = 0; name < trace->name_locations.count; name++)
        if (trace->name_locations.at[name])
            origins->slices.at[trace->name_locations.at[name]] = true;
    return origins;
}

void origins_free(Origins *origins)
{
    for (size_t i = 0; i < BLOCK && origins->blocks[i]; i++)
        free(origins->blocks[i]);
    column_free(&origins->owners);
    column_free(&origins->slices);
    free(origins);
}

/* Blocks are made in order, so that freeing them can stop at the first gap. */
static Verdict *verdict_of(Origins *origins, FunctionId function)
{
    const size_t wanted = function >> BLOCK_BITS;
    for (size_t i = 0; !atomic_load(&origins->blocks[wanted]); i++) {
        Verdict *none = NULL, *block = ALLOC(Verdict, BLOCK);
        if (!atomic_compare_exchange_strong(&origins->blocks[i], &none, block))
            free(block);
    }
    return atomic_load(&origins->blocks[wanted]) + function % BLOCK;
}

/* The pattern may be any run of a path's parts: a file, a folder above it, or the whole. */
static bool names_path(Pattern pattern, Text path)
{
    if (pattern.text.size > 1 && text_ends(pattern.text, "/"))
        pattern.text.size--;
    for (; path.size; text_split(&path, '/'))
        for (size_t end = 1; end <= path.size; end++)
            if ((end == path.size || path.at[end] == '/') &&
                pattern_matches(pattern, text_head(path, end)))
                return true;
    return false;
}

static const OriginRule *find_rule(const Profile *profile, const Function *function, Text file)
{
    const SymbolOptions *options = profile->origins->options;
    const Object *object = &profile->trace->objects.at[function->object];
    for (size_t i = options ? options->origin_rules.count : 0; i-- > 0;) {
        const Pattern pattern = pattern_of(text_of(options->origin_rules.at[i].pattern));
        if (pattern_matches_function(pattern, function->name) || names_path(pattern, file) ||
            names_path(pattern, trace_text(profile->trace, object->path)) ||
            pattern_matches(pattern, trace_text(profile->trace, object->name)))
            return &options->origin_rules.at[i];
    }
    return NULL;
}

/* Where the user has no script, the installed packages that we recorded, such as tsc or flake8, are
 * the subject. */
static bool is_installed_subject(const Profile *profile, const Function *function, Text file)
{
    return !profile->origins->has_scripts && source_is_of_script_package(file) &&
           text_equal(object_path(profile->trace, function->object), file);
}

static bool is_own(const Profile *profile, const Function *function, Text file)
{
    const Trace *trace = profile->trace;
    const Location *location = &trace->locations.at[function->location];
    const Owner owner = profile->origins->owners.at[function->object];
    if (is_script(trace, location))
        return !source_is_library(file) || is_installed_subject(profile, function, file);
    if (location->flags & LOCATION_MARK || function_is_launcher(function->name, file) ||
        trace_location_role(trace, function->location) != SLICE_WORK)
        return false;
    if (!file.size && profile->origins->slices.at[function->location])
        return true;
    if (owner == OWNER_OTHERS || (owner == OWNER_SUBJECT && profile->origins->has_scripts))
        return false;
    if (function->unknown)
        return trace->objects.at[function->object].kind != OBJECT_JIT &&
               text_starts(object_path(trace, function->object), "/");
    /* A whole path says more than a name, but Go's own library may lie anywhere. */
    const bool is_told =
        text_starts(file, "/") && !text_ends(file, ".go") && !text_ends(file, ".s");
    return !source_is_library(file) && (is_told || !name_is_library(function->name));
}

static Origin judge(const Profile *profile, FunctionId id, FileId file)
{
    const Function *function = symbols_function(profile->symbols, id);
    const Text path = symbols_file_path(profile->symbols, file);
    const OriginRule *rule = find_rule(profile, function, path);
    if (rule && rule->is_own)
        return ORIGIN_OWN;
    if (profile->trace->locations.at[function->location].flags & LOCATION_KERNEL ||
        name_is_kernel(function->name))
        return ORIGIN_KERNEL;
    return !rule && is_own(profile, function, path) ? ORIGIN_OWN : ORIGIN_LIBRARY;
}

Origin origin_of(const Profile *profile, FunctionId function)
{
    Verdict *verdict = verdict_of(profile->origins, function);
    if (!*verdict) {
        const LocationId location = symbols_function(profile->symbols, function)->location;
        Frame frame = { .function = NO_ID };
        for (size_t level = 0;
             frame.function != function && level < symbols_frame_count(profile->symbols, location);
             level++)
            frame = symbols_frame(profile->symbols, location, level);
        *verdict = (uint8_t)(judge(profile, function, frame.file) + 1);
    }
    return (Origin)(*verdict - 1);
}

Origin origin_at_hand(const Profile *profile, FunctionId function)
{
    const LocationId location = symbols_function(profile->symbols, function)->location;
    return symbols_is_resolved(profile->symbols, location) ? origin_of(profile, function)
                                                           : judge(profile, function, 0);
}

bool origin_is_slice(const Profile *profile, FunctionId function)
{
    return profile->origins->slices.at[symbols_function(profile->symbols, function)->location];
}

Frame origin_own_frame(const Profile *profile, StackId stack)
{
    const Stacks *stacks = &profile->trace->stacks;
    for (; stack != EMPTY_STACK; stack = stacks->parent.at[stack]) {
        const LocationId location = stacks->location.at[stack];
        for (size_t level = symbols_frame_count(profile->symbols, location); level-- > 0;) {
            const Frame frame = symbols_frame(profile->symbols, location, level);
            if (origin_of(profile, frame.function) == ORIGIN_OWN)
                return frame;
        }
    }
    return (Frame){ .function = NO_ID };
}
