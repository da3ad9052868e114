/* What keeps a GPU from computing; and if nothing does, what it computes. */
#include "analysis/gpu/gpu.h"
#include "analysis/findings/survey.h"
#include "analysis/quantile.h"
#include "base/alloc.h"
#include "symbols/names.h"

enum { LEAST_TIME = 1000 * 1000, LEAST_WORK = 3, MANY_KERNELS = 200, MINOR_PART = 10 };

/* Shares of a device's span. */
static const double STARVED = 0.2, NOTABLE = 0.1, BUSY = 0.5;

static const double NEARLY_ALL = 0.95, ALIKE = 0.8;

static const char *device_name(Survey *survey, const GpuUse *use)
{
    Buffer name = { 0 };
    gpu_name(&name, survey->trace, use->device);
    const char *kept = survey_name(survey, buffer_text(&name));
    buffer_free(&name);
    return kept;
}

static const char *sum_name(Survey *survey, const GpuSum *sum)
{
    return survey_name(survey, trace_text(survey->trace, sum->name));
}

static bool matters(const GpuUse *use, int64_t cost, double share)
{
    return cost >= LEAST_TIME && units_share(cost, use->time[GPU_SPAN]) >= share;
}

static Finding finding_of(const char *kind, const GpuUse *use, int64_t cost, Place place)
{
    return (Finding){ .kind = kind,
                      .cost = cost,
                      .unit = UNIT_NANOSECONDS,
                      .share = MIN(units_share(cost, use->time[GPU_SPAN]), 1),
                      .evidence = EVIDENCE_TIME,
                      .lead.place = place };
}

static uint32_t work_count(const GpuUse *use)
{
    return use->device->work.end - use->device->work.first;
}

/* The device with the most of a measure, or with a sign of -1 the least above nothing. One that a
 * program merely touches does not count. */
static const GpuUse *extreme(const Gpu *gpu, GpuMeasure measure, int sign)
{
    const GpuUse *end = gpu->devices.at + gpu->devices.count, *found = gpu->devices.at;
    for (const GpuUse *use = found; use < end; use++)
        found = work_count(use) > work_count(found) ? use : found;
    const uint32_t least_work = work_count(found) / MINOR_PART;
    for (const GpuUse *use = gpu->devices.at; use < end; use++)
        if (work_count(use) >= least_work && use->time[measure] &&
            (!found->time[measure] || sign * use->time[measure] > sign * found->time[measure]))
            found = use;
    return found;
}

/* What the other devices have of a measure, so that one is not taken to be alone with it. */
static const char *peers_in_words(Survey *survey, const Gpu *gpu, const GpuUse *use,
                                  GpuMeasure measure)
{
    IntColumn times = { 0 };
    for (const GpuUse *peer = gpu->devices.at; peer < gpu->devices.at + gpu->devices.count; peer++)
        if (peer != use && work_count(peer) >= work_count(use) / MINOR_PART)
            column_push(&times, peer->time[measure]);
    const char *words =
        !times.count
            ? ""
            : survey_printf(survey, " (%s: %s)", times.count > 1 ? "its median peer" : "its peer",
                            units_duration(quantile(times.at, times.count, 50)).text);
    column_free(&times);
    return words;
}

