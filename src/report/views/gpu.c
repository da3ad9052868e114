/* `report gpu`: the time of devices by rank and step, their work, and why they were idle. */
#include "report/views/gpu.h"

#include "analysis/gpu/gpu.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "model/units.h"
#include "report/table/template_labels.h"

enum { MOST_OUTLIERS = 10, MOST_OF_STEP = 3, READABLE_SUMS = 10 };

#define TIME_COLUMN(key, title, flags)                      \
    {                                                       \
        key, title, CELL_AMOUNT, UNIT_NANOSECONDS, flags, 0 \
    }

/* ---- Devices and steps ---- */

/* The measures come in the order of GpuMeasure. */
static const TableColumn use_columns[] = {
    { "name", "Device", CELL_TEXT, UNIT_COUNT, 0, 0 },
    TIME_COLUMN("span", "Span", 0),
    TIME_COLUMN("idle", "Idle", 0),
    TIME_COLUMN("compute", "Compute", 0),
    TIME_COLUMN("communication", "Comm.", 0),
    TIME_COLUMN("memory", "Copies", COLUMN_OPTIONAL),
    TIME_COLUMN("exposed_communication", "Exposed", 0),
    { "busy", "Busy", CELL_SHARE, UNIT_COUNT, COLUMN_OPTIONAL, 0 },
    { "device", "Number", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "rank", "Rank", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "pid", "PID", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "ts", "At", CELL_TIME, UNIT_NANOSECONDS, COLUMN_DATA_ONLY, 0 },
};

static const TableColumn step_columns[] = {
    { "step", "Step", CELL_TEXT, UNIT_COUNT, 0, 0 },
    { "selected", "", CELL_TEXT, UNIT_COUNT, COLUMN_OPTIONAL, 0 },
};

typedef struct {
    const Trace *trace;
    GpuUses uses; /* their `selected` is gone */
} UseRows;

static Lead use_lead(const void *data, size_t row)
{
    const UseRows *self = data;
    const GpuUse *use = &self->uses.at[row];
    Lead lead = { .place = place_of(PLACE_SLICE, use->step) };
    lead.longest = lead.place;
    if (use->step != NO_ID) {
        selection_add_region(&lead.narrowing, self->trace, use->bounds.start, use->bounds.end, NULL,
                             0);
    } else if (use->device) {
        const ProcessId both[] = { self->trace->tracks.at[use->device->track].process,
                                   use->device->process };
        lead.longest = lead.place = (Place){ PLACE_TRACK, use->device->track, use->bounds };
        if (both[0] != NO_ID)
            selection_add_processes(&lead.narrowing, self->trace, both, both[0] == both[1] ? 1 : 2);
    }
    return lead;
}

static void release_uses(void *data)
{
    column_free(&((UseRows *)data)->uses);
    free(data);
}

static void add_use(Table *table, const Trace *trace, const GpuUse *use)
{
    const Device *device = use->device;
    const Process *process =
        device && device->process != NO_ID ? &trace->processes.at[device->process] : NULL;
    Buffer name = { 0 };
    if (device)
        gpu_name(&name, trace, device);
    Cell cells[2 + COUNT_OF(use_columns)], *cell = cells;
    if (use->step != NO_ID) {
        *cell++ = TEXT_CELL(trace_text(trace, trace->slices.name.at[use->step]));
        *cell++ = use->is_cut ? TEXT_CELL(TEXT("part")) : MISSING_CELL;
    }
    *cell++ = TEXT_CELL(device ? table_keep(table, buffer_text(&name)) : TEXT("median"));
    for (GpuMeasure measure = 0; measure < GPU_MEASURES; measure++)
        *cell++ = INTEGER_CELL(use->time[measure]);
    *cell++ =
        REAL_CELL(units_share(use->time[GPU_SPAN] - use->time[GPU_IDLE], use->time[GPU_SPAN]));
    *cell++ = device ? INTEGER_CELL(device->number) : MISSING_CELL;
    *cell++ = process && process->rank >= 0 ? INTEGER_CELL(process->rank) : MISSING_CELL;
    *cell++ = cell_of_number(process ? process->pid : NO_NUMBER);
    *cell = device ? INTEGER_CELL(use->bounds.start) : MISSING_CELL;
    table_add_row(table, cells);
    buffer_free(&name);
}

