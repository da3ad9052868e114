/* Reads ftrace text: the kernel's `trace` file, atrace, `trace-cmd report` and systrace HTML. */
#include "formats/systrace/systrace.h"

#include <inttypes.h>

#include "base/workers.h"
#include "formats/common/recorders.h"
#include "formats/systrace/container.h"
#include "formats/systrace/graph.h"
#include "formats/systrace/line_rows.h"

enum {
    PIECE_BYTES = 256 << 10,
    LINES_TO_JUDGE = 32,
    BOOKKEEPING_JSON_BYTES = 64 << 10, /* systrace's notes about itself are smaller than this */
    PROCESS_NAME_COLUMN = 8,
};

typedef struct {
    uint64_t number; /* not counting the lines of earlier blocks */
    uint32_t start, size;
    Section section;
} PieceLine;

typedef struct {
    KernelTally kernel;
    uint64_t events;
    uint64_t lost;
    uint64_t late_cpus;
    uint64_t ticks;
    uint64_t strange, first_strange;
} LineTally;

typedef struct {
    Buffer text;
    COLUMN(PieceLine) lines;
    bool is_block;         /* `text` has yet to be split into `lines` */
    uint64_t lines_before; /* that block */
    uint64_t block_lines;
    EventList events;
    COLUMN(GraphLine) graph_lines; /* which make sense only after those of earlier pieces */
    LineTally tally;
} Piece;

typedef struct {
    Container container;
    Player player;
    Graph graph;
    EventQueue queue;
    uint64_t events;
    uint64_t block_lines;
    bool keeps_rows;
    KernelRows rows;
    StringCache *strings[MAX_JOBS];
} Reader;

static bool fill(void *context, void *slot)
{
    Container *container = &((Reader *)context)->container;
    Piece *piece = slot;
    buffer_cut(&piece->text, 0);
    piece->lines.count = 0;
    piece->block_lines = 0;
    piece->lines_before = container->line_number;
    piece->is_block = container_take_block(container, PIECE_BYTES, &piece->text);
    if (piece->is_block)
        return true;
    Text line;
    while (piece->text.count < PIECE_BYTES && container_next(container, &line)) {
        column_push(&piece->lines, (PieceLine){ container->line_number, (uint32_t)piece->text.count,
                                                (uint32_t)line.size, container->section });
        buffer_add(&piece->text, line);
    }
    return piece->lines.count > 0;
}

static void split_block(Piece *piece)
{
    for (Text rest = buffer_text(&piece->text); rest.size;) {
        Text line = text_split(&rest, '\n');
        const uint64_t number = piece->lines_before + ++piece->block_lines;
        while (line.size && line.at[line.size - 1] == '\r')
            line.size--;
        if (text_trim(line).size)
            column_push(&piece->lines, (PieceLine){ number, (uint32_t)(line.at - piece->text.at),
                                                    (uint32_t)line.size, SECTION_EVENTS });
    }
}

static Text text_of_line(const Piece *piece, const PieceLine *line)
{
    return (Text){ piece->text.at + line->start, line->size };
}

/* The count that follows `label` in the line, and what follows that; or 0. */
static uint64_t take_count(Text *line, const char *label, char end)
{
    const size_t at = text_find(*line, label);
    int64_t count;
    if (at == TEXT_NOT_FOUND)
        return 0;
    *line = text_from(*line, at + strlen(label));
    return text_to_int(text_split(line, end), &count) && count > 0 ? (uint64_t)count : 0;
}

/* Whether the line is a remark by the kernel or by trace-cmd. Some say that events were lost. */
static bool read_remark(Text line, LineTally *tally)
{
    line = text_trim(line);
    if (text_starts(line, "CPU:")) {
        const uint64_t lost = take_count(&line, "[LOST ", ' ');
        tally->lost += lost ? lost : 1;
    } else if (text_starts(line, "##### CPU")) {
        tally->late_cpus++;
    } else if (text_starts(line, "# entries-in-buffer")) {
        const uint64_t kept = take_count(&line, "entries-written: ", '/');
        const uint64_t written = take_count(&line, "", ' ');
        tally->lost += written > kept ? written - kept : 0;
    } else {
        return text_starts(line, "#") || text_starts(line, "version =") ||
               text_starts(line, "cpus=") || text_starts(line, "CPU ");
    }
    return true;
}

