/* Three levels of range tables, each built when an address first falls into it: the file's units, a
 * unit's functions, and a function's inlined calls. */
#include "symbols/debug_info.h"

#include <dwarf.h>

#include "base/alloc.h"
#include "symbols/line_table.h"
#include "symbols/ranges.h"
#include "symbols/scoped_names.h"
#include "symbols/split_unit.h"

enum { MAX_NESTING = 512 };

/* A function's own body, or a call that was inlined into `parent`. */
typedef struct {
    Dwarf_Die die;
    uint32_t parent;
    bool described;  /* `call` is filled */
    DebugFrame call; /* the callee's name, and the place of the call */
} Scope;

typedef struct {
    Scope scope;
    bool walked;
    RangeTable calls; /* to DebugInfo.calls */
} Body;

typedef enum {
    WALK_NOTHING,
    WALK_NAMESPACES, /* enough for nearly all functions, and it skips most of a unit */
    WALK_EVERYTHING, /* finds lambdas, nested functions and Rust's methods too */
} Walk;

typedef struct {
    Dwarf_Die die;    /* in the binary's own file */
    Dwarf_Die tree;   /* the same, or its other half in a .dwo file */
    SplitUnit *split; /* which has that half; or NULL */
    Walk walked;
    bool surveyed;
    RangeTable bodies;
    LineTable lines;
} Unit;

struct DebugInfo {
    RangeTable unit_ranges;
    COLUMN(Unit) units;
    COLUMN(Body) bodies;
    COLUMN(Scope) calls;
    Map unit_by_handle;
    const Binary *binary;
    SplitFiles split_files;
    COLUMN(SplitUnit *) splits;
    RangeTable listed; /* see list_ranges */
    const SymbolTable *symbols;
    Map body_by_origin; /* the functions that were inlined and have a body of their own too */
    Map span_by_origin;
    COLUMN(Definition) spans; /* see survey_lines */
    ScopedNames names;
    const char *missing_part;
    bool damaged;
};

/* The ranges of an entry as it gives them, until the next call. `split` may be NULL. */
static const RangeTable *list_ranges(DebugInfo *info, const SplitUnit *split, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    info->listed.count = 0;
    if (split)
        split_unit_ranges(split, die, &info->listed);
    for (ptrdiff_t at = 0; !split && (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        column_push(&info->listed, (Range){ .start = start, .end = end });
    return &info->listed;
}

/* Returns whether any of them is code that was linked. */
static bool add_ranges(RangeTable *table, const RangeTable *listed, size_t value)
{
    bool added = false;
    for (size_t i = 0; i < listed->count; i++) {
        const Range *range = &listed->at[i];
        if (range->start > LAST_TOMBSTONE && range->start < range->end) {
            ranges_add(table, range->start, range->end, (uint32_t)value);
            added = true;
        }
    }
    return added;
}

static uint32_t add_unit(DebugInfo *info, const Dwarf_Die *die)
{
    map_put(&info->unit_by_handle, (uintptr_t)die->cu, 0, (uint32_t)info->units.count);
    column_push(&info->units, (Unit){ .die = *die, .tree = *die });
    return (uint32_t)info->units.count - 1;
}

DebugInfo *debug_info_new(Dwarf *dwarf, const Binary *binary, const SymbolTable *symbols)
{
    DebugInfo *info = ALLOC(DebugInfo, 1);
    info->binary = binary;
    info->symbols = symbols;
    int status;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         !(status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL));) {
        info->damaged |= dwarf_tag(&die) <= 0;
        if (add_ranges(&info->unit_ranges, list_ranges(info, NULL, &die), info->units.count))
            add_unit(info, &die);
    }
    info->damaged |= status < 0;
    ranges_seal(&info->unit_ranges);
    return info;
}

void debug_info_free(DebugInfo *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->units.count; i++) {
        column_free(&info->units.at[i].bodies);
        line_table_free(&info->units.at[i].lines);
    }
    for (size_t i = 0; i < info->bodies.count; i++)
        column_free(&info->bodies.at[i].calls);
    for (size_t i = 0; i < info->splits.count; i++)
        split_unit_free(info->splits.at[i]);
    split_files_close(&info->split_files);
    column_free(&info->splits);
    column_free(&info->listed);
    column_free(&info->unit_ranges);
    column_free(&info->units);
    column_free(&info->bodies);
    column_free(&info->calls);
    map_free(&info->unit_by_handle);
    map_free(&info->body_by_origin);
    map_free(&info->span_by_origin);
    column_free(&info->spans);
    scoped_names_free(&info->names);
    free(info);
}

