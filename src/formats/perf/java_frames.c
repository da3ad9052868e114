/* Hides the frames of Android's runtime by the rule of simpleperf's own scripts, which gives the
 * interpreter's time to the Java methods that it runs. */
#include "formats/perf/frames.h"

static bool is_java(FrameKind kind)
{
    return kind == FRAME_JAVA || kind == FRAME_JAVA_JIT;
}

static bool is_runtime(FrameKind kind)
{
    return kind == FRAME_ART || kind == FRAME_JNI_BRIDGE;
}

static void hide(Builder *builder, LocationId *id)
{
    Location hidden = builder->trace->locations.at[*id];
    hidden.flags |= LOCATION_HIDDEN;
    *id = builder_location(builder, &hidden);
}

/* The interpreter enters a method's compiled code from the method itself, which is no recursion. */
static void hide_repeated_methods(Builder *builder, const RawFrame *frames, const uint32_t *stack,
                                  LocationId *locations, size_t depth)
{
    Location caller = { 0 };
    for (size_t i = depth; i-- > 0;) {
        const Location location = builder->trace->locations.at[locations[i]];
        if (location.flags & LOCATION_HIDDEN)
            continue;
        const bool has_dex_method = !(location.flags & LOCATION_ADDRESS);
        if (frames[stack[i]].kind == FRAME_JAVA_JIT && has_dex_method &&
            caller.flags & LOCATION_ADDRESS && location.name == caller.name &&
            location.object == caller.object)
            hide(builder, &locations[i]);
        caller = location;
    }
}

void java_frames_hide(Builder *builder, const RawFrame *frames, const uint32_t *stack,
                      LocationId *locations, size_t depth)
{
    for (size_t first = 0, end; first < depth; first = end + 1) {
        for (end = first; end < depth && is_runtime(frames[stack[end]].kind);)
            end++;
        const bool touches_java = (first > 0 && is_java(frames[stack[first - 1]].kind)) ||
                                  (end < depth && is_java(frames[stack[end]].kind));
        for (size_t i = first; touches_java && i < end; i++)
            if (i + 1 == end || frames[stack[i + 1]].kind != FRAME_JNI_BRIDGE)
                hide(builder, &locations[i]);
    }
    hide_repeated_methods(builder, frames, stack, locations, depth);
}
