/* The categories and arguments with which PyTorch's profiler, Kineto, tells of GPUs. Other readers
 * of GPU traces use the same. */
#include "base/alloc.h"
#include "formats/common/conventions.h"
#include "model/builder_devices.h"

typedef enum { IS_OTHER, IS_KERNEL, IS_COPY, IS_FILL, IS_CALL, IS_OPERATOR, IS_RANGE } Sort;

static const struct {
    const char *category;
    Sort sort;
} categories[] = {
    { "kernel", IS_KERNEL },     { "Kernel", IS_KERNEL },         { "gpu_memcpy", IS_COPY },
    { "Memcpy", IS_COPY },       { "gpu_memset", IS_FILL },       { "Memset", IS_FILL },
    { "cuda_runtime", IS_CALL }, { "cuda_driver", IS_CALL },      { "Runtime", IS_CALL },
    { "cpu_op", IS_OPERATOR },   { "user_annotation", IS_RANGE }, { "Operator", IS_OPERATOR },
    { "nvtx", IS_RANGE },
};

/* Without their numbers. */
#define STEP_NAMES "ProfilerStep step Step iteration Iteration train_step training_step"

static bool contains(Text text, const char *part)
{
    return text_find(text, part) != TEXT_NOT_FOUND;
}

/* Both lie among a stream's work: a named range repeated there, gaps included, and a wait. */
void conventions_of_gpu_sums(Builder *builder)
{
    const StringId range = builder_find_string(builder, TEXT("gpu_user_annotation"));
    const StringId wait = builder_find_string(builder, TEXT("cuda_sync"));
    const IdColumn *of_slices = &builder->trace->slices.category;
    for (SliceId slice = 0; (range != NO_ID || wait != NO_ID) && slice < of_slices->count; slice++)
        if (of_slices->at[slice] == range || of_slices->at[slice] == wait)
            builder_slice_role(builder, slice, SLICE_SUM);
}

/* What the name of some work says. */
enum { IS_READ = 1, COMMUNICATES = 2, TRANSFERS = 4 };

/* A slice that is work or a call. */
typedef struct {
    int64_t correlation; /* or NO_NUMBER */
    SliceId slice;
    uint32_t work; /* its position among that; NO_ID for a call */
} Party;

typedef struct {
    Builder *builder;
    Trace *trace;
    StringId device_key, correlation_key;
    ByteColumn sorts;  /* by category */
    ByteColumn traits; /* by name */
    COLUMN(FoundWork) found;
    COLUMN(Party) parties; /* in the order of the slices */
    IdColumn party_of;     /* by SliceId: one more than its position there, or 0 */
} Search;

static Sort sort_of(const Search *self, StringId category)
{
    return category < self->sorts.count ? self->sorts.at[category] : IS_OTHER;
}

/* Returns whether any of them is that of work. */
static bool find_categories(Search *self)
{
    bool has_work = false;
    for (size_t i = 0; i < COUNT_OF(categories); i++) {
        const StringId id = builder_find_string(self->builder, text_of(categories[i].category));
        if (id == NO_ID)
            continue;
        column_put(&self->sorts, id, (uint8_t)categories[i].sort);
        has_work |= categories[i].sort < IS_CALL;
    }
    return has_work;
}

/* A few names recur for all work, so each is read once. */
static unsigned traits_of(Search *self, StringId id)
{
    uint8_t *traits = column_reach(&self->traits, id);
    if (!*traits) {
        const Text name = builder_text(self->builder, id);
        *traits = IS_READ;
        if (text_starts(name, "nccl") || text_starts(name, "rccl"))
            *traits |= COMMUNICATES;
        if (contains(name, "HtoD") || contains(name, "DtoH"))
            *traits |= TRANSFERS;
    }
    return *traits;
}

static DeviceWork work_of(Search *self, SliceId slice, Sort sort)
{
    const unsigned traits = traits_of(self, self->trace->slices.name.at[slice]);
    return (DeviceWork){
        .slice = slice,
        .launch = NO_ID,
        .kind = sort != IS_KERNEL       ? WORK_MEMORY
                : traits & COMMUNICATES ? WORK_COMMUNICATION
                                        : WORK_COMPUTE,
        .is_transfer = sort == IS_COPY && traits & TRANSFERS,
    };
}

static void add_party(Search *self, SliceId slice, Sort sort)
{
    const Slices *slices = &self->trace->slices;
    Party party = { NO_NUMBER, slice, NO_ID };
    int64_t device = NO_NUMBER;
    ArgReader reader = args_open(self->trace, slices->args.at[slice]);
    for (Arg arg; (party.correlation == NO_NUMBER || (sort != IS_CALL && device == NO_NUMBER)) &&
                  args_next_packed(&reader, &arg);) {
        if (arg.type != ARG_INT && arg.type != ARG_UINT)
            continue;
        if (arg.key == self->device_key)
            device = arg.integer;
        else if (arg.key == self->correlation_key)
            party.correlation = arg.integer;
    }
    if (sort != IS_CALL) {
        if (device == NO_NUMBER || slices->dur.at[slice] == UNFINISHED)
            return;
        party.work = (uint32_t)self->found.count;
        column_push(&self->found, (FoundWork){ work_of(self, slice, sort), device });
    }
    column_push(&self->parties, party);
    self->party_of.at[slice] = (uint32_t)self->parties.count;
}

/* ---- Launches ---- */

static ProcessId process_of(const Search *self, const Party *party)
{
    const ProcessId id =
        trace_track_process(self->trace, self->trace->slices.track.at[party->slice]);
    return id == NO_ID ? IDLE_PROCESS : id;
}