/* ---- Walking entries ---- */

/* The entries below a root, in preorder. Each has a mark, at first its parent's. */
typedef struct {
    Dwarf_Die path[MAX_NESTING];
    uint32_t marks[MAX_NESTING];
    size_t depth;
} Walker;

static void walker_start(Walker *walker, const Dwarf_Die *root)
{
    walker->path[0] = *root;
    walker->marks[0] = NO_ID;
    walker->depth = 0;
}

/* Goes to the current entry's first child if `descend`, else past all that it holds. Positions only
 * ever grow, whatever the sibling attributes say. */
static Dwarf_Die *walker_next(Walker *walker, bool descend)
{
    Dwarf_Die *current = &walker->path[walker->depth], next;
    const char *position = current->addr;
    if (descend && walker->depth + 1 < MAX_NESTING && dwarf_child(current, &next) == 0) {
        walker->depth++;
    } else {
        while (walker->depth && dwarf_siblingof(&walker->path[walker->depth], &next) != 0)
            walker->depth--;
    }
    if (!walker->depth || (const char *)next.addr <= position)
        return NULL;
    walker->path[walker->depth] = next;
    walker->marks[walker->depth] = walker->marks[walker->depth - 1];
    return &walker->path[walker->depth];
}

/* Where the entry is that describes all copies of a function; 0 if it has just one. */
static uintptr_t origin_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    return dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin)
               ? (uintptr_t)origin.addr
               : 0;
}

static void find_bodies(DebugInfo *info, Unit *unit)
{
    Walker walker;
    walker_start(&walker, &unit->tree);
    unit->walked++;
    unit->bodies.count = 0;
    bool descend = true;
    for (Dwarf_Die *die; (die = walker_next(&walker, descend));) {
        const int tag = dwarf_tag(die);
        info->damaged |= tag <= 0;
        descend =
            unit->walked == WALK_EVERYTHING || tag == DW_TAG_namespace || tag == DW_TAG_module;
        if (tag != DW_TAG_subprogram ||
            !(dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges)))
            continue;
        const bool has_code =
            add_ranges(&unit->bodies, list_ranges(info, unit->split, die), info->bodies.count);
        if (has_code && unit->walked == WALK_NAMESPACES && origin_of(die))
            map_put(&info->body_by_origin, origin_of(die), (uint32_t)(unit - info->units.at),
                    (uint32_t)info->bodies.count);
        if (has_code)
            column_push(&info->bodies, (Body){ .scope = { .die = *die, .parent = NO_ID } });
    }
    ranges_seal(&unit->bodies);
}

static void find_calls(DebugInfo *info, const Unit *unit, Body *body)
{
    Walker walker;
    walker_start(&walker, &body->scope.die);
    body->walked = true;
    bool descend = true;
    for (Dwarf_Die *die; (die = walker_next(&walker, descend));) {
        const int tag = dwarf_tag(die);
        info->damaged |= tag <= 0;
        descend = tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
                  tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
        if (tag != DW_TAG_inlined_subroutine)
            continue;
        const uint32_t call = (uint32_t)info->calls.count;
        column_push(&info->calls, (Scope){ .die = *die, .parent = walker.marks[walker.depth] });
        walker.marks[walker.depth] = call;
        add_ranges(&body->calls, list_ranges(info, unit->split, die), call);
    }
    ranges_seal(&body->calls);
}

/* ---- Looking up ---- */

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(Dwarf_Attribute *attribute, uint32_t otherwise)
{
    Dwarf_Word value;
    return dwarf_formudata(attribute, &value) == 0 ? (uint32_t)value : otherwise;
}

static void attach_split_part(DebugInfo *info, Unit *unit)
{
    const char *name = string_of(&unit->die, DW_AT_dwo_name);
    name = name ? name : string_of(&unit->die, DW_AT_GNU_dwo_name);
    if (!name)
        return;
    unit->split = split_unit_open(&info->split_files, info->binary, &unit->die, name);
    if (unit->split) {
        column_push(&info->splits, unit->split);
        unit->tree = unit->split->root;
        map_put(&info->unit_by_handle, (uintptr_t)unit->tree.cu, 0,
                (uint32_t)(unit - info->units.at));
    } else {
        info->missing_part = name;
    }
}

/* The next build writes to the same .dwo files. */
static void drop_rewritten_part(Unit *unit)
{
    if (!unit->split || !elf_file_was_rewritten(unit->split->sections.file))
        return;
    unit->split = NULL;
    unit->tree = unit->die;
    unit->walked = WALK_NOTHING;
    unit->bodies.count = 0;
}

