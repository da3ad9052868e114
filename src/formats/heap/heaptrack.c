/* What heaptrack writes: lines of a letter and hexadecimal numbers. Allocations of one size and
 * stack are a kind, and a free names only that, so the figures are summed by kind as they come. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "formats/heap/heaptrack_lines.h"
#include "model/heap_builder.h"

enum { MILLISECOND = 1000000, FIRST_WITH_LENGTHS = 3 };

typedef struct {
    int64_t size, made, live, temporary;
    int64_t at_peak; /* how many were live at the peak with the number `peak` */
    uint64_t peak;
    StackId stack;
} Kind;

typedef struct {
    uint32_t first, count; /* in Reader.frames, the innermost first */
    bool is_allocator;
} Address;

typedef struct {
    Builder *builder;
    uint64_t version;
    size_t line_number; /* of the last that was read */
    IdColumn strings, frames;
    COLUMN(Address) addresses;
    IdColumn stacks, callers; /* the latter are the same, without the allocator at their ends */
    COLUMN(Kind) kinds;
    uint64_t latest; /* the kind that was just allocated, plus one; or 0 */
    int64_t now, live, highest, highest_lately, page_size;
    uint64_t peaks;
    ProcessId process;
    bool is_raw, has_ended;
} Reader;

static bool take_number(Text *line, uint64_t *number)
{
    return text_to_hex(text_word(line), number);
}

static Match detect(Text head)
{
    Text line = text_trim(text_split(&head, '\n'));
    uint64_t number;
    return text_is(text_word(&line), "v") && take_number(&line, &number) &&
                   take_number(&line, &number) && !text_trim(line).size && head.size > 1 &&
                   head.at[1] == ' '
               ? MATCH_SURE
               : MATCH_NO;
}

/* ---- Stacks ---- */

/* Entries are numbered from 1. Gives 0 for any that is not there. */
static uint32_t entry_at(const IdColumn *list, uint64_t number)
{
    return number && number <= list->count ? list->at[number - 1] : 0;
}

static uint32_t take_entry(Text *line, const IdColumn *list)
{
    uint64_t number;
    return take_number(line, &number) ? entry_at(list, number) : 0;
}

static bool read_string(Reader *self, Text line)
{
    if (self->version >= FIRST_WITH_LENGTHS)
        text_split(&line, ' ');
    column_push(&self->strings, builder_string(self->builder, text_trim(line)));
    return true;
}

static bool read_address(Reader *self, Text line)
{
    Builder *builder = self->builder;
    Address address = { .first = (uint32_t)self->frames.count };
    Location frame = { .flags = LOCATION_RESOLVED };
    uint64_t number;
    const bool is_sound = take_number(&line, &number);
    const StringId object = take_entry(&line, &self->strings);
    frame.object = object ? builder_object(builder, (Object){ .path = object }) : 0;
    do {
        frame.name = take_entry(&line, &self->strings);
        frame.file = take_entry(&line, &self->strings);
        frame.line = take_number(&line, &number) ? (uint32_t)number : 0;
        line = text_trim(line);
        frame.flags = LOCATION_RESOLVED | (line.size ? LOCATION_INLINED : 0);
        column_push(&self->frames, builder_location(builder, &frame));
        address.count++;
    } while (line.size);
    address.is_allocator = text_starts(builder_text(builder, frame.name), "operator new");
    column_push(&self->addresses, address);
    return is_sound;
}

static bool add_stack(Reader *self, uint64_t number, uint64_t parent)
{
    const bool is_sound = number <= self->addresses.count;
    const Address address = is_sound && number ? self->addresses.at[number - 1] : (Address){ 0 };
    StackId stack = entry_at(&self->stacks, parent);
    const StackId caller = entry_at(&self->callers, parent);
    for (uint32_t i = address.count; i--;)
        stack = builder_stack(self->builder, stack, self->frames.at[address.first + i]);
    column_push(&self->stacks, stack);
    column_push(&self->callers, address.is_allocator ? caller : stack);
    return is_sound;
}

static bool read_stack(Reader *self, Text line)
{
    uint64_t number, parent;
    const bool has_number = take_number(&line, &number), has_parent = take_number(&line, &parent);
    return add_stack(self, has_number ? number : UINT64_MAX, has_parent ? parent : 0);
}

static bool read_kind(Reader *self, Text line)
{
    uint64_t size;
    const bool is_sound = take_number(&line, &size) && size <= WEIGHT_LIMIT;
    column_push(&self->kinds, (Kind){ .size = is_sound ? (int64_t)size : 0,
                                      .peak = self->peaks,
                                      .stack = take_entry(&line, &self->callers) });
    return is_sound;
}

/* ---- Allocations ---- */

/* A kind that has not changed since the latest peak has as many live as it had then. */
static void catch_up(const Reader *self, Kind *kind)
{
    if (kind->peak != self->peaks)
        kind->at_peak = kind->live;
    kind->peak = self->peaks;
}

static inline bool change(Reader *self, uint64_t number, bool allocates)
{
    if (number >= self->kinds.count)
        return false;
    Kind *kind = &self->kinds.at[number];
    catch_up(self, kind);
    if (allocates) {
        kind->made++;
        kind->live++;
        self->live = saturating_add(self->live, kind->size);
        self->peaks += self->live > self->highest;
        self->highest = MAX(self->highest, self->live);
        self->highest_lately = MAX(self->highest_lately, self->live);
    } else if (kind->live) {
        kind->live--;
        kind->temporary += self->latest == number + 1;
        self->live = saturating_add(self->live, -kind->size);
    }
    self->latest = allocates ? number + 1 : 0;
    return true;
}

