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

/* A leak is an allocation that no later call frees. */
void traces_add_heap(Builder *builder, TracedCalls *calls)
{
    const MetricId bytes = traced_metric(builder, TEXT("alloc-bytes"), UNIT_BYTES, 0);
    const MetricId count = traced_metric(builder, TEXT("allocs"), UNIT_COUNT, METRIC_DERIVED);
    const MetricId leaked_bytes =
        traced_metric(builder, TEXT("leak-bytes"), UNIT_BYTES, METRIC_DERIVED);
    const MetricId leaks = traced_metric(builder, TEXT("leaks"), UNIT_COUNT, METRIC_DERIVED);
    SORT_BY(calls, i, calls->at[i].ended, 1);
    Map freed_later = { 0 };
    uint64_t reallocs = 0;
    bool any_names_block = false;
    for (size_t i = calls->count; i--;) {
        const TracedCall *call = &calls->at[i];
        if (call->type == HEAP_FREE)
            map_put(&freed_later, call->subject, 0, 0);
        if (call->type != HEAP_MALLOC && call->type != HEAP_REALLOC)
            continue;
        weigh(builder, at_return(call), bytes, call->size);
        weigh(builder, at_return(call), count, 1);
        if (call->subject && map_remove(&freed_later, call->subject, 0) == NO_ID) {
            weigh(builder, at_return(call), leaked_bytes, call->size);
            weigh(builder, at_return(call), leaks, 1);
        }
        if (call->type == HEAP_REALLOC) {
            map_put(&freed_later, call->earlier_subject, 0, 0);
            reallocs++;
            any_names_block |= call->earlier_subject != 0;
        }
    }
    builder_warn(builder, WARNING_LOSS, any_names_block ? 0 : reallocs,
                 "no call of realloc names the block that it replaced, so leaks may be too high");
    map_free(&freed_later);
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