/* Takes over the uses. */
static Table *add_uses(Report *report, const Trace *trace, Table *table, GpuUses uses,
                       bool of_steps)
{
    static const TableSource source = { .release = release_uses, .lead = use_lead };
    UseRows *rows = ALLOC(UseRows, 1);
    *rows = (UseRows){ trace, uses };
    table_set_source(table, &source, rows, 0);
    if (of_steps)
        table_add_columns(table, step_columns, COUNT_OF(step_columns));
    table_add_columns(table, use_columns, COUNT_OF(use_columns));
    table_set_origin(table, trace->facts.start);
    for (size_t i = 0; i < uses.count; i++)
        add_use(table, trace, &uses.at[i]);
    report_add_table(report, table);
    return table;
}

static void add_devices(Report *report, const Gpu *gpu, bool are_many)
{
    GpuUses all = { 0 }, outliers = { 0 };
    for (size_t i = 0; i < gpu->devices.count; i++)
        column_push(&all, gpu->devices.at[i]);
    const size_t far = all.count ? gpu_outliers(all.at, all.count, MOST_OUTLIERS, &outliers) : 0;
    add_uses(report, gpu->trace, table_new(NULL, NULL), all, false)->data_only = are_many;
    Table *table = table_new("outliers", NULL);
    table->title = table_printf(table, "The median of %s devices, and those far from it (%s)",
                                units_count((int64_t)all.count).text,
                                far ? units_count((int64_t)far).text : "none")
                       .at;
    add_uses(report, gpu->trace, table, outliers, false)->data_only = !are_many;
}

static void add_steps(Report *report, const Gpu *gpu, bool are_many)
{
    GpuUses all = gpu_steps(gpu), outliers = { 0 };
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && all.at[end].round == all.at[first].round)
            end++;
        gpu_outliers(all.at + first, end - first, MOST_OF_STEP, &outliers);
    }
    add_uses(report, gpu->trace, table_new("steps", "By step"), all, true)->data_only = are_many;
    add_uses(report, gpu->trace, table_new("step_outliers", "By step"), outliers, true)->data_only =
        !are_many;
}

/* ---- Sums ---- */

static const char *const kinds[] = {
    [WORK_COMPUTE] = "compute", [WORK_COMMUNICATION] = "communication", [WORK_MEMORY] = "memory"
};

static const char *const causes[] = {
    [IDLE_LATE] = "late launch", [IDLE_SYNC] = "synchronisation", [IDLE_COPY] = "blocking copy",
    [IDLE_QUEUED] = "queued",    [IDLE_UNKNOWN] = "unknown",
};

/* One of the tables of sums. */
typedef struct {
    const char *key, *title;
    const char *count, *name; /* the titles of those columns */
    TableColumn group;
    const char *const *groups;
    StepKind step; /* that keeps a row's work in the device's metric; STEP_KIND_COUNT for none */
} SumKind;

static const SumKind KERNELS = { "kernels",
                                 "By kernel",
                                 "Count",
                                 "Kernel",
                                 { "kind", "Kind", CELL_TEXT, .flags = COLUMN_DATA_ONLY },
                                 kinds,
                                 STEP_LEAF };
static const SumKind OPERATORS = { "operators",
                                   "By launching operator",
                                   "Count",
                                   "Operator",
                                   { "kind", "Kind", .type = CELL_TEXT },
                                   kinds,
                                   STEP_WITH };
static const SumKind IDLE_CODE = { "idle",         "Idle time by the host's code",          "Gaps",
                                   "Host in",      { "cause", "Cause", .type = CELL_TEXT }, causes,
                                   STEP_KIND_COUNT };

typedef struct {
    const Trace *trace;
    const SumKind *kind;
    GpuSums sums;
} SumRows;

static Lead sum_lead(const void *data, size_t row)
{
    const SumRows *self = data;
    const Trace *trace = self->trace;
    const GpuSum *sum = &self->sums.rows.at[row];
    Lead lead = { .longest = sum->longest };
    if (self->kind->step == STEP_KIND_COUNT || !sum->name) {
        lead.place = sum->longest;
    } else {
        selection_set_metric(&lead.narrowing,
                             trace_string(trace, trace->metrics.at[gpu_metric(trace)].name));
        selection_add_name(&lead.narrowing, self->kind->step, trace_text(trace, sum->name));
    }
    return lead;
}

