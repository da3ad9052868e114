/* Tells the user's code by its load object and its source path. */
#include "analysis/calls/origin.h"

static bool is_installed(Text path)
{
    return (text_starts(path, "/usr/") && !text_starts(path, "/usr/local/")) ||
           text_starts(path, "/lib") || text_starts(path, "/rustc/");
}

Origin origin_of(const Profile *profile, FunctionId id)
{
    const Trace *trace = profile->trace;
    const Function *function = symbols_function(profile->symbols, id);
    if (function->location != NO_ID &&
        trace->locations.at[function->location].flags & LOCATION_KERNEL)
        return ORIGIN_KERNEL;
    if (is_installed(trace_text(trace, trace->objects.at[function->object].path)))
        return ORIGIN_LIBRARY;
    const FileId file = symbols_definition(profile->symbols, id).file;
    return is_installed(symbols_file_path(profile->symbols, file)) ? ORIGIN_LIBRARY : ORIGIN_OWN;
}

Frame origin_own_frame(const Profile *profile, StackId stack)
{
    const Stacks *stacks = &profile->trace->stacks;
    for (; stack != EMPTY_STACK; stack = stacks->parent.at[stack]) {
        const LocationId location = stacks->location.at[stack];
        for (size_t level = symbols_frame_count(profile->symbols, location); level-- > 0;) {
            const Frame frame = symbols_frame(profile->symbols, location, level);
            if (origin_of(profile, frame.function) == ORIGIN_OWN)
                return frame;
        }
    }
    return (Frame){ .function = NO_ID };
}