/* By ProcessId: within what the numbers of calls are unique. That is the process, but the whole
 * file where a device stands for a process, with its number as the pid. Such a file is a host. */
static uint32_t *find_scopes(const Search *self)
{
    const Trace *trace = self->trace;
    bool *shares = ALLOC(bool, trace->hosts.count);
    for (size_t i = 0; i < self->parties.count; i++) {
        const Party *party = &self->parties.at[i];
        const Process *process = &trace->processes.at[process_of(self, party)];
        if (party->work != NO_ID &&
            (process->pid == NO_NUMBER || process->pid == self->found.at[party->work].device))
            shares[process->host] = true;
    }
    uint32_t *scopes = ALLOC(uint32_t, trace->processes.count);
    for (ProcessId id = 0; id < trace->processes.count; id++)
        scopes[id] = shares[trace->processes.at[id].host] ? ~trace->processes.at[id].host : id;
    free(shares);
    return scopes;
}

static const Party *party_of(const Search *self, SliceId slice)
{
    return self->party_of.at[slice] ? &self->parties.at[self->party_of.at[slice] - 1] : NULL;
}

/* A flow was bound by its time, so it counts only if the numbers do not speak against it. Returns
 * how much work is left without a launch. */
static size_t follow_flows(Search *self)
{
    size_t left = self->found.count;
    for (size_t i = 0; i < self->trace->flows.count; i++) {
        const Flow flow = self->trace->flows.at[i];
        const Party *call = party_of(self, flow.out), *work = party_of(self, flow.in);
        if (!call || !work || call->work != NO_ID || work->work == NO_ID ||
            (call->correlation != work->correlation && call->correlation != NO_NUMBER &&
             work->correlation != NO_NUMBER))
            continue;
        left -= self->found.at[work->work].work.launch == NO_ID;
        self->found.at[work->work].work.launch = flow.out;
    }
    return left;
}

/* Each launch that is found gets the flow that it lacked. */
static void match_numbers(Search *self)
{
    uint32_t *scopes = find_scopes(self);
    const Party *end = self->parties.at + self->parties.count;
    Map calls = { 0 };
    map_reserve(&calls, self->parties.count - self->found.count);
    for (const Party *call = self->parties.at; call < end; call++)
        if (call->work == NO_ID && call->correlation != NO_NUMBER)
            map_intern(&calls, (uint64_t)call->correlation, scopes[process_of(self, call)],
                       call->slice);
    for (const Party *party = self->parties.at; party < end; party++) {
        DeviceWork *work = party->work == NO_ID ? NULL : &self->found.at[party->work].work;
        if (!work || work->launch != NO_ID)
            continue;
        work->launch =
            map_get(&calls, (uint64_t)party->correlation, scopes[process_of(self, party)]);
        if (work->launch == NO_ID)
            continue;
        column_push(&self->trace->flows, (Flow){ work->launch, work->slice });
        self->trace->facts.implied_flows++;
    }
    map_free(&calls);
    free(scopes);
}

/* ---- The host's slices ---- */

/* Under Nsight, PyTorch tells of its operators in ranges. */
static HostRole host_role(Sort sort, Text name)
{
    if (sort == IS_CALL)
        return contains(name, "Synchronize") ? HOST_SYNC : HOST_CALL;
    /* That one only notes the arguments of the collective around it. */
    if ((sort != IS_RANGE && sort != IS_OPERATOR) || text_is(name, "record_param_comms"))
        return HOST_OTHER;
    if (text_is_among(name, STEP_NAMES))
        return HOST_STEP;
    return sort == IS_OPERATOR || text_starts(name, "aten::") || text_starts(name, "autograd::") ||
                   contains(name, "Backward")
               ? HOST_OPERATOR
               : HOST_RANGE;
}

/* A name has the category of its first slice, which may be the repeat of a range on a stream. */
static void find_host_roles(Search *self)
{
    Trace *trace = self->trace;
    const StringId repeat = builder_find_string(self->builder, TEXT("gpu_user_annotation"));
    for (LocationId id = 0; id < trace->locations.count; id++) {
        const Location *location = &trace->locations.at[id];
        const Sort sort =
            location->category == repeat ? IS_RANGE : sort_of(self, location->category);
        const HostRole role = host_role(sort, builder_text(self->builder, location->name));
        column_push(&trace->devices.host_roles, (uint8_t)role);
    }
}

static void find_work(Search *self)
{
    const Slices *slices = &self->trace->slices;
    column_resize(&self->party_of, slices->ts.count);
    for (SliceId slice = 0; slice < slices->ts.count; slice++) {
        const Sort sort = sort_of(self, slices->category.at[slice]);
        if (sort != IS_OTHER && sort <= IS_CALL && !slice_is_sum(self->trace, slice))
            add_party(self, slice, sort);
    }
    if (!self->found.count)
        return;
    if (follow_flows(self))
        match_numbers(self);
    builder_devices(self->builder, self->found.at, self->found.count);
    find_host_roles(self);
}

void conventions_of_gpus(Builder *builder)
{
    Search search = { builder, builder->trace, known_key(builder, "args.device"),
                      .correlation_key = known_key(builder, "args.correlation") };
    if (search.device_key && find_categories(&search))
        find_work(&search);
    column_free(&search.sorts);
    column_free(&search.traits);
    column_free(&search.found);
    column_free(&search.parties);
    column_free(&search.party_of);

    for (MetricId id = 0; id < builder->trace->metrics.count; id++) {
        Metric *metric = &builder->trace->metrics.at[id];
        if (metric->flags & METRIC_DERIVED &&
            text_is(builder_text(builder, metric->name), DEVICE_METRIC))
            metric->flags |= METRIC_DEVICE | METRIC_MINOR;
    }
}
