#include "formats/gprofng/traces.h"

#include "base/alloc.h"
#include "base/sort.h"

enum { HEAP_MALLOC, HEAP_FREE, HEAP_REALLOC };
enum { CALL_READ, CALL_WRITE, CALL_OPEN, CALL_CLOSE, CALL_OTHER, CALL_FAILED };

static MetricId traced_metric(Builder *builder, Text name, Unit unit, uint32_t flags)
{
    const MetricId metric = builder_metric(builder, name, unit);
    builder->trace->metrics.at[metric].flags |= METRIC_TRACED | flags;
    return metric;
}

static Sample at_return(const TracedCall *call)
{
    return (Sample){
        .ts = call->ended, .thread = call->thread, .stack = call->stack, .cpu = call->cpu
    };
}

static void weigh(Builder *builder, Sample sample, MetricId metric, uint64_t weight)
{
    sample.metric = metric;
    sample.weight = (int64_t)MIN(weight, INT64_MAX);
    builder_sample(builder, &sample);
}

void heap_trace_add(HeapTrace *trace, const TracedCall *call)
{
    const Sample where = at_return(call);
    if (call->type == HEAP_FREE)
        heap_free(&trace->heap, call->ended, call->thread, call->subject, 1);
    if (call->type == HEAP_REALLOC) {
        heap_free(&trace->heap, call->ended, call->thread, call->earlier_subject, 1);
        trace->reallocs++;
        trace->any_names_block |= call->earlier_subject != 0;
    }
    if (call->type == HEAP_MALLOC || call->type == HEAP_REALLOC)
        heap_allocate(&trace->heap, &where, call->subject, call->size, 1);
}

void heap_trace_finish(HeapTrace *trace)
{
    heap_finish(&trace->heap);
    builder_warn(trace->heap.builder, WARNING_LOSS, trace->any_names_block ? 0 : trace->reallocs,
                 "no call of realloc names the block that it replaced, so leaks may be too high");
}

static StringId file_of(Map *open_files, const TracedCall *call)
{
    const uint32_t descriptor = (uint32_t)call->subject;
    StringId file = call->file;
    if (!file)
        file = map_get(open_files,
                       call->type == CALL_OPEN ? (uint32_t)call->earlier_subject : descriptor, 0);
    if (call->type == CALL_OPEN && file != NO_ID)
        map_put(open_files, descriptor, 0, file);
    else if (call->type == CALL_OPEN || call->type == CALL_CLOSE)
        map_remove(open_files, descriptor, 0);
    return file == NO_ID ? 0 : file;
}

/* In the words that formats/common/io_calls.c knows, so that one query serves all tracers. */
static void add_io_slice(Builder *builder, const TracedCall *call, StringId file,
                         ByteColumn *packed)
{
    static const char *const names[CALL_FAILED] = { "read", "write", "open", "close", "other I/O" };
    if (file)
        args_put_string(packed, builder_string(builder, TEXT("args.fname")), file);
    args_put_number(packed, builder_string(builder, TEXT("args.fd")), ARG_INT,
                    (int32_t)call->subject);
    args_put_number(packed, builder_string(builder, TEXT("args.ret")), ARG_INT,
                    call->type >= CALL_FAILED ? -1 : (int64_t)call->size);
    const SliceEvent slice = { call->began, builder_thread_track(builder, call->thread),
                               builder_string(builder, text_of(names[call->type % CALL_FAILED])),
                               builder_string(builder, TEXT("POSIX")),
                               builder_args(builder, packed) };
    builder_slice(builder, &slice, call->ended - call->began);
}

void traces_add_io(Builder *builder, TracedCalls *calls)
{
    const MetricId transferred[] = {
        [CALL_READ] = traced_metric(builder, TEXT("read-bytes"), UNIT_BYTES, 0),
        [CALL_WRITE] = traced_metric(builder, TEXT("write-bytes"), UNIT_BYTES, 0),
    };
    const MetricId waited =
        traced_metric(builder, TEXT("io-wait"), UNIT_NANOSECONDS, METRIC_DERIVED);
    SORT_BY(calls, i, calls->at[i].ended, 1);
    Map open_files = { 0 };
    ByteColumn packed = { 0 };
    for (size_t i = 0; i < calls->count; i++) {
        const TracedCall *call = &calls->at[i];
        if (call->type <= CALL_WRITE)
            weigh(builder, at_return(call), transferred[call->type], call->size);
        Sample wait = at_return(call);
        wait.ts = call->began;
        wait.state = SAMPLE_WAIT;
        weigh(builder, wait, waited, (uint64_t)(call->ended - call->began));
        add_io_slice(builder, call, file_of(&open_files, call), &packed);
    }
    column_free(&packed);
    map_free(&open_files);
}
