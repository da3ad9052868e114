#include "load/load.h"

#include "load/read.h"

static bool read_inputs(Builder *builder, const InputList *inputs, const LoadOptions *options,
                        Error *error)
{
    size_t usable = 0;
    for (size_t i = 0; i < inputs->count && !progress_cancelled(options->progress); i++) {
        if (read_input(builder, &inputs->at[i], options, error))
            usable++;
        else if (inputs->at[i].named)
            return false;
        else
            builder_warn_text(builder, WARNING_ERROR, 1, text_of(error->message));
    }
    return usable || fail(error, "no file in the directory is a trace, profile or experiment (%s)",
                          error->message);
}

Trace *load_trace(const char *const *paths, size_t count, const LoadOptions *options, Error *error)
{
    InputList inputs = { 0 };
    bool good = true;
    for (size_t i = 0; good && i < count; i++)
        good = input_list_add(&inputs, paths[i], error);
    for (size_t i = 0; options->progress && i < inputs.count; i++)
        options->progress->total += inputs.at[i].size;

    Builder *builder = builder_new();
    good = good && read_inputs(builder, &inputs, options, error);
    input_list_free(&inputs);
    if (progress_cancelled(options->progress))
        good = fail(error, "cancelled");
    if (good)
        return builder_finish(builder, options->jobs);
    builder_free(builder);
    return NULL;
}
