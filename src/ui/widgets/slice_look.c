/* Colours for frames, for the stages of painting, and for all other slices. */
#include "ui/widgets/slice_look.h"

#include "analysis/android/tables.h"
#include "base/alloc.h"
#include "base/utf8.h"

enum { EXPECTED_FRAME = 66, SMOOTH_FRAME = 71, JANKY_FRAME = 160, NO_WORK = 244 };

PaintStage paint_stage(const Trace *trace, size_t index)
{
    static const Colour colours[] = { 208, 71, 33, 38, 28, 160, 178, 134, 175 };
    Text rest = trace_text(trace, trace->facts.paint_stages);
    for (size_t i = 0; i < index; i++)
        text_word(&rest);
    return (PaintStage){ text_word(&rest), colours[index % COUNT_OF(colours)] };
}

static TrackKind kind_of(const Trace *trace, SliceId slice)
{
    return trace->tracks.at[trace->slices.track.at[slice]].kind;
}

Colour slice_colour(const Browser *browser, SliceId slice)
{
    const Trace *trace = browser->profile->trace;
    const StringId name = trace->slices.name.at[slice];
    PaintStage stage;
    if (frames_janky_at(profile_frames(browser->profile), slice))
        return JANKY_FRAME;
    switch (kind_of(trace, slice)) {
    case TRACK_EXPECTED_FRAMES: return EXPECTED_FRAME;
    case TRACK_ACTUAL_FRAMES: return slice_is_janky(trace, slice) ? JANKY_FRAME : SMOOTH_FRAME;
    case TRACK_PAINT:
        for (size_t i = 0; (stage = paint_stage(trace, i)).name.size; i++)
            if (text_equal(text_head(trace_text(trace, name), stage.name.size), stage.name))
                return stage.colour;
        break;
    case TRACK_STREAM:
        if (slice_is_sum(trace, slice))
            return NO_WORK;
        break;
    default: break;
    }
    const Location *frame = &trace->locations.at[trace->name_locations.at[name]];
    return browser_colour(browser, trace_text(trace, frame->name), TEXT(""));
}

bool label_fits(Text name, int cells)
{
    enum { TELLING_CELLS = 7 };
    return cells >= TELLING_CELLS || (cells > 0 && utf8_width(name) <= (size_t)cells);
}
