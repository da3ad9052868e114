#include "record/runtimes/node/scripts.h"

#include <unistd.h>

#include "base/alloc.h"
#include "base/sort.h"
#include "base/url.h"
#include "record/runtimes/node/source_map.h"

enum { SPOILT = 16, LARGEST_SCRIPT = 1 << 28 };

typedef struct {
    StringId name;
    SourcePlace start, end; /* the end is zero until it is needed */
} Extent;

typedef struct {
    StringId url;
    char *path; /* NULL until it is read */
    SourceText text;
    SourceMap map;
    COLUMN(Extent) functions; /* by their starts */
} Script;

struct Scripts {
    RuntimeNotes *notes;
    StringPool *strings;
    COLUMN(Script) list;
    Map by_url, by_tail;
    Map functions; /* numbers for (start, script), and for each of those with a name */
    Map frames;    /* by (place, number of the function) */
};

Scripts *scripts_new(RuntimeNotes *notes)
{
    Scripts *scripts = ALLOC(Scripts, 1);
    *scripts = (Scripts){ .notes = notes, .strings = string_pool_new() };
    return scripts;
}

void scripts_free(Scripts *scripts)
{
    for (size_t i = 0; i < scripts->list.count; i++) {
        Script *script = &scripts->list.at[i];
        free(script->path);
        source_text_free(&script->text);
        source_map_free(&script->map);
        column_free(&script->functions);
    }
    column_free(&scripts->list);
    map_free(&scripts->by_url);
    map_free(&scripts->by_tail);
    map_free(&scripts->functions);
    map_free(&scripts->frames);
    string_pool_free(scripts->strings);
    free(scripts);
}

StringId scripts_name(Scripts *scripts, Text name)
{
    return string_pool_intern(scripts->strings, name);
}

static ScriptId reach_script(Scripts *scripts, Text url)
{
    const StringId name = scripts_name(scripts, url);
    const ScriptId id = map_intern(&scripts->by_url, name, 0, scripts->list.count);
    if (id == scripts->list.count) {
        column_push(&scripts->list, (Script){ .url = name });
        map_put(&scripts->by_tail, text_hash(text_from(url, SPOILT)), (uint32_t)url.size, id);
    }
    return id;
}

static size_t first_after(const Script *script, SourcePlace place)
{
    size_t low = 0;
    BISECT(low, script->functions.count,
           place_order(script->functions.at[low].start) <= place_order(place));
    return low;
}

ScriptFunction scripts_add_function(Scripts *scripts, Text url, Text name, SourcePlace start)
{
    const ScriptFunction function = { scripts_name(scripts, name),
                                      url.size ? reach_script(scripts, url) : NO_ID, start };
    if (function.script == NO_ID)
        return function;
    Script *script = &scripts->list.at[function.script];
    const size_t index = first_after(script, start), count = script->functions.count;
    if (!index || place_order(script->functions.at[index - 1].start) != place_order(start)) {
        column_resize(&script->functions, count + 1);
        Extent *all = script->functions.at;
        memmove(all + index + 1, all + index, (count - index) * sizeof *all);
        all[index] = (Extent){ .name = function.name, .start = start };
    }
    return function;
}

ScriptFunction scripts_engine_function(Scripts *scripts, Text name)
{
    return (ScriptFunction){ .name = scripts_name(scripts, name),
                             .script = reach_script(scripts, TEXT("node:builtin")) };
}

ScriptId scripts_find(Scripts *scripts, Text url, ScriptId likeliest)
{
    const ScriptId exact = map_get(&scripts->by_url, string_pool_find(scripts->strings, url), 0);
    if (exact != NO_ID || likeliest == NO_ID)
        return exact;
    const Text likely = string_pool_text(scripts->strings, scripts->list.at[likeliest].url);
    if (likely.size == url.size && text_equal(text_from(likely, SPOILT), text_from(url, SPOILT)))
        return likeliest;
    const ScriptId alike =
        map_get(&scripts->by_tail, text_hash(text_from(url, SPOILT)), (uint32_t)url.size);
    return alike == NO_ID && likely.size == url.size ? likeliest : alike;
}