typedef struct {
    Unit *unit;
    Body *body;    /* NULL if no function is there */
    uint32_t call; /* the innermost, or NO_ID */
} Place;

static Place find_place(DebugInfo *info, uint64_t address)
{
    Place place = { .call = NO_ID };
    const Range *range = ranges_find(&info->unit_ranges, address);
    if (!range)
        return place;
    Unit *unit = place.unit = &info->units.at[range->value];
    drop_rewritten_part(unit);
    if (unit->walked == WALK_NOTHING)
        attach_split_part(info, unit);
    while (!(range = ranges_find(&unit->bodies, address)) && unit->walked != WALK_EVERYTHING)
        find_bodies(info, unit);
    if (!range)
        return place;
    place.body = &info->bodies.at[range->value];
    if (!place.body->walked)
        find_calls(info, unit, place.body);
    range = ranges_find(&place.body->calls, address);
    place.call = range ? range->value : NO_ID;
    return place;
}

/* The mangled name of the symbol at the body of an inlined function, unless that is a clone. */
static const char *symbol_of_body(DebugInfo *info, const Unit *unit, Dwarf_Die *call)
{
    const uint32_t body =
        map_get(&info->body_by_origin, origin_of(call), (uint32_t)(unit - info->units.at));
    if (body == NO_ID || !list_ranges(info, unit->split, &info->bodies.at[body].scope.die)->count)
        return NULL;
    const uint64_t start = info->listed.at[0].start;
    const Symbol *symbol = symbol_table_find(info->symbols, start);
    if (!symbol || symbol->start != start || !text_starts(symbol->name, "_Z") ||
        text_find_char(symbol->name, '.') != TEXT_NOT_FOUND)
        return NULL;
    /* A linker may have folded another function with the same code into it. */
    const Text plain = text_of(dwarf_diename(call));
    const Text word = text_head(plain, text_find_char(plain, '<'));
    return memmem(symbol->name.at, symbol->name.size, word.at, word.size) ? symbol->name.at : NULL;
}

static const char *linkage_name(Dwarf_Die *die)
{
    const char *name = string_of(die, DW_AT_linkage_name);
    return name ? name : string_of(die, DW_AT_MIPS_linkage_name);
}

static bool has_scopes(Unit *unit)
{
    const int language = dwarf_srclang(&unit->tree);
    return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
           language != DW_LANG_C11 && language != DW_LANG_Go;
}

static const char *callee_name(DebugInfo *info, Unit *unit, Dwarf_Die *call)
{
    const char *name = linkage_name(call);
    name = name ? name : symbol_of_body(info, unit, call);
    if (name)
        return name;
    return has_scopes(unit) ? scoped_name(&info->names, call) : string_of(call, DW_AT_name);
}

static const DebugFrame *describe_call(DebugInfo *info, Unit *unit, Scope *scope)
{
    if (!scope->described) {
        Dwarf_Die *die = &scope->die;
        Dwarf_Attribute attribute;
        const char *name = callee_name(info, unit, die);
        const uint32_t file = number_of(dwarf_attr(die, DW_AT_call_file, &attribute), NO_ID);
        scope->call = (DebugFrame){ name, line_table_file(&unit->lines, &unit->die, file),
                                    number_of(dwarf_attr(die, DW_AT_call_line, &attribute), 0),
                                    origin_of(die) ? origin_of(die) : (uintptr_t)die->addr };
        scope->described = true;
    }
    return &scope->call;
}

void debug_info_frames(DebugInfo *info, uint64_t address, DebugFrames *frames)
{
    const Place place = find_place(info, address);
    DebugFrame frame = { 0 };
    if (place.unit)
        frame.file = line_table_find(&place.unit->lines, &place.unit->die, address, &frame.line);
    info->damaged |= place.unit && place.unit->lines.damaged;
    frames->count = 0;
    for (uint32_t at = place.call; at != NO_ID; at = info->calls.at[at].parent) {
        const DebugFrame *call = describe_call(info, place.unit, &info->calls.at[at]);
        if (call->name)
            column_push(frames, (DebugFrame){ call->name, frame.file, frame.line, call->origin });
        frame = (DebugFrame){ .file = call->file, .line = call->line };
    }
    column_push(frames, frame);
}

/* ---- Definitions ---- */

