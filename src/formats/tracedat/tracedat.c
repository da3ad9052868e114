/* Reads trace-cmd's trace.dat: the kernel's ring buffers, with the formats of their events. */
#include "base/workers.h"
#include "formats/common/recorders.h"
#include "formats/format.h"
#include "formats/tracedat/events.h"
#include "formats/tracedat/functions.h"
#include "formats/tracedat/pieces.h"

typedef struct {
    uint64_t events, lost, damaged;
} PageTally;

typedef struct {
    CpuPages pages;
    Buffer bytes;
    RawDecoder decoder;
    PageTally tally;
} Piece;

typedef struct {
    const Input *input;
    DatFile file;
    PieceCutter cutter;
    KernelFunctions functions;
    Player player;
    EventQueue queue;
    KernelRows rows;
    uint64_t events;
    StringCache *strings[MAX_JOBS];
} Reader;

static int64_t time_of(const DatFile *file, uint64_t time)
{
    if (file->tick_multiplier) {
        const uint64_t high = (time >> 32) * file->tick_multiplier;
        const uint64_t low = (time & UINT32_MAX) * file->tick_multiplier;
        time = file->tick_shift <= 32
                   ? (high << (32 - file->tick_shift)) + (low >> file->tick_shift)
                   : (high + (low >> 32)) >> (file->tick_shift - 32);
    }
    return time_clamp((int64_t)(time + (uint64_t)file->time_offset));
}

/* Decodes the piece's events; or, given `rows`, keeps them there. */
static PageTally walk(const DatFile *file, Piece *piece, KernelRows *rows)
{
    PageTally tally = { 0 };
    RawEvent event = { .cpu = piece->pages.cpu };
    for (Text rest = buffer_text(&piece->bytes); rest.size;
         rest = text_from(rest, piece->pages.page_size)) {
        RingPage page = ring_page_open(&file->page, text_head(rest, piece->pages.page_size));
        while (ring_page_next(&page, &event.bytes)) {
            event.layout = event_layout_of(&file->layouts, event.bytes);
            event.ts = time_of(file, page.time);
            tally.events++;
            if (event.layout && rows)
                raw_event_keep(&event, rows);
            else if (event.layout)
                raw_event_decode(&piece->decoder, &event);
            else if (!rows)
                piece->decoder.tally.unknown++;
        }
        tally.lost += page.lost;
        tally.damaged += page.is_cut || page.entries.failed;
    }
    return tally;
}

static bool fill(void *context, void *slot)
{
    Reader *reader = context;
    return !progress_cancelled(reader->input->progress) &&
           piece_cutter_next(&reader->cutter, &((Piece *)slot)->pages);
}

static void decode(void *context, void *slot, unsigned worker)
{
    Reader *reader = context;
    Piece *piece = slot;
    if (!reader->strings[worker])
        reader->strings[worker] = string_cache_new(reader->input->builder->strings);
    RawDecoder *decoder = &piece->decoder;
    decoder->file = &reader->file;
    decoder->strings = reader->strings[worker];
    decoder->tally = (KernelTally){ 0 };
    decoder->unnamed.count = 0;
    decoder->named_tid = 0;
    const bool is_whole = dat_file_load(&reader->file, piece->pages.span, &piece->bytes);
    piece->tally = walk(&reader->file, piece, NULL);
    piece->tally.damaged += !is_whole;
}

static bool commit(void *context, void *slot)
{
    Reader *reader = context;
    Piece *piece = slot;
    RawDecoder *decoder = &piece->decoder;
    for (size_t i = 0; i < decoder->unnamed.count; i++)
        decoder->events.at[decoder->unnamed.at[i].event].name =
            kernel_functions_name(&reader->functions, decoder->unnamed.at[i].address);
    event_flush(&decoder->events, &reader->queue);
    if (reader->input->keeps_kernel_events)
        walk(&reader->file, piece, &reader->rows);
    player_count(&reader->player, &decoder->tally);
    reader->events += piece->tally.events;
    builder_warn(reader->input->builder, WARNING_LOSS, piece->tally.lost,
                 "kernel events were lost: record with a larger buffer (-b)");
    builder_warn(reader->input->builder, WARNING_ERROR, piece->tally.damaged,
                 "pages of events are damaged or cut off, and were read up to there");
    progress_advance(reader->input->progress, piece->pages.span.size);
    return true;
}

static void release(void *slot)
{
    Piece *piece = slot;
    buffer_free(&piece->bytes);
    column_free(&piece->decoder.events);
    column_free(&piece->decoder.unnamed);
}

static void report(const Reader *reader)
{
    Builder *builder = reader->input->builder;
    builder_warn(builder, WARNING_ERROR, reader->file.is_cut || reader->cutter.is_cut,
                 "the file is cut off or damaged: the events of some CPUs may be missing");
    builder_warn(builder, WARNING_LOSS, reader->cutter.is_unlisted,
                 "the list of CPUs is missing: they are numbered in the file's order");
    builder_warn(builder, WARNING_NOTE, reader->file.counts_ticks && !reader->file.tick_multiplier,
                 "times are ticks of a clock such as x86-tsc, and are shown as nanoseconds: for "
                 "true ones, record with -C local");
}

static bool read_events(Reader *reader, Error *error)
{
    const Input *input = reader->input;
    raw_events_prepare(&reader->file.layouts);
    player_init(&reader->player, input->builder, input->host, input->progress);
    pipeline_run(&(Pipeline){ reader, sizeof(Piece), fill, decode, commit, release }, input->jobs);
    for (size_t i = 0; i < COUNT_OF(reader->strings); i++)
        if (reader->strings[i])
            string_cache_free(reader->strings[i]);
    kernel_functions_free(&reader->functions);
    buffer_free(&reader->cutter.scratch);
    report(reader);
    player_run(&reader->player, &reader->queue, input->jobs);
    kernel_rows_finish(&reader->rows, INT64_MIN);
    input->builder->trace->facts.omits_kernel_events |= !input->keeps_kernel_events;
    recorder_state_remedies(input->builder, RECORDER_FTRACE);
    return reader->events ||
           fail(error,
                reader->file.is_cut || reader->cutter.is_cut
                    ? "this trace.dat is cut off or damaged before its events begin"
                    : "this trace.dat holds no events: name some with `trace-cmd record -e`");
}

static bool read_tracedat(Input *input, Error *error)
{
    if (!stream_make_seekable(input->stream, error))
        return false;
    Reader reader = { .input = input,
                      .file = { .stream = input->stream, .builder = input->builder },
                      .rows.builder = input->builder };
    reader.cutter.file = reader.functions.file = &reader.file;
    const bool is_read = dat_file_read(&reader.file, error) && read_events(&reader, error);
    dat_file_free(&reader.file);
    return is_read;
}

static Match detect(Text head)
{
    return text_starts(head, TRACING_MAGIC) ? MATCH_SURE : MATCH_NO;
}

const Format tracedat_format = { .name = "tracedat", .detect = detect, .read = read_tracedat };
