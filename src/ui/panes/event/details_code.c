/* The details of the events that stand for code: slices and samples. */
#include "ui/panes/event/details.h"

#include <inttypes.h>

#include "analysis/android/jank.h"
#include "analysis/place_links.h"
#include "analysis/task_names.h"
#include "analysis/why/why.h"
#include "base/alloc.h"
#include "model/args.h"
#include "model/units.h"
#include "ui/widgets/slice_look.h"

enum { MOST_FLOWS = 50, MOST_FRAMES = 2000 };

static bool describe_source_args(Describer *self, ArgsId args)
{
    const KnownKeys *keys = &self->trace->facts.keys;
    for (size_t i = 0; i < SOURCE_SPELLINGS; i++) {
        Arg file, line;
        int64_t number;
        if (args_find(self->trace, args, keys->sources[i].file, &file) && file.type == ARG_STRING &&
            args_find(self->trace, args, keys->sources[i].line, &line) &&
            arg_to_int(&line, &number)) {
            describe(self, "source", "%.*s:%" PRId64, TEXT_ARG(file.text), number);
            return true;
        }
    }
    return false;
}

static void describe_source(Describer *self, SliceId slice)
{
    const Trace *trace = self->trace;
    Symbols *symbols = self->tree->profile->symbols;
    const LocationId location = trace->name_locations.at[trace->slices.name.at[slice]];
    const Frame frame = symbols_frame(symbols, location, 0);
    if (describe_source_args(self, trace->slices.args.at[slice]) || !frame.file)
        return;
    const SourceText *source =
        symbols_source(symbols, frame.file, trace->locations.at[location].object);
    const Text code = frame.line - 1 < source->line_count && !source->changed
                          ? source->lines[frame.line - 1]
                          : TEXT("");
    Detail *item =
        describe(self, "source", "%s:%" PRIu32 "  %.*s", symbols_file_path(symbols, frame.file).at,
                 frame.line, TEXT_ARG(text_trim(code)));
    item->has_source = true;
    item->function = frame.function;
    item->line = frame.line;
}

/* Says where the other end ran and, as its own name is often generic, the most that it did. */
static void describe_peer(Describer *self, const char *key, SliceId peer, bool is_main)
{
    const Trace *trace = self->trace;
    const Place target = { .kind = PLACE_SLICE, .id = peer };
    const Place child = place_longest_child(trace, target);
    const TrackId track = trace->slices.track.at[peer];
    const Interval time = place_time(trace, target);
    if (time.start < time.end)
        buffer_printf(&self->text, "%s in ", units_duration(time.end - time.start).text);
    if (trace->tracks.at[track].thread == NO_ID)
        task_name_track(&self->text, trace, track);
    else
        task_name_in_full(&self->text, trace, trace->tracks.at[track].thread,
                          task_process(trace, place_thread(trace, self->place)));
    const bool has_work = child.kind && !slice_is_remote_call(trace, child.id);
    if (!has_work || !slice_is_remote_call(trace, peer))
        buffer_printf(&self->text, " / %s", trace_string(trace, trace->slices.name.at[peer]));
    if (has_work)
        buffer_printf(&self->text, " / %s", trace_string(trace, trace->slices.name.at[child.id]));
    Detail *item = describe_text(self, key);
    item->target = target;
    item->is_main = is_main;
    item->whole_line = true;
}

static void describe_flows(Describer *self, SliceId slice)
{
    IdColumn peers = { 0 };
    place_flows(self->trace, slice, true, MOST_FLOWS, &peers);
    const size_t onward = peers.count;
    place_flows(self->trace, slice, false, MOST_FLOWS, &peers);
    const Interval time = place_time(self->trace, self->place);
    for (size_t i = 0; i < peers.count; i++) {
        const bool is_call = slice_is_remote_call(self->trace, slice) && time.start < time.end &&
                             self->trace->slices.ts.at[peers.at[i]] < time.end &&
                             self->trace->slices.ts.at[peers.at[i]] >= time.start;
        const char *key = i >= onward ? "comes from" : is_call ? "waited for" : "leads to";
        describe_peer(self, key, peers.at[i], i == 0);
    }
    column_free(&peers);
}

static void describe_launch(Describer *self, SliceId slice)
{
    const ThreadId app = slice_launched_thread(self->trace, slice);
    if (app == NO_ID)
        return;
    task_name_in_full(&self->text, self->trace, app, NO_ID);
    Detail *item = describe_text(self, "app");
    item->target = place_main_link(self->trace, self->place, 0);
    item->is_main = item->whole_line = item->is_path = true;
    describe_states(self, app, item->target.time);
}

static void describe_jank(Describer *self, SliceId slice)
{
    const Profile *profile = self->tree->profile;
    const AppFrame *frame = frames_janky_at(profile_frames(profile), slice);
    if (slice_is_janky(self->trace, slice))
        describe(self, "jank", "%.*s", TEXT_ARG(slice_jank(self->trace, slice)))->whole_line = true;
    if (!frame || frame->outcome != FRAME_APP_LATE)
        return;
    const JankCause cause = jank_cause_in(profile, &self->tree->scope, frame);
    jank_describe(self->trace, &cause, SIZE_MAX, &self->text);
    describe_text(self, "cause")->whole_line = true;
    if (frame->overrun > 0)
        describe(self, "overrun", "%s", units_duration(frame->overrun).text);
    if (frame->late_start > 0)
        describe(self, "late start", "%s", units_duration(frame->late_start).text);
}