static Script *read_script(Scripts *scripts, pid_t pid, ScriptId id)
{
    Script *script = &scripts->list.at[id];
    if (script->path)
        return script;
    script->path = url_to_path(string_pool_text(scripts->strings, script->url));
    char *root = alloc_printf("/proc/%d/root", pid);
    if (access(root, X_OK) != 0)
        root[0] = '\0';
    char *seen = alloc_printf("%s%s", root, script->path);
    Error ignored;
    if (script->path[0] == '/' && file_read(seen, LARGEST_SCRIPT, &script->text.bytes, &ignored))
        script->map = source_map_open(root, script->path, buffer_text(&script->text.bytes));
    free(seen);
    free(root);
    return script;
}

SourcePlace scripts_place_at(Scripts *scripts, pid_t pid, ScriptId id, size_t units)
{
    return id == NO_ID ? (SourcePlace){ 0 }
                       : source_text_place(&read_script(scripts, pid, id)->text, units);
}

static bool is_top_level(StringId name, SourcePlace start)
{
    return !name && start.line == 1 && start.column == 1;
}

/* Without the text, a function is taken to reach to the next one. */
static bool reaches(Script *script, Extent *function, SourcePlace place)
{
    if (!script->text.bytes.count || is_top_level(function->name, function->start))
        return true;
    if (!function->end.line)
        function->end = source_text_function_end(&script->text, function->start);
    return place_order(place) <= place_order(function->end);
}

/* The code of a whole script is never inlined. */
ScriptFunction scripts_function_at(Scripts *scripts, pid_t pid, ScriptId id, SourcePlace place,
                                   ScriptFunction outer)
{
    if (id == NO_ID)
        return outer;
    Script *script = read_script(scripts, pid, id);
    for (size_t i = first_after(script, place); i-- > 0;) {
        Extent *function = &script->functions.at[i];
        if (reaches(script, function, place))
            return is_top_level(function->name, function->start)
                       ? outer
                       : (ScriptFunction){ function->name, id, function->start };
    }
    return outer;
}

/* A bundle may have code of several files in one function, which then has no line. */
static void translate(RuntimeFrame *frame, const SourceMap *map, SourcePlace start,
                      SourcePlace place)
{
    const OriginalLine here = source_map_line(map, place.line ? place : start);
    OriginalLine first = source_map_line(map, start);
    if (!first.file && here.file && !frame->name.size)
        first = (OriginalLine){ here.file, 1 };
    if (!first.file)
        return;
    const char *name = source_map_name(map, start, frame->name.size);
    frame->name = name ? text_of(name) : frame->name;
    frame->file = text_of(first.file);
    frame->first_line = first.line;
    frame->line = place.line && here.file == first.file ? here.line : 0;
}

static uint32_t add_frame(Scripts *scripts, pid_t pid, ScriptFunction function, SourcePlace place)
{
    RuntimeFrame frame = { .name = string_pool_text(scripts->strings, function.name) };
    if (function.script != NO_ID) {
        Script *script = read_script(scripts, pid, function.script);
        SourcePlace start = function.start;
        if (start.column == 1 && script->map.segments.count) /* as Node 18 logs none */
            start = source_text_find_function(&script->text, start.line, frame.name);
        frame.file = text_of(script->path);
        frame.line = place.line;
        frame.first_line = function.start.line;
        translate(&frame, &script->map, start, place);
    }
    if (!frame.name.size)
        frame.name =
            is_top_level(function.name, function.start) ? TEXT("(top level)") : TEXT("(anonymous)");
    return runtime_notes_frame(scripts->notes, &frame);
}

static uint32_t number_of(Scripts *scripts, ScriptFunction function)
{
    Map *numbers = &scripts->functions;
    const uint32_t start =
        map_intern(numbers, place_order(function.start), function.script, numbers->used);
    return map_intern(numbers, (uint64_t)function.name << 32 | start, NO_ID - 1, numbers->used);
}

uint32_t scripts_frame(Scripts *scripts, pid_t pid, ScriptFunction function, SourcePlace place)
{
    const uint32_t number = number_of(scripts, function);
    uint32_t frame = map_get(&scripts->frames, place_order(place), number);
    if (frame == NO_ID) {
        frame = add_frame(scripts, pid, function, place);
        map_put(&scripts->frames, place_order(place), number, frame);
    }
    return frame;
}