static bool read_change(Reader *self, Text line, bool allocates)
{
    uint64_t number;
    return text_to_hex(line, &number) && change(self, number, allocates);
}

static void add_counter(const Reader *self, const char *name, int64_t value)
{
    const TrackId track = builder_bytes_track(self->builder, self->process, name);
    builder_counter(self->builder, track, self->now, (double)value);
}

/* The counter has the most that was in use until the next time. */
static bool read_time(Reader *self, Text line)
{
    uint64_t milliseconds;
    if (!take_number(&line, &milliseconds))
        return false;
    add_counter(self, HEAP_COUNTER, self->highest_lately);
    self->highest_lately = self->live;
    self->now = MAX(self->now,
                    (int64_t)MIN(milliseconds, (uint64_t)TIME_LIMIT / MILLISECOND) * MILLISECOND);
    return true;
}

static bool read_setting(Reader *self, char letter, Text line)
{
    Builder *builder = self->builder;
    Process *process = &builder->trace->processes.at[self->process];
    uint64_t number = 0;
    if (letter == 'X') {
        process->command = builder_string(builder, line);
        process->name = builder_string(builder, text_base_name(text_word(&line)));
    } else if (letter == 'v') {
        return take_number(&line, &number) && take_number(&line, &self->version);
    } else if (letter == 'I' && take_number(&line, &number)) {
        self->page_size = (int64_t)(uint32_t)number;
    } else if (letter == 'R' && take_number(&line, &number)) {
        add_counter(self, "mem.rss", saturating_multiply((int64_t)number, self->page_size));
    }
    self->is_raw |= letter == 'm';
    self->has_ended |= letter == '#' && text_starts(line, "ips:");
    return true;
}

static bool read_line(Reader *self, Text line)
{
    const Text rest = text_from(line, 2);
    switch (line.size ? line.at[0] : '\0') {
    case '+': return read_change(self, text_trim(rest), true);
    case '-': return read_change(self, text_trim(rest), false);
    case 's': return read_string(self, rest);
    case 'i': return read_address(self, rest);
    case 't': return read_stack(self, rest);
    case 'a': return read_kind(self, rest);
    case 'c': return read_time(self, rest);
    case '\0': return true;
    default: return read_setting(self, line.at[0], text_trim(rest));
    }
}

static bool read_lines(void *context, const HeaptrackLine *lines, size_t count, Text text)
{
    Reader *self = context;
    for (const HeaptrackLine *line = lines; line < lines + count && !self->is_raw; line++) {
        const bool is_sound =
            line->letter == 't' ? add_stack(self, line->numbers[0], line->numbers[1])
            : line->letter      ? change(self, line->numbers[0], line->letter == '+')
                                : read_line(self, (Text){ text.at + line->offset, line->size });
        if (!is_sound)
            builder_warn(self->builder, WARNING_ERROR, 1,
                         "malformed lines were skipped (first: line %zu)",
                         self->line_number + (size_t)(line - lines) + 1);
    }
    self->line_number += count;
    return !self->is_raw;
}

static void add_count(Builder *builder, Sample sample, MetricId metric, int64_t count)
{
    sample.metric = metric;
    sample.weight = count;
    sample.repeats = count - 1;
    if (count)
        builder_sample(builder, &sample);
}

static void add_sums(Reader *self)
{
    Builder *builder = self->builder;
    add_counter(self, HEAP_COUNTER, self->highest_lately);
    const size_t first_metric = builder->trace->metrics.count;
    builder->trace->facts.default_metric = heap_peak_metric(builder);
    Sample where = { .ts = self->now,
                     .thread = builder_new_thread(builder, self->process, NO_NUMBER),
                     .cpu = NO_CPU };
    builder->trace->threads.at[where.thread].name =
        builder->trace->processes.at[self->process].name;
    MetricId allocations = NO_ID, temporary = NO_ID;
    for (size_t i = 0; i < self->kinds.count; i++) {
        Kind *kind = &self->kinds.at[i];
        catch_up(self, kind);
        where.stack = kind->stack;
        heap_add_sums(builder, where,
                      (HeapSums){ saturating_multiply(kind->made, kind->size), kind->made,
                                  saturating_multiply(kind->live, kind->size),
                                  saturating_multiply(kind->at_peak, kind->size) });
        if (i == 0) {
            allocations = builder_metric(builder, TEXT("allocs"), UNIT_COUNT);
            temporary = builder_metric(builder, TEXT("temporary"), UNIT_COUNT);
        }
        add_count(builder, where, allocations, kind->made);
        add_count(builder, where, temporary, kind->temporary);
    }
    for (size_t i = first_metric; i < builder->trace->metrics.count; i++)
        builder->trace->metrics.at[i].flags |= METRIC_TRACED;
}

static bool read_heaptrack(Input *input, Error *error)
{
    Reader reader = { .builder = input->builder,
                      .process = builder_new_process(input->builder, input->host, NO_NUMBER) };
    heaptrack_lines_read(input, read_lines, &reader);
    builder_warn(input->builder, WARNING_ERROR, !reader.has_ended,
                 "the recording is cut off: what was in use then counts as leaked");
    add_sums(&reader);
    IdColumn *lists[] = { &reader.strings, &reader.frames, &reader.stacks, &reader.callers };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        column_free(lists[i]);
    column_free(&reader.addresses);
    column_free(&reader.kinds);
    return !reader.is_raw ||
           fail(error, "this is heaptrack's raw output, which has no symbols yet; "
                       "pipe it through `heaptrack_interpret`");
}

const Format heaptrack_format = { .name = "heaptrack", .detect = detect, .read = read_heaptrack };