static void release_sums(void *data)
{
    gpu_sums_free(&((SumRows *)data)->sums);
    free(data);
}

static Cell name_cell(const Trace *trace, const SumKind *kind, const GpuSum *sum)
{
    if (sum->name)
        return TEXT_CELL(trace_text(trace, sum->name));
    return kind == &OPERATORS        ? TEXT_CELL(TEXT("(launch not recorded)"))
           : sum->group == IDLE_LATE ? TEXT_CELL(TEXT("(outside any slice)"))
                                     : MISSING_CELL;
}

/* Takes over the sums. */
static void add_sums(Report *report, const Trace *trace, const SumKind *kind, GpuSums sums)
{
    static const TableSource source = { .release = release_sums, .lead = sum_lead };
    const bool is_labelled = kind == &KERNELS;
    const TableColumn columns[] = {
        TIME_COLUMN("total", "Total", 0),
        { "share", "%", CELL_SHARE, UNIT_COUNT, 0, 0 },
        { "count", kind->count, CELL_AMOUNT, UNIT_COUNT, 0, 0 },
        TIME_COLUMN("mean", "Mean", COLUMN_WITH_ZERO | COLUMN_OPTIONAL),
        kind->group,
        { "name", kind->name, CELL_NAME, UNIT_COUNT, is_labelled ? COLUMN_DATA_ONLY : 0, 0 },
        { "label", kind->name, CELL_TEXT, UNIT_COUNT, COLUMN_SHOWN_ONLY, 0 },
    };
    SumRows *rows = ALLOC(SumRows, 1);
    *rows = (SumRows){ trace, kind, sums };
    Table *table = table_new(kind->key, kind->title);
    table_set_source(table, &source, rows, 0);
    table_add_columns(table, columns, COUNT_OF(columns) - !is_labelled);
    table->readable_rows = READABLE_SUMS;
    Text *labels = ALLOC(Text, sums.rows.count);
    for (size_t i = 0; i < sums.rows.count; i++)
        labels[i] = trace_text(trace, sums.rows.at[i].name);
    if (is_labelled)
        template_labels_make(labels, sums.rows.count, &table->strings);
    for (size_t i = 0; i < sums.rows.count; i++) {
        const GpuSum *sum = &sums.rows.at[i];
        table_add_row(
            table, (Cell[]){ INTEGER_CELL(sum->time), REAL_CELL(units_share(sum->time, sums.total)),
                             INTEGER_CELL(sum->count), INTEGER_CELL(sum->time / MAX(sum->count, 1)),
                             TEXT_CELL(text_of(kind->groups[sum->group])),
                             name_cell(trace, kind, sum), TEXT_CELL(labels[i]) });
    }
    free(labels);
    table_sort(table, 0, false);
    report_add_table(report, table);
}

static Lead cause_lead(const void *data, size_t row)
{
    const Place *gaps = data;
    return (Lead){ .place = gaps[row], .longest = gaps[row] };
}

static void add_causes(Report *report, const GpuIdle *idle)
{
    static const TableColumn columns[] = {
        TIME_COLUMN("total", "Total", 0),
        { "share", "%", CELL_SHARE, UNIT_COUNT, 0, 0 },
        { "cause", "Cause", CELL_TEXT, UNIT_COUNT, 0, 0 },
        { "meaning", "", CELL_TEXT, UNIT_COUNT, COLUMN_SHOWN_ONLY, 0 },
    };
    static const char *const meanings[] = {
        [IDLE_LATE] = "the host was still in its own code",
        [IDLE_SYNC] = "the host had waited for the device",
        [IDLE_COPY] = "the host had waited for a copy",
        [IDLE_QUEUED] = "launched, but not yet started",
        [IDLE_UNKNOWN] = "the launch is not in the trace",
    };
    static const TableSource source = { .release = free, .lead = cause_lead };
    Place *gaps = ALLOC(Place, IDLE_CAUSES);
    Table *table = table_new("causes", "Idle time by cause");
    table_set_source(table, &source, gaps, 0);
    table_add_columns(table, columns, COUNT_OF(columns));
    for (IdleCause cause = 0; cause < IDLE_CAUSES; cause++) {
        const GpuSum *most = gpu_sums_largest(&idle->by_code, 1u << cause);
        if (!most || !idle->by_cause[cause])
            continue;
        gaps[table->row_count] = most->longest;
        table_add_row(table,
                      (Cell[]){ INTEGER_CELL(idle->by_cause[cause]),
                                REAL_CELL(units_share(idle->by_cause[cause], idle->by_code.total)),
                                TEXT_CELL(text_of(causes[cause])),
                                TEXT_CELL(text_of(meanings[cause])) });
    }
    table_sort(table, 0, false);
    report_add_table(report, table);
}

