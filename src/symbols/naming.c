/* Gives every location its function. Objects are opened side by side; functions are then numbered
 * in the order of their locations, so that ids do not depend on the number of threads. */
#include "symbols/symbols_private.h"

#include <inttypes.h>

#include "base/workers.h"
#include "symbols/names.h"

void symbols_add_name(Buffer *buffer, const Symbol *symbol)
{
    Text name = symbol->name;
    const size_t version = text_find_char(name, '@');
    const bool is_versioned = version && version + 1 < name.size && version != TEXT_NOT_FOUND &&
                              text_find_char(name, ' ') == TEXT_NOT_FOUND &&
                              name.at[version + 1] >= '@' && name.at[version + 1] <= 'Z';
    name = is_versioned ? text_head(name, version) : name;
    if (!name_demangle(buffer, name))
        buffer_add(buffer, name);
    if (symbol->is_stub)
        buffer_add(buffer, TEXT("@plt"));
}

static Function function_at(const Symbols *symbols, Text name, LocationId location)
{
    const ObjectId object = symbols->trace->locations.at[location].object;
    return (Function){ name, symbols->same_file.at[object], .location = location };
}

/* ---- Functions of one name ---- */

const Symbol *symbols_symbol_at(const Symbols *symbols, const Image *image, LocationId id)
{
    const Location *location = &symbols->trace->locations.at[id];
    const Object *object = &symbols->trace->objects.at[location->object];
    uint64_t address;
    return !location->name && object->kind == image->object->kind &&
                   object->base == image->object->base &&
                   image_address(image, location->address, &address)
               ? symbol_table_find(&image->symbols, address)
               : NULL;
}

static Provenance provenance_of(Image *image, const Symbol *symbol)
{
    DebugInfo *info = symbol ? image_debug_info_at_hand(image) : NULL;
    return (Provenance){ info ? debug_info_definition(info, symbol->start, SIZE_MAX)
                              : (Definition){ 0 },
                         symbol, symbol ? symbol_table_unit(&image->symbols, symbol) : TEXT("") };
}

/* Where a symbol is from is looked up only once its name recurs. */
static FunctionId choose_twin(Symbols *symbols, Image *image, FunctionId first,
                              const Provenance *provenance, LocationId location)
{
    if (!twins_know(&symbols->twins, first)) {
        const LocationId earlier = symbols_function(symbols, first)->location;
        const Provenance own = provenance_of(image, symbols_symbol_at(symbols, image, earlier));
        twins_introduce(&symbols->twins, first, &own);
    }
    return twins_intern(&symbols->twins, first, provenance, location);
}

FunctionId symbols_intern_inlined(Symbols *symbols, Image *image, Text name, Definition definition,
                                  LocationId location)
{
    const Provenance provenance = { definition, NULL, TEXT("") };
    pthread_mutex_lock(&symbols->lock);
    const size_t count = symbols_function_count(symbols);
    FunctionId id =
        function_table_intern(&symbols->functions, function_at(symbols, name, location), false);
    if (!definition.has_unique_name && id < count)
        id = choose_twin(symbols, image, id, &provenance, location);
    else if (id == count)
        twins_introduce(&symbols->twins, id, &provenance);
    pthread_mutex_unlock(&symbols->lock);
    return id;
}

/* Generated code that has the name of other code is another compilation of it. */
static FunctionId intern_symbol(Symbols *symbols, Image *image, Text name, const Symbol *symbol,
                                LocationId location)
{
    const FunctionId first =
        function_table_intern(&symbols->functions, function_at(symbols, name, location), false);
    const Symbol *other =
        symbols_symbol_at(symbols, image, symbols_function(symbols, first)->location);
    if (!other || other == symbol || image->object->kind == OBJECT_JIT ||
        (symbol->binding != BINDING_LOCAL && other->binding != BINDING_LOCAL))
        return first;
    const Provenance provenance = provenance_of(image, symbol);
    return choose_twin(symbols, image, first, &provenance, location);
}