static void find_starved(Survey *survey, const Gpu *gpu, const GpuUse *use, const GpuIdle *idle)
{
    const int64_t cost = idle->by_cause[IDLE_LATE] + idle->by_cause[IDLE_SYNC];
    if (!matters(use, cost, STARVED) || work_count(use) < LEAST_WORK)
        return;
    const GpuSum *worst = gpu_sums_largest(&idle->by_code, 1 << IDLE_LATE | 1 << IDLE_SYNC);
    Finding finding = finding_of("gpu-idle", use, cost, worst->longest);
    finding.remedy = worst->group == IDLE_SYNC
                         ? "wait for the device less often, so that the host can run ahead of it"
                         : "speed up that code or take it off the launching thread, or give each "
                           "launch more work";
    const char *where = !worst->name                ? "outside any slice"
                        : worst->group == IDLE_SYNC ? "after synchronising in "
                                                    : "in ";
    const char *part = units_share(worst->time, cost) >= NEARLY_ALL
                           ? ""
                           : survey_printf(survey, "%s of that ", units_duration(worst->time).text);
    survey_add(survey, finding, "%s is idle for %s of %s%s: it waits %s for the host, %s%s%s",
               device_name(survey, use), units_duration(use->time[GPU_IDLE]).text,
               units_duration(use->time[GPU_SPAN]).text, peers_in_words(survey, gpu, use, GPU_IDLE),
               units_duration(cost).text, part, where, worst->name ? sum_name(survey, worst) : "");
}

/* The trace does not say what such work waits for, so it follows the findings that know a cause. */
static void find_queued(Survey *survey, const GpuUse *use, const GpuIdle *idle)
{
    const int64_t cost = idle->by_cause[IDLE_QUEUED];
    if (!matters(use, cost - idle->before_tiny, STARVED) || work_count(use) < LEAST_WORK)
        return;
    Finding finding = finding_of("gpu-queued", use, cost,
                                 gpu_sums_largest(&idle->by_code, 1 << IDLE_QUEUED)->longest);
    finding.is_aside = true;
    finding.remedy = "look for waits on another stream or device, for another process on this one, "
                     "and for work that the profiler dropped";
    survey_add(survey, finding, "%s is idle for %s of %s although its next work has been launched",
               device_name(survey, use), units_duration(cost).text,
               units_duration(use->time[GPU_SPAN]).text);
}

static void find_tiny(Survey *survey, const GpuUse *use, const GpuIdle *idle)
{
    const Trace *trace = survey->trace;
    if (!matters(use, idle->before_tiny, NOTABLE))
        return;
    GpuSums tiny = { 0 };
    int64_t count = 0, all = 0;
    for (uint32_t i = use->device->work.first; i < use->device->work.end; i++) {
        const DeviceWork *work = &trace->devices.work.at[i];
        if (work->kind != WORK_COMPUTE || gpu_selected_time(trace, use, work) < 0)
            continue;
        all++;
        if (!gpu_is_tiny(trace, work))
            continue;
        count++;
        gpu_sums_add(&tiny, trace,
                     work->launch == NO_ID ? work->slice
                                           : gpu_operator_of(trace, work->launch, false),
                     0, 1, place_of(PLACE_SLICE, work->slice));
    }
    if (count >= MANY_KERNELS) {
        const GpuSum *most = gpu_sums_largest(&tiny, 1);
        Finding finding = finding_of("tiny-kernels", use, idle->before_tiny, most->longest);
        finding.remedy = "fuse them into fewer kernels, or launch them together as a graph";
        survey_add(survey, finding,
                   "%s of %s kernels take under %d us, and %s waits %s for their launches; %s are "
                   "of %s",
                   units_count(count).text, units_count(all).text, GPU_TINY / 1000,
                   device_name(survey, use), units_duration(idle->before_tiny).text,
                   units_count(most->count).text, sum_name(survey, most));
    }
    gpu_sums_free(&tiny);
}

/* How long no kernel ran beside a piece of work; for communication, none that computes. */
static int64_t exposed_time(const Trace *trace, const GpuUse *use, const DeviceWork *work)
{
    const RowRange hiding =
        use->device->spans[work->kind == WORK_MEMORY ? COVER_KERNELS : WORK_COMPUTE];
    const int64_t start = trace->slices.ts.at[work->slice],
                  end = trace_slice_end(trace, work->slice);
    return MIN(gpu_selected_time(trace, use, work),
               end - start - devices_covered(&trace->devices, hiding, start, end));
}

/* What a rank has above the least is its wait for the others. So the worst is named only if all
 * are alike. */