static int64_t self_time(const Trace *trace, SliceId slice, Interval time)
{
    const Series children =
        series_of_lane(trace, trace->slices.track.at[slice], trace->slices.depth.at[slice] + 1u);
    return time.end - time.start -
           series_sum(&children, series_seek(&children, time.start),
                      series_seek(&children, time.end));
}

void describe_slice(Describer *self)
{
    const Trace *trace = self->trace;
    const Slices *slices = &trace->slices;
    const SliceId slice = self->place.id;
    const Interval time = place_time(trace, self->place);
    const Track *track = &trace->tracks.at[slices->track.at[slice]];
    if (slice_is_frame(trace, slice))
        buffer_add(&self->text,
                   slice_is_janky(trace, slice) ? TEXT("janky frame ") : TEXT("frame "));
    buffer_add(&self->text, trace_text(trace, slices->name.at[slice]));
    describe_title(self);

    describe_jank(self, slice);
    describe_launch(self, slice);
    if (track->kind == TRACK_CALLS && time.start < time.end)
        describe_states(self, track->thread, time);
    describe_some_args(self, slices->args.at[slice], ARGS_PATHS);
    describe_flows(self, slice);
    if (slices->dur.at[slice] == UNFINISHED)
        describe(self, "dur", "did not end");
    if (time.start < time.end)
        describe(self, "self", "%s", units_duration(self_time(trace, slice, time)).text);
    if (slices->thread_ts.count && slices->thread_ts.at[slice] && slices->thread_dur.at[slice] >= 0)
        describe(self, "CPU time", "%s", units_duration(slices->thread_dur.at[slice]).text);
    describe_source(self, slice);
    describe_some_args(self, slices->args.at[slice], ARGS_PLAIN);
    describe_thread(self, track->thread);
    if (!task_is_main_thread(trace, track->thread))
        describe_process_name(self, trace_track_process(trace, slices->track.at[slice]));
    if (track->name && track->name != slices->name.at[slice])
        describe(self, "track", "%s", trace_string(trace, track->name));
    if (slices->category.at[slice])
        describe(self, "category", "%s", trace_string(trace, slices->category.at[slice]));
    describe_time(self, "ts", time.start);
    if (slices->dur.at[slice] != UNFINISHED)
        describe_time(self, "dur", slices->dur.at[slice]);
    describe(self, "id", "%" PRIu32, slice);
    describe_some_args(self, slices->args.at[slice], ARGS_IDS);
}

static void describe_frame(Describer *self, LocationId location, size_t level)
{
    const Trace *trace = self->trace;
    Symbols *symbols = self->tree->profile->symbols;
    const Frame frame = symbols_frame(symbols, location, level);
    const Text object =
        trace_text(trace, trace->objects.at[trace->locations.at[location].object].name);
    if (frame.file)
        buffer_printf(&self->text, "%.*s:%" PRIu32 "  ",
                      TEXT_ARG(text_base_name(symbols_file_path(symbols, frame.file))), frame.line);
    Detail *item = describe(self, symbols_function(symbols, frame.function)->name.at, "%.*s%s",
                            TEXT_ARG(object), frame.inlined ? " (inlined)" : "");
    item->whole_line = item->has_source = true;
    item->mark = MARK_FUNCTION;
    item->function = frame.function;
    item->line = frame.line;
}

static void describe_stack(Describer *self, StackId stack)
{
    const Trace *trace = self->trace;
    const Selection *selection = &self->tree->selection;
    for (size_t frames = 0; stack != EMPTY_STACK && !progress_cancelled(self->progress);
         stack = trace->stacks.parent.at[stack]) {
        const LocationId location = trace->stacks.location.at[stack];
        if (trace->locations.at[location].flags & LOCATION_HIDDEN && !selection->show_hidden)
            continue;
        if (++frames > MOST_FRAMES) {
            describe(self, "", "and %" PRIu32 " callers more", trace->stacks.depth.at[stack]);
            return;
        }
        Symbols *symbols = self->tree->profile->symbols;
        size_t level = selection->no_inline ? 1 : symbols_frame_count(symbols, location);
        while (level-- > 0)
            describe_frame(self, location, level);
    }
}

void describe_sample(Describer *self)
{
    const Trace *trace = self->trace;
    const Samples *samples = &trace->samples;
    const uint32_t row = self->place.id;
    const SampleRun *run = place_sample_run(trace, row);
    const Metric *metric = &trace->metrics.at[run->metric];
    buffer_add(&self->text,
               samples->state.at[row] == SAMPLE_WAIT ? TEXT("wait of ") : TEXT("sample of "));
    task_name_thread(&self->text, trace, run->thread, true);
    describe_title(self);

    describe(self, trace_string(trace, metric->name), "%s",
             units_amount(samples->weight.at[row], metric->unit).text);
    Detail *state = describe(self, "state", "%s", sample_state_name(samples->state.at[row]));
    state->mark = MARK_SAMPLE_STATE;
    state->state = samples->state.at[row];
    if (samples->cpu.at[row] != NO_CPU)
        describe(self, "CPU", "%d", samples->cpu.at[row]);
    if (samples->lag.count)
        describe(self, "event lag", "%.1f ms", (double)samples->lag.at[row]);
    if (samples->args.count)
        describe_args(self, samples->args.at[row]);
    describe_stack(self, samples->stack.at[row]);
}