/* ---- Looking addresses up ---- */

/* The locations of one object that need a symbol. */
typedef struct {
    ObjectId object;
    IdColumn locations;
    IdColumn functions; /* by symbol, once one was made; else 0 */
    Map unnamed;        /* likewise, by the start of a function without one */
} Lookup;

typedef struct {
    Symbols *symbols;
    COLUMN(Lookup) lookups;
    IdColumn lookup_of;       /* by object, from 1 */
    IdColumn first_with_name; /* by string: a location, or 0 */
    IdColumn unknown_of;      /* by object: a function, or 0 */
    Buffer name;
} Naming;

/* Leaves the position of each location's symbol, from 1, in `function_of`. False if one has none.
 */
static bool find_symbols(Symbols *symbols, const Image *image, const Lookup *lookup)
{
    bool complete = true;
    for (size_t i = 0; i < lookup->locations.count; i++) {
        const LocationId location = lookup->locations.at[i];
        uint64_t address;
        const Symbol *symbol =
            image_address(image, symbols->trace->locations.at[location].address, &address)
                ? symbol_table_find(&image->symbols, address)
                : NULL;
        symbols->function_of.at[location] =
            symbol ? (uint32_t)(symbol - image->symbols.symbols.at) + 1 : 0;
        complete &= symbol != NULL;
    }
    return complete;
}

static void look_up_object(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const Naming *naming = context;
    Lookup *lookup = &naming->lookups.at[index];
    Image *image = symbols_lock_image(naming->symbols, lookup->object);
    image_open(image);
    bool complete = find_symbols(naming->symbols, image, lookup);
    if (!complete && image_fetch(image))
        complete = find_symbols(naming->symbols, image, lookup);
    image_judge(image, !complete);
    column_resize(&lookup->functions, image->symbols.symbols.count);
    symbols_unlock_image(image);
}

static void plan_lookups(Naming *naming)
{
    const Trace *trace = naming->symbols->trace;
    for (LocationId id = 0; id < trace->locations.count; id++) {
        const Location *location = &trace->locations.at[id];
        if (location->name || !location_has_code(trace, location))
            continue;
        uint32_t *slot = &naming->lookup_of.at[location->object];
        if (!*slot) {
            column_push(&naming->lookups, (Lookup){ .object = location->object });
            *slot = (uint32_t)naming->lookups.count;
        }
        column_push(&naming->lookups.at[*slot - 1].locations, id);
    }
}

/* ---- Numbering functions ---- */

static FunctionId named_function(Naming *naming, LocationId id)
{
    Symbols *symbols = naming->symbols;
    const Location *location = &symbols->trace->locations.at[id];
    LocationId *first_id = &naming->first_with_name.at[location->name];
    const Location *first = &symbols->trace->locations.at[*first_id];
    if (*first_id && first->object == location->object && first->file == location->file &&
        first->first_line == location->first_line && first->column == location->column)
        return symbols->function_of.at[*first_id];

    const bool is_first = !*first_id;
    *first_id = is_first ? id : *first_id;
    const Text name = trace_text(symbols->trace, location->name);
    if (name.at[0] == '_') {
        buffer_cut(&naming->name, 0);
        if (name_demangle(&naming->name, name))
            return function_table_intern(
                &symbols->functions, function_at(symbols, buffer_text(&naming->name), id), false);
    }
    /* The names of slices come by the million, and nothing else can equal them. */
    if (is_first && !location->object && !location->file && !location->first_line &&
        !location->column && !(location->flags & (LOCATION_ADDRESS | LOCATION_RESOLVED)))
        return function_table_append(&symbols->functions, function_at(symbols, name, id));
    Function function = function_at(symbols, name, id);
    if (location->flags & LOCATION_RESOLVED && !text_starts(name, "["))
        function.place_size = (uint16_t)(name.size - name_without_place(name).size);
    return function_table_intern(&symbols->functions, function, true);
}