static void find_communication(Survey *survey, const Gpu *gpu)
{
    const Trace *trace = survey->trace;
    const GpuUse *least = extreme(gpu, GPU_EXPOSED, -1), *worst = extreme(gpu, GPU_EXPOSED, 1);
    if (!matters(least, least->time[GPU_EXPOSED], NOTABLE))
        return;
    const GpuUse *use =
        units_share(least->time[GPU_EXPOSED], worst->time[GPU_EXPOSED]) >= ALIKE ? worst : least;
    GpuSums sums = { 0 };
    for (uint32_t i = use->device->work.first; i < use->device->work.end; i++) {
        const DeviceWork *work = &trace->devices.work.at[i];
        if (work->kind == WORK_COMMUNICATION && exposed_time(trace, use, work) > 0)
            gpu_sums_add(&sums, trace, work->slice, 0, exposed_time(trace, use, work),
                         place_of(PLACE_SLICE, work->slice));
    }
    const GpuSum *most = gpu_sums_largest(&sums, 1);
    if (most) {
        Finding finding = finding_of("communication", use, use->time[GPU_EXPOSED], most->longest);
        finding.remedy = "overlap it with computation, or send less; it includes any wait for "
                         "ranks that come later";
        survey_add(
            survey, finding, "No computation hides %s of %s of communication on %s%s, most in %s",
            units_duration(finding.cost).text, units_duration(use->time[GPU_COMMUNICATION]).text,
            device_name(survey, use), peers_in_words(survey, gpu, use, GPU_EXPOSED),
            survey_name(survey, name_without_signature(trace_text(trace, most->name))));
    }
    gpu_sums_free(&sums);
}

/* By operator: the copies that the host waited for, as far as no kernel ran meanwhile. */
static GpuSums sum_blocking_copies(const Gpu *gpu, const GpuUse *use)
{
    const Trace *trace = gpu->trace;
    GpuSums sums = { 0 };
    for (uint32_t i = use->device->work.first; i < use->device->work.end; i++) {
        const DeviceWork *work = &trace->devices.work.at[i];
        if (gpu->host.blocking.at[i] && exposed_time(trace, use, work) >= 0)
            gpu_sums_add(&sums, trace, gpu_operator_of(trace, work->launch, true), 0,
                         exposed_time(trace, use, work), place_of(PLACE_SLICE, work->launch));
    }
    return sums;
}

/* Returns whether they matter. */
static bool find_blocking_copies(Survey *survey, const Gpu *gpu, const GpuUse *use,
                                 const GpuIdle *idle)
{
    GpuSums copies = sum_blocking_copies(gpu, use);
    const int64_t cost = copies.total + idle->by_cause[IDLE_COPY];
    const GpuSum *most = gpu_sums_largest(&copies, 1);
    const bool found = most && matters(use, cost, NOTABLE);
    if (found) {
        int64_t count = 0;
        for (size_t i = 0; i < copies.rows.count; i++)
            count += copies.rows.at[i].count;
        const GpuSum *waited = gpu_sums_largest(&idle->by_code, 1 << IDLE_COPY);
        most = waited && waited->time > most->time ? waited : most;
        Finding finding = finding_of("blocking-copies", use, cost, most->longest);
        finding.remedy = "copy less often, or from pinned memory and without waiting";
        survey_add(survey, finding, "%s blocking %s %s from computing for %s of %s, most in %s",
                   units_count(count).text, count == 1 ? "copy keeps" : "copies keep",
                   device_name(survey, use), units_duration(cost).text,
                   units_duration(use->time[GPU_SPAN]).text, sum_name(survey, most));
    }
    gpu_sums_free(&copies);
    return found;
}