/* "USER PID PPID VSZ RSS WCHAN PC S NAME COMM", or "USER PID TID CMD". */
static bool read_listing(Text row, Section section, StringCache *strings, EventList *events)
{
    int64_t pid, other;
    text_word(&row);
    if (!text_to_int(text_word(&row), &pid) || !text_to_int(text_word(&row), &other))
        return false;
    SystemEvent event = { .ts = -TIME_LIMIT, .pid = (int32_t)pid };
    if (section == SECTION_THREADS) {
        event.kind = EVENT_THREAD;
        event.place = NAME_FROM_KERNEL;
        event.tid = (int32_t)other;
        event.name = string_cache_intern(strings, text_trim(row));
        event_add(events, event);
        return true;
    }
    Text name = { 0 };
    for (int column = 3; column <= PROCESS_NAME_COLUMN; column++)
        name = text_word(&row);
    const ProcessDetail detail = { .parent = (int32_t)other, .uid = -1 };
    event.kind = EVENT_PROCESS;
    event.name = string_cache_intern(strings, name);
    event_add_detailed(events, event, &detail, sizeof detail);
    return true;
}

static bool read_line(Piece *piece, Text text, Section section, StringCache *strings)
{
    if (section != SECTION_EVENTS)
        return read_listing(text, section, strings, &piece->events);
    FtraceLine line;
    GraphLine call;
    if (text.at[0] == '#' || !ftrace_line_parse(text, &line)) {
        if (!graph_line_parse(text, &call))
            return read_remark(text, &piece->tally);
        column_push(&piece->graph_lines, call);
        piece->tally.events += call.kind != GRAPH_ORNAMENT;
        return true;
    }
    piece->tally.events++;
    piece->tally.ticks += line.has_ticks;
    if (ftrace_line_decode(&line, strings, &piece->events, &piece->tally.kernel))
        return true;
    if (graph_line_of_event(&line, &call))
        column_push(&piece->graph_lines, call);
    else
        piece->tally.kernel.unknown++;
    return true;
}

static void decode(void *context, void *slot, unsigned worker)
{
    Reader *reader = context;
    Piece *piece = slot;
    if (!reader->strings[worker])
        reader->strings[worker] = string_cache_new(reader->player.builder->strings);
    piece->tally = (LineTally){ 0 };
    piece->graph_lines.count = 0;
    if (piece->is_block)
        split_block(piece);
    for (size_t i = 0; i < piece->lines.count; i++) {
        const PieceLine *line = &piece->lines.at[i];
        const bool known =
            read_line(piece, text_of_line(piece, line), line->section, reader->strings[worker]);
        if (!known && !piece->tally.strange++)
            piece->tally.first_strange = line->number;
    }
}

static void keep_rows(Reader *reader, const Piece *piece)
{
    for (size_t i = 0; i < piece->lines.count; i++) {
        const Text text = text_of_line(piece, &piece->lines.at[i]);
        FtraceLine line;
        if (piece->lines.at[i].section == SECTION_EVENTS && *text.at != '#' &&
            ftrace_line_parse(text, &line))
            ftrace_line_keep(&line, &reader->rows);
    }
}