static FunctionId unknown_function(Naming *naming, LocationId location)
{
    Symbols *symbols = naming->symbols;
    Function function = function_at(symbols, TEXT(""), location);
    FunctionId *id = &naming->unknown_of.at[function.object];
    if (!*id && function.object) {
        const Object *object = &symbols->trace->objects.at[function.object];
        const Text name = object->name ? trace_text(symbols->trace, object->name) : TEXT("unknown");
        buffer_cut(&naming->name, 0);
        buffer_printf(&naming->name, text_starts(name, "[") ? "%.*s" : "[%.*s]", TEXT_ARG(name));
        function.name = buffer_text(&naming->name);
        function.unknown = true;
        *id = function_table_intern(&symbols->functions, function, false);
    }
    return *id;
}

/* The address as linked names it, which is the same in every run and what objdump shows. */
static FunctionId unnamed_function(Naming *naming, LocationId id)
{
    Symbols *symbols = naming->symbols;
    const Location *location = &symbols->trace->locations.at[id];
    const FunctionId rest = unknown_function(naming, id);
    Image *image = symbols->images[location->object];
    uint64_t address;
    if (!image || !location_has_code(symbols->trace, location) || image->binary.debug ||
        !image_address(image, location->address, &address))
        return rest;
    const Range *range = image_unnamed_function(image, address);
    if (!range)
        return rest;
    Map *known = &naming->lookups.at[naming->lookup_of.at[location->object] - 1].unnamed;
    if (map_get(known, range->start, 0) == NO_ID) {
        buffer_cut(&naming->name, 0);
        buffer_printf(&naming->name, "%s (at 0x%" PRIx64 ")",
                      symbols_function(symbols, rest)->name.at, range->start);
        Function function = function_at(symbols, buffer_text(&naming->name), id);
        function.unknown = true;
        map_put(known, range->start, 0,
                function_table_intern(&symbols->functions, function, false));
    }
    return map_get(known, range->start, 0);
}

static FunctionId symbol_function(Naming *naming, LocationId location, uint32_t symbol)
{
    Symbols *symbols = naming->symbols;
    const ObjectId object = symbols->trace->locations.at[location].object;
    FunctionId *id = &naming->lookups.at[naming->lookup_of.at[object] - 1].functions.at[symbol];
    if (!*id) {
        buffer_cut(&naming->name, 0);
        Image *image = symbols->images[object];
        symbols_add_name(&naming->name, &image->symbols.symbols.at[symbol]);
        *id = intern_symbol(symbols, image, buffer_text(&naming->name),
                            &image->symbols.symbols.at[symbol], location);
    }
    return *id;
}

void symbols_name_locations(Symbols *symbols)
{
    const Trace *trace = symbols->trace;
    Naming naming = { .symbols = symbols };
    column_resize(&naming.lookup_of, trace->objects.count);
    column_resize(&naming.unknown_of, trace->objects.count);
    column_resize(&naming.first_with_name, trace_string_count(trace));
    plan_lookups(&naming);
    workers_run(symbols->jobs, naming.lookups.count, look_up_object, &naming);

    function_table_append(&symbols->functions, (Function){ TEXT("[unknown]"), .unknown = true });
    for (LocationId id = 1; id < trace->locations.count; id++) {
        const uint32_t symbol = symbols->function_of.at[id];
        symbols->function_of.at[id] = trace->locations.at[id].name ? named_function(&naming, id)
                                      : symbol ? symbol_function(&naming, id, symbol - 1)
                                               : unnamed_function(&naming, id);
    }
    for (size_t i = 0; i < naming.lookups.count; i++) {
        column_free(&naming.lookups.at[i].locations);
        column_free(&naming.lookups.at[i].functions);
        map_free(&naming.lookups.at[i].unnamed);
    }
    column_free(&naming.lookups);
    column_free(&naming.lookup_of);
    column_free(&naming.unknown_of);
    column_free(&naming.first_with_name);
    buffer_free(&naming.name);
}
