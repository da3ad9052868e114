/* Twins go by their files, also on a side where only one of them ran. Lines move from one build to
 * another, so those of one file go by their order if each side has as many. Addresses hold only
 * within a build: between two, functions that differ in no more are one. */
#include "analysis/calls/match_names.h"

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
        self->has_twins = true;
        uint32_t directories = 0;
        for (const char *at = place_of(function).at; *at; at++)
            directories += *at == '/';
        const uint32_t most = map_get(&self->twins, bare_name(self, function), 0);
        if (most == NO_ID || directories > most)
            map_put(&self->twins, bare_name(self, function), 0, directories);
    }
}

static bool is_same_build(const MatchNames *self, const Trace *trace, ObjectId object)
{
    const Text id = trace_text(trace, trace->objects.at[object].build_id);
    return self->is_one_profile ||
           map_get(&self->builds, text_hash(id), 0) == (NEW_SIDE | BASE_SIDE);
}

typedef struct {
    StringId home; /* a twin's name and file; NO_ID for any other function */
    uint32_t line;
} Seat;

/* Without debug information, the place in its name may tell. */
static Text file_of(Symbols *symbols, FunctionId id, uint32_t *line)
{
    const Frame definition = symbols_definition(symbols, id);
    *line = definition.file ? definition.line : 0;
    if (definition.file)
        return symbols_file_path(symbols, definition.file);
    const Text place = place_of(symbols_function(symbols, id));
    if (!text_starts(place, " (in "))
        return symbols_unit(symbols, id);
    const Text inside = text_from(text_head(place, place.size - 1), strlen(" (in "));
    const Text file = text_head(inside, text_find_last(inside, ':'));
    int64_t number;
    if (text_to_int(text_from(inside, file.size + 1), &number))
        *line = (uint32_t)number;
    return file;
}

static Seat seat_of(MatchNames *self, Symbols *symbols, FunctionId id, StringId bare)
{
    Seat seat = { NO_ID, 0 };
    const uint32_t directories = map_get(&self->twins, bare, 0);
    if (directories == NO_ID)
        return seat;
    const Text file = name_path_ending(file_of(symbols, id, &seat.line), directories);
    buffer_cut(&self->text, 0);
    buffer_printf(&self->text, "%s\n%.*s", string_pool_text(self->pool, bare).at, TEXT_ARG(file));
    seat.home = string_pool_intern(self->pool, buffer_text(&self->text));
    return seat;
}

static uint64_t key_of(Seat seat)
{
    return (uint64_t)seat.home << 32 | seat.line;
}

static int compare_seats(const void *left, const void *right)
{
    const uint64_t a = key_of(*(const Seat *)left), b = key_of(*(const Seat *)right);
    return (a > b) - (a < b);
}

/* Numbers the twins of each file, from its top. */
static void rank_twins(MatchNames *self, Symbols *symbols, uint32_t side)
{
    COLUMN(Seat) seats = { 0 };
    for (FunctionId id = 0; id < symbols_function_count(symbols); id++) {
        const Seat seat =
            seat_of(self, symbols, id, bare_name(self, symbols_function(symbols, id)));
        if (seat.line)
            column_push(&seats, seat);
    }
    if (seats.count)
        qsort(seats.at, seats.count, sizeof *seats.at, compare_seats);
    for (uint32_t i = 0, rank = 0; i < seats.count; i++) {
        const Seat seat = seats.at[i];
        if (i && seat.home != seats.at[i - 1].home)
            rank = 0;
        else if (i && seat.line != seats.at[i - 1].line)
            rank++;
        map_put(&self->ranks, key_of(seat), side, rank);
        map_put(&self->last_ranks, seat.home, side, rank);
    }
    column_free(&seats);
}

MatchNames match_names_new(Profile *profile, Profile *base)
{
    MatchNames self = { .pool = string_pool_new(),
                        .base = base,
                        .is_one_profile = profile == base };
    survey(&self, profile, NEW_SIDE);
    survey(&self, base, BASE_SIDE);
    if (self.has_twins) {
        rank_twins(&self, profile->symbols, NEW_SIDE);
        rank_twins(&self, base->symbols, BASE_SIDE);
    }
    return self;
}

void match_names_free(MatchNames *self)
{
    string_pool_free(self->pool);
    map_free(&self->twins);
    map_free(&self->builds);
    map_free(&self->ranks);
    map_free(&self->last_ranks);
    buffer_free(&self->text);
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
    const Seat seat = seat_of(self, symbols, id, bare);
    if (seat.home == NO_ID)
        return bare;
    const uint32_t last = map_get(&self->last_ranks, seat.home, NEW_SIDE);
    const uint32_t base_last = map_get(&self->last_ranks, seat.home, BASE_SIDE);
    if (!seat.line || (last == 0 && base_last == NO_ID) || (last == NO_ID && base_last == 0))
        return seat.home; /* as a side without lines knows it */
    const bool by_order =
        last == base_last && !is_same_build(self, profile->trace, function->object);
    const uint32_t side = profile == self->base ? BASE_SIDE : NEW_SIDE;
    buffer_cut(&self->text, 0);
    buffer_printf(&self->text, "%s:%u", string_pool_text(self->pool, seat.home).at,
                  by_order ? map_get(&self->ranks, key_of(seat), side) : seat.line);
    return string_pool_intern(self->pool, buffer_text(&self->text));
}