/* File numbers belong to the unit that holds the attribute, which need not be that of the code. */
static const char *declared_file(DebugInfo *info, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die root;
    const uint32_t file = number_of(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), NO_ID);
    if (file == NO_ID || !dwarf_cu_die(attribute.cu, &root, NULL, NULL, NULL, NULL, NULL, NULL))
        return NULL;
    uint32_t index = map_get(&info->unit_by_handle, (uintptr_t)attribute.cu, 0);
    index = index == NO_ID ? add_unit(info, &root) : index;
    Unit *unit = &info->units.at[index];
    return line_table_file(&unit->lines, &unit->die, file);
}

static void widen_span(DebugInfo *info, const DebugFrame *frame)
{
    if (!frame->name || !frame->file || !frame->line)
        return;
    const uint32_t index = map_intern(&info->span_by_origin, frame->origin, 0, info->spans.count);
    if (index == info->spans.count) {
        column_push(&info->spans, (Definition){ frame->file, frame->line, frame->line, false });
    } else if (strcmp(info->spans.at[index].file, frame->file) == 0) {
        Definition *span = &info->spans.at[index];
        span->line = MIN(span->line, frame->line);
        span->last_line = MAX(span->last_line, frame->line);
    }
}

/* -gline-tables-only gives an inlined function a bare name, such as "run", and no place. This finds
 * the lines that each has code on. */
static void survey_lines(DebugInfo *info, Unit *unit)
{
    const LineTable *lines = &unit->lines;
    DebugFrames frames = { 0 };
    unit->surveyed = true;
    for (size_t i = 0; i < lines->sequences.count; i++) {
        const Range sequence = lines->sequences.at[i];
        const uint32_t *rows = &lines->sequence_starts.at[sequence.value];
        for (uint32_t row = rows[0]; row < rows[1]; row++) {
            const uint64_t address = sequence.start + lines->rows.at[row].offset;
            const Symbol *host = symbol_table_find(info->symbols, address);
            if (host && host->start == address)
                continue; /* clang may count a prologue to the call that follows it */
            debug_info_frames(info, address, &frames);
            for (size_t frame = 0; frame < frames.count; frame++)
                widen_span(info, &frames.at[frame]);
        }
    }
    column_free(&frames);
}

/* For a function that does not declare its place. `frame` is its own at some address. */
static Definition infer_definition(DebugInfo *info, Unit *unit, const DebugFrame *frame)
{
    if (frame->name && !unit->surveyed)
        survey_lines(info, unit);
    const uint32_t span = map_get(&info->span_by_origin, frame->origin, 0);
    const Definition found = span != NO_ID
                                 ? info->spans.at[span]
                                 : (Definition){ frame->file, frame->line, frame->line, false };
    const bool is_once_a_file =
        !frame->name || !has_scopes(unit) || text_starts(text_of(frame->name), "_Z");
    return is_once_a_file ? (Definition){ .file = found.file } : found;
}

static bool has_unique_name(Dwarf_Die *die)
{
    const Text name = text_of(linkage_name(die));
    return text_starts(name, "_Z") && dwarf_hasattr_integrate(die, DW_AT_external) &&
           text_find(name, "_GLOBAL__N") == TEXT_NOT_FOUND;
}

Definition debug_info_definition(DebugInfo *info, uint64_t address, size_t frame)
{
    const Place place = find_place(info, address);
    if (!place.unit)
        return (Definition){ 0 };
    DebugFrame own = { 0 };
    own.file = line_table_find(&place.unit->lines, &place.unit->die, address, &own.line);
    Dwarf_Die die = place.body ? place.body->scope.die : (Dwarf_Die){ 0 };
    for (uint32_t at = place.call; at != NO_ID && !own.name; at = info->calls.at[at].parent) {
        const DebugFrame *call = describe_call(info, place.unit, &info->calls.at[at]);
        if (call->name && frame-- == 0) {
            own = (DebugFrame){ call->name, own.file, own.line, call->origin };
            die = info->calls.at[at].die;
        } else {
            own.file = call->file;
        }
    }
    Dwarf_Attribute attribute;
    const uint32_t line =
        die.addr ? number_of(dwarf_attr_integrate(&die, DW_AT_decl_line, &attribute), 0) : 0;
    return line ? (Definition){ declared_file(info, &die), line, line, has_unique_name(&die) }
                : infer_definition(info, place.unit, &own);
}

bool debug_info_checksum(const DebugInfo *info, Text path, Md5 *checksum)
{
    for (size_t i = 0; i < info->units.count; i++)
        if (line_table_checksum(&info->units.at[i].lines, path, checksum))
            return true;
    return false;
}

bool debug_info_is_damaged(const DebugInfo *info)
{
    return info->damaged;
}

const char *debug_info_missing_part(const DebugInfo *info)
{
    return info->missing_part;
}
