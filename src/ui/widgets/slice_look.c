/* Colours for frames, for the stages of painting, and for all other slices. */
#include "ui/widgets/slice_look.h"

#include "base/alloc.h"

enum { EXPECTED_FRAME = 66, SMOOTH_FRAME = 71, JANKY_FRAME = 160 };

static const PaintStage PAINT_STAGES[] = {
    { "Vsync", 208 },     { "Refresh", 71 },    { "Scripts", 33 },
    { "Styles", 38 },     { "Reflow", 28 },     { "DisplayList", 160 },
    { "Rasterize", 178 }, { "Composite", 134 }, { "LayerTransaction", 175 },
};

const PaintStage *paint_stage(size_t index)
{
    return index < COUNT_OF(PAINT_STAGES) ? &PAINT_STAGES[index] : NULL;
}

static TrackKind kind_of(const Trace *trace, SliceId slice)
{
    return trace->tracks.at[trace->slices.track.at[slice]].kind;
}

Colour slice_colour(const Browser *browser, SliceId slice)
{
    const Trace *trace = browser->profile->trace;
    const StringId name = trace->slices.name.at[slice];
    switch (kind_of(trace, slice)) {
    case TRACK_EXPECTED_FRAMES: return EXPECTED_FRAME;
    case TRACK_ACTUAL_FRAMES: return slice_is_janky(trace, slice) ? JANKY_FRAME : SMOOTH_FRAME;
    case TRACK_PAINT:
        for (size_t i = 0; i < COUNT_OF(PAINT_STAGES); i++)
            if (text_starts(trace_text(trace, name), PAINT_STAGES[i].name))
                return PAINT_STAGES[i].colour;
        break;
    default: break;
    }
    const Location *frame = &trace->locations.at[trace->name_locations.at[name]];
    return browser_colour(browser, trace_text(trace, frame->name), TEXT(""));
}
