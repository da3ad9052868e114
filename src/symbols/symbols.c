/* Owns the images and the tables, and answers what needs no search. */
#include "symbols/symbols_private.h"

#include "base/alloc.h"

static Image *image_of(Symbols *symbols, ObjectId object)
{
    Image *image = atomic_load(&symbols->images[object]);
    if (!image) {
        Image *made = image_new(&symbols->context, &symbols->trace->objects.at[object]);
        if (atomic_compare_exchange_strong(&symbols->images[object], &image, made))
            image = made;
        else
            image_free(made);
    }
    return image;
}

Image *symbols_lock_image(Symbols *symbols, ObjectId object)
{
    for (;;) {
        Image *image = image_of(symbols, object);
        pthread_mutex_lock(&image->lock);
        if (image == atomic_load(&symbols->images[object])) {
            if (!binary_was_rewritten(&image->binary))
                return image;
            atomic_store(&symbols->images[object], image_replace(image));
        }
        pthread_mutex_unlock(&image->lock);
    }
}

/* One file is several objects if it was mapped in several ways, or by several inputs. */
static void group_objects(Symbols *symbols)
{
    const Trace *trace = symbols->trace;
    Map first = { 0 };
    column_resize(&symbols->same_file, trace->objects.count);
    for (ObjectId id = 1; id < trace->objects.count; id++) {
        const Object *object = &trace->objects.at[id];
        const uint64_t key = (uint64_t)object->path << 32 | object->name;
        if (map_get(&first, key, object->build_id) == NO_ID)
            map_put(&first, key, object->build_id, id);
        symbols->same_file.at[id] = map_get(&first, key, object->build_id);
    }
    map_free(&first);
}

Symbols *symbols_new(const Trace *trace, const SymbolOptions *options, unsigned jobs)
{
    Symbols *symbols = ALLOC(Symbols, 1);
    symbols->trace = symbols->functions.trace = trace;
    symbols->jobs = jobs;
    symbols->images = alloc_zeroed(trace->objects.count, sizeof *symbols->images);
    symbols->chains = alloc_zeroed(trace->locations.count, sizeof *symbols->chains);
    symbols->paths = string_pool_new();
    twins_init(&symbols->twins, &symbols->functions);
    pthread_mutex_init(&symbols->lock, NULL);
    image_context_init(&symbols->context, trace, options);
    symbols->context.jobs = jobs;
    source_store_init(&symbols->sources, trace, symbols->context.locator.options);
    column_resize(&symbols->function_of, trace->locations.count);
    group_objects(symbols);
    symbols_name_locations(symbols);
    return symbols;
}

void symbols_free(Symbols *symbols)
{
    if (!symbols)
        return;
    for (size_t i = 0; i < symbols->trace->objects.count; i++)
        image_free(symbols->images[i]);
    free(symbols->images);
    free(symbols->chains);
    source_store_free(&symbols->sources);
    image_context_free(&symbols->context);
    twins_free(&symbols->twins);
    function_table_free(&symbols->functions);
    string_pool_free(symbols->paths);
    column_free(&symbols->same_file);
    column_free(&symbols->function_of);
    pthread_mutex_destroy(&symbols->lock);
    free(symbols);
}

FunctionId symbols_function_of(const Symbols *symbols, LocationId location)
{
    return symbols->function_of.at[location];
}

const Function *symbols_function(const Symbols *symbols, FunctionId function)
{
    return function_table_at(&symbols->functions, function);
}

size_t symbols_function_count(const Symbols *symbols)
{
    return atomic_load_explicit(&symbols->functions.count, memory_order_acquire);
}

ObjectReport symbols_object(const Symbols *symbols, ObjectId object)
{
    const Image *image = atomic_load(&symbols->images[object]);
    return image ? image->report : (ObjectReport){ OBJECT_NOT_NEEDED, "", "", "" };
}

const char *symbols_why_no_lines(Symbols *symbols, ObjectId object)
{
    Image *image = symbols_lock_image(symbols, object);
    const char *reason = image_why_no_lines(image);
    symbols_unlock_image(image);
    return reason;
}

const char *symbols_debug_problem(Symbols *symbols, ObjectId object)
{
    if (!atomic_load(&symbols->images[object]))
        return NULL;
    Image *image = symbols_lock_image(symbols, object);
    const char *problem = image_debug_problem(image);
    symbols_unlock_image(image);
    return problem;
}
