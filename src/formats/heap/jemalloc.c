/* jemalloc's heap profiles: sampled figures for each stack of addresses, and then the memory map.
 */
#include <math.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "formats/format.h"

#define HEADING "heap_v2/"

enum { LIVE_OBJECTS, LIVE_BYTES, MADE_OBJECTS, MADE_BYTES, FIGURES };

typedef struct {
    size_t first, count; /* in Reader.addresses, the leaf first */
    int64_t figures[FIGURES];
} Entry;

typedef struct {
    uint64_t start, end, offset;
    ObjectId object;
} Mapping;

typedef struct {
    Input *input;
    int64_t interval;
    IntColumn addresses;
    COLUMN(Entry) entries;
    COLUMN(Mapping) mappings;
    bool has_map;
} Reader;

static Match detect(Text head)
{
    return text_starts(head, HEADING) ? MATCH_SURE : MATCH_NO;
}

static bool read_stack(Reader *self, Text line)
{
    Entry entry = { .first = self->addresses.count };
    Text word;
    for (uint64_t address; (word = text_word(&line)).size && text_to_hex(word, &address);
         entry.count++)
        column_push(&self->addresses, (int64_t)address);
    column_push(&self->entries, entry);
    return !word.size;
}

/* "OBJECTS: BYTES [OBJECTS: BYTES]". A block was sampled with a chance that grows with its size. */
static bool read_figures(const Reader *self, Text line, int64_t *figures)
{
    for (int i = 0; i < FIGURES; i++)
        if (!text_to_int(text_trim(text_split(&line, ":[:]"[i])), &figures[i]) || figures[i] < 0) {
            memset(figures, 0, FIGURES * sizeof *figures);
            return false;
        }
    for (int64_t *pair = figures; pair < figures + FIGURES; pair += 2) {
        if (!pair[0] || !pair[1] || self->interval <= 0)
            continue;
        const double chance = -expm1(-(double)pair[1] / (double)pair[0] / (double)self->interval);
        pair[0] = round_to_int((double)pair[0] / chance);
        pair[1] = round_to_int((double)pair[1] / chance);
    }
    return true;
}

/* There are no build ids, and people copy the program along with its profile. */
static ObjectId object_at(const Reader *self, Text path)
{
    Builder *builder = self->input->builder;
    const Text folder = text_directory(text_of(self->input->path)), name = text_base_name(path);
    char *beside =
        alloc_printf("%.*s/%.*s", TEXT_ARG(folder.size ? folder : TEXT(".")), TEXT_ARG(name));
    char *real = file_real_path(beside);
    const Object object = { .path = builder_string(builder, path),
                            .copy = builder_string(builder, text_of(real)),
                            .kind = OBJECT_FILE };
    free(beside);
    free(real);
    return builder_object(builder, object);
}

static bool read_mapping(Reader *self, Text line)
{
    Mapping mapping;
    Text range = text_word(&line);
    const bool is_code = text_find_char(text_word(&line), 'x') != TEXT_NOT_FOUND;
    if (!text_to_hex(text_split(&range, '-'), &mapping.start) ||
        !text_to_hex(range, &mapping.end) || !text_to_hex(text_word(&line), &mapping.offset))
        return false;
    text_word(&line);
    text_word(&line);
    if (is_code && text_trim(line).size) {
        mapping.object = object_at(self, text_trim(line));
        column_push(&self->mappings, mapping);
    }
    return true;
}

/* The figures of single threads, and those before the first stack, only divide or sum the others.
 */
static bool read_line(Reader *self, Text line)
{
    if (self->has_map)
        return read_mapping(self, line);
    const Text word = text_word(&line);
    self->has_map = text_is(word, "MAPPED_LIBRARIES:");
    if (text_starts(word, HEADING))
        return text_to_int(text_from(word, strlen(HEADING)), &self->interval);
    if (text_is(word, "@"))
        return read_stack(self, line);
    if (text_is(word, "t*:") && self->entries.count)
        return read_figures(self, line, column_last(&self->entries)->figures);
    return true;
}

static Location locate(const Reader *self, uint64_t return_address)
{
    const uint64_t address = return_address - 1;
    size_t after = 0;
    BISECT(after, self->mappings.count, self->mappings.at[after].start <= address);
    const Mapping *mapping = after ? &self->mappings.at[after - 1] : NULL;
    Location location = { .address = address, .flags = LOCATION_ADDRESS };
    if (mapping && address < mapping->end) {
        location.object = mapping->object;
        location.address += mapping->offset - mapping->start;
    }
    return location;
}

static bool is_jemalloc(const Builder *builder, ObjectId object)
{
    return object && text_starts(builder_text(builder, builder->trace->objects.at[object].name),
                                 "libjemalloc");
}

static void add_samples(Reader *self)
{
    static const char *const names[FIGURES] = { "inuse_objects", "inuse_space", "alloc_objects",
                                                "alloc_space" };
    Builder *builder = self->input->builder;
    MetricId metrics[FIGURES];
    for (int i = 0; i < FIGURES; i++)
        metrics[i] = builder_metric(builder, text_of(names[i]), i % 2 ? UNIT_BYTES : UNIT_COUNT);
    builder->trace->facts.default_metric = metrics[LIVE_BYTES];
    Sample sample = { .ts = NO_NUMBER,
                      .thread = builder_new_thread(builder, NO_ID, NO_NUMBER),
                      .cpu = NO_CPU };
    SORT_BY(&self->mappings, i, (int64_t)self->mappings.at[i].start, 1);
    for (size_t i = 0; i < self->entries.count; i++) {
        const Entry *entry = &self->entries.at[i];
        sample.stack = EMPTY_STACK;
        for (size_t k = entry->count; k--;) {
            Location frame = locate(self, (uint64_t)self->addresses.at[entry->first + k]);
            frame.flags |= is_jemalloc(builder, frame.object) ? LOCATION_HIDDEN : 0;
            sample.stack = builder_stack(builder, sample.stack, builder_location(builder, &frame));
        }
        for (int k = 0; k < FIGURES; k++) {
            sample.metric = metrics[k];
            sample.weight = entry->figures[k];
            if (sample.weight)
                builder_sample(builder, &sample);
        }
    }
}

static bool read_jemalloc(Input *input, Error *error)
{
    (void)error;
    Reader reader = { .input = input };
    Text line;
    for (size_t number = 1; stream_line(input->stream, &line); number++)
        if (text_trim(line).size && !read_line(&reader, line))
            builder_warn(input->builder, WARNING_ERROR, 1,
                         "malformed lines were skipped (first: line %zu)", number);
    builder_warn(input->builder, WARNING_ERROR, !reader.has_map,
                 "the file is cut off before its memory map, so addresses have no names");
    add_samples(&reader);
    column_free(&reader.addresses);
    column_free(&reader.entries);
    column_free(&reader.mappings);
    return true;
}

const Format jemalloc_format = { .name = "jemalloc", .detect = detect, .read = read_jemalloc };