static void add_all_sums(Report *report, const Gpu *gpu)
{
    GpuSums kernels = { 0 }, operators = { 0 };
    GpuIdle idle = { 0 };
    for (size_t i = 0; i < gpu->devices.count; i++) {
        gpu_sum_kernels(gpu, &gpu->devices.at[i], &kernels);
        gpu_sum_operators(gpu, &gpu->devices.at[i], &operators);
        gpu_sum_idle(gpu, &gpu->devices.at[i], &idle);
    }
    add_causes(report, &idle);
    add_sums(report, gpu->trace, &IDLE_CODE, idle.by_code);
    add_sums(report, gpu->trace, &KERNELS, kernels);
    add_sums(report, gpu->trace, &OPERATORS, operators);
}

/* ---- The view ---- */

static void add_heading(Report *report, const Gpu *gpu)
{
    int64_t sums[GPU_MEASURES] = { 0 };
    for (size_t i = 0; i < gpu->devices.count; i++)
        for (GpuMeasure measure = 0; measure < GPU_MEASURES; measure++)
            sums[measure] = saturating_add(sums[measure], gpu->devices.at[i].time[measure]);
    const Cell count = INTEGER_CELL((int64_t)gpu->devices.count);
    const struct {
        const char *key, *words;
        int64_t time;
    } parts[] = {
        { "compute_share", "computing", sums[GPU_COMPUTE] },
        { "idle_share", "idle", sums[GPU_IDLE] },
        { "exposed_share", "only communicating", sums[GPU_EXPOSED] },
        { "copying_share", "only copying",
          sums[GPU_SPAN] - sums[GPU_IDLE] - sums[GPU_COMPUTE] - sums[GPU_EXPOSED] },
    };
    buffer_printf(&report->heading, "%s GPU%s",
                  report_tell(report, "devices", CELL_AMOUNT, UNIT_COUNT, count),
                  count.integer == 1 ? "" : "s");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const double share = units_share(parts[i].time, sums[GPU_SPAN]);
        report_tell(report, parts[i].key, CELL_SHARE, UNIT_COUNT, REAL_CELL(share));
        if (!i || parts[i].time)
            buffer_printf(&report->heading, "%s %s %s", i ? "," : ":", units_percent(share).text,
                          parts[i].words);
    }
    buffer_add_char(&report->heading, '\n');
}

static bool has_devices(const Trace *trace, Error *error)
{
    return trace->devices.list.count ||
           fail(error, "this recording has no work on a GPU; record with PyTorch's profiler and "
                       "ProfilerActivity.CUDA, or with Nsight Systems");
}

static bool build_gpu(const ViewRequest *request, Report *report, Error *error)
{
    (void)error;
    const Trace *trace = request->profile->trace;
    Scope scope = scope_resolve(trace, request->selection);
    Gpu gpu = gpu_new(&scope, request->progress);
    const bool are_many = gpu.devices.count > GPU_FEW_DEVICES;
    if (request->style.format != OUTPUT_PANE)
        add_heading(report, &gpu);
    add_devices(report, &gpu, are_many);
    add_steps(report, &gpu, are_many);
    add_all_sums(report, &gpu);
    if (!gpu.devices.count)
        report_add_note(report, "No device worked in the selection.");
    gpu_free(&gpu);
    scope_free(&scope);
    return true;
}

const View gpu_view = {
    .name = "gpu",
    .help = "time of GPUs by rank, step and kernel; why they were idle",
    VIEW_ROWS("device", use_columns),
    .applies = has_devices,
    .build = build_gpu,
};