/* Copies that the host does not wait for keep a device busy all the same. */
static void find_transfers(Survey *survey, const GpuUse *use)
{
    const Trace *trace = survey->trace;
    if (!matters(use, use->time[GPU_MEMORY], BUSY))
        return;
    GpuSums sums = { 0 };
    for (uint32_t i = use->device->work.first; i < use->device->work.end; i++) {
        const DeviceWork *work = &trace->devices.work.at[i];
        if (work->is_transfer && exposed_time(trace, use, work) > 0)
            gpu_sums_add(&sums, trace, work->slice, 0, exposed_time(trace, use, work),
                         place_of(PLACE_SLICE, work->slice));
    }
    const int64_t cost = MIN(sums.total, use->time[GPU_MEMORY]);
    if (matters(use, cost, BUSY) && use->time[GPU_COMPUTE]) {
        const GpuSum *most = gpu_sums_largest(&sums, 1);
        Finding finding = finding_of("transfers", use, cost, most->longest);
        finding.remedy = "keep that data on the device, or send less of it";
        survey_add(
            survey, finding,
            "%s only copies to or from the host for %s of %s, most in %s, and computes for %s",
            device_name(survey, use), units_duration(cost).text,
            units_duration(use->time[GPU_SPAN]).text, sum_name(survey, most),
            units_duration(use->time[GPU_COMPUTE]).text);
    }
    gpu_sums_free(&sums);
}

/* The hot line of a program whose device sets the pace, or of one who asks for its time. */
static void find_hot(Survey *survey, const Gpu *gpu)
{
    const GpuUse *use = extreme(gpu, GPU_COMPUTE, 1);
    const MetricId metric = gpu_metric(survey->trace);
    const int64_t span = use->time[GPU_SPAN];
    const int64_t busy = span - use->time[GPU_IDLE] - use->time[GPU_EXPOSED];
    const Interval selected = survey->tree->scope.bounds;
    if (survey->tree->measures[0].metric != metric &&
        (!matters(use, busy, BUSY) || units_share(busy, selected.end - selected.start) < NOTABLE))
        return;
    GpuSums sums = { 0 };
    gpu_sum_operators(gpu, use, &sums);
    const GpuSum *most = gpu_sums_largest(&sums, 1 << WORK_COMPUTE | 1 << WORK_MEMORY);
    if (most && most->name && most->time) {
        Finding finding = finding_of("hot", use, most->time, (Place){ 0 });
        finding.share = units_share(most->time, sums.total);
        finding.evidence = EVIDENCE_CALLS;
        finding.is_aside = survey->findings.list.count; /* it is no fault, as those are */
        finding.lead = lead_to_code(
            call_tree_find_function(survey->tree, trace_text(survey->trace, most->name), TEXT("")),
            0);
        survey_lead_metric(survey, &finding.lead, metric);
        survey_add(survey, finding,
                   "%s launches %s of the work (%s%s) of %s, which is busy for %s of %s",
                   sum_name(survey, most), units_percent(finding.share).text,
                   units_duration(most->time).text, most->group == WORK_MEMORY ? " of copies" : "",
                   device_name(survey, use), units_duration(span - use->time[GPU_IDLE]).text,
                   units_duration(span).text);
    }
    gpu_sums_free(&sums);
}

static void judge(Survey *survey, const Gpu *gpu)
{
    /* The others may only be waiting for this one. */
    const GpuUse *use = extreme(gpu, GPU_IDLE, 1);
    GpuIdle idle = { 0 };
    gpu_sum_idle(gpu, use, &idle);
    find_starved(survey, gpu, use, &idle);
    find_tiny(survey, use, &idle);
    if (!find_blocking_copies(survey, gpu, use, &idle))
        find_transfers(survey, extreme(gpu, GPU_MEMORY, 1));
    find_communication(survey, gpu);
    find_queued(survey, use, &idle);
    gpu_sums_free(&idle.by_code);
    find_hot(survey, gpu);
}

void gpu_rule(Survey *survey)
{
    if (!survey->trace->devices.list.count)
        return;
    Gpu gpu = gpu_new(&survey->tree->scope, survey->progress);
    if (gpu.devices.count)
        judge(survey, &gpu);
    gpu_free(&gpu);
}
