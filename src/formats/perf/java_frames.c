/* Hides the frames of Android's runtime by the rule of simpleperf's own scripts, which gives the
 * interpreter's time to the Java methods that it runs. */
#include "formats/perf/frames.h"

static FrameKind kind_of(const FrameResolver *resolver, LocationId location)
{
    return location < resolver->kinds.count ? resolver->kinds.at[location] : FRAME_NATIVE;
}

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
static void hide_repeated_methods(const FrameResolver *resolver, LocationId *stack, size_t depth)
{
    Builder *builder = resolver->machine->header->builder;
    LocationId caller = 0;
    for (size_t i = depth; i-- > 0;) {
        const Location *locations = builder->trace->locations.at;
        const LocationId id = stack[i];
        if (locations[id].flags & LOCATION_HIDDEN)
            continue;
        if (kind_of(resolver, id) == FRAME_JAVA_JIT && kind_of(resolver, caller) == FRAME_JAVA &&
            locations[id].name == locations[caller].name &&
            locations[id].object == locations[caller].object)
            hide(builder, &stack[i]);
        caller = id;
    }
}

void java_frames_hide(const FrameResolver *resolver, LocationId *stack, size_t depth)
{
    for (size_t first = 0, end; first < depth; first = end + 1) {
        for (end = first; end < depth && is_runtime(kind_of(resolver, stack[end]));)
            end++;
        const bool touches_java = (first > 0 && is_java(kind_of(resolver, stack[first - 1]))) ||
                                  (end < depth && is_java(kind_of(resolver, stack[end])));
        for (size_t i = first; touches_java && i < end; i++)
            if (i + 1 == end || kind_of(resolver, stack[i + 1]) != FRAME_JNI_BRIDGE)
                hide(resolver->machine->header->builder, &stack[i]);
    }
    hide_repeated_methods(resolver, stack, depth);
}