static bool commit(void *context, void *slot)
{
    Reader *reader = context;
    Piece *piece = slot;
    Builder *builder = reader->player.builder;
    const LineTally *tally = &piece->tally;
    for (size_t i = 0; i < piece->graph_lines.count; i++)
        graph_add(&reader->graph, &piece->graph_lines.at[i], &piece->events);
    event_flush(&piece->events, &reader->queue);
    if (reader->keeps_rows)
        keep_rows(reader, piece);
    player_count(&reader->player, &tally->kernel);
    reader->events += tally->events;
    builder_warn(builder, WARNING_LOSS, tally->lost,
                 "kernel events were lost: record with a larger buffer");
    builder_warn(builder, WARNING_LOSS, tally->late_cpus,
                 "CPUs begin later than others, because their buffers wrapped");
    builder_warn(builder, WARNING_NOTE, tally->ticks,
                 "times are ticks of a clock such as x86-tsc, and are shown as nanoseconds: for "
                 "true ones, set trace_clock to local");
    builder_warn(builder, WARNING_NOTE, tally->strange,
                 "lines that are no ftrace events skipped (first at line %" PRIu64 ")",
                 reader->block_lines + tally->first_strange);
    reader->block_lines += piece->block_lines;
    return true;
}

static void release(void *slot)
{
    Piece *piece = slot;
    buffer_free(&piece->text);
    column_free(&piece->lines);
    column_free(&piece->events);
    column_free(&piece->graph_lines);
}

static bool read_text(const Input *input, Stream *text, bool is_embedded, Error *error)
{
    Reader reader = { .keeps_rows = input->keeps_kernel_events, .rows.builder = input->builder };
    if (!container_open(&reader.container, text, error))
        return false;
    const bool is_page = reader.container.place == PLACE_PAGE;
    player_init(&reader.player, input->builder, input->host, input->progress);
    reader.graph.player = &reader.player;
    reader.player.play_private = graph_play;
    reader.player.context = &reader.graph;
    if (is_embedded)
        task_table_adopt(&reader.player.tasks);

    pipeline_run(&(Pipeline){ &reader, sizeof(Piece), fill, decode, commit, release }, input->jobs);
    for (size_t i = 0; i < COUNT_OF(reader.strings); i++)
        if (reader.strings[i])
            string_cache_free(reader.strings[i]);
    graph_finish(&reader.graph, &reader.queue);
    player_run(&reader.player, &reader.queue, input->jobs);
    graph_free(&reader.graph);
    kernel_rows_finish(&reader.rows, INT64_MIN);
    input->builder->trace->facts.omits_kernel_events |= !reader.keeps_rows;
    recorder_state_remedies(input->builder, RECORDER_FTRACE);

    builder_warn(input->builder, WARNING_NOTE, reader.container.json_bytes > BOOKKEEPING_JSON_BYTES,
                 "the page's JSON section was skipped: save it as a file of its own to open it");
    if (reader.events)
        return true;
    return is_page ? fail(error, "this HTML page holds no ftrace events; only systrace's pages do")
                   : fail(error, "this ftrace text holds no events: was tracing switched on?");
}

bool systrace_read_embedded(const Input *input, Stream *text, Error *error)
{
    return read_text(input, text, true, error);
}

static bool read_systrace(Input *input, Error *error)
{
    return read_text(input, input->stream, false, error);
}

static Match detect(Text head)
{
    if (container_is_page(head))
        return MATCH_WEAK;
    if (container_preamble_size(head))
        return MATCH_SURE;

    unsigned events = 0, others = 0;
    while (head.size && events + others < LINES_TO_JUDGE) {
        const Text text = text_trim(text_split(&head, '\n'));
        FtraceLine line;
        if (text_starts(text, "# tracer:"))
            return MATCH_SURE;
        GraphLine call;
        if (graph_line_parse(text, &call))
            events += call.kind != GRAPH_ORNAMENT && (call.dur != NO_NUMBER || call.cpu != NO_CPU);
        else if (text.size && !read_remark(text, &(LineTally){ 0 }))
            ++*(ftrace_line_parse(text, &line) ? &events : &others);
    }
    return events > others ? MATCH_SURE : events ? MATCH_WEAK : MATCH_NO;
}

const Format systrace_format = { .name = "systrace", .detect = detect, .read = read_systrace };
