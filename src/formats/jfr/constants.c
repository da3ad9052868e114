#include "formats/jfr/constants.h"

#include "formats/common/java_names.h"

enum { KNOWN_STRING, KNOWN_THREAD, KNOWN_METHOD, KNOWN_STACK, KNOWN_TRUNCATED };

void jfr_constants_forget(JfrConstants *constants)
{
    map_free(&constants->known);
    constants->methods.count = 0;
}

void jfr_constants_free(JfrConstants *constants)
{
    map_free(&constants->threads);
    map_free(&constants->known);
    column_free(&constants->methods);
    column_free(&constants->frames);
    buffer_free(&constants->text);
    buffer_free(&constants->name);
}

StringId jfr_string(JfrConstants *constants, JfrValue value)
{
    const uint32_t identity = jfr_identity(constants->chunk, value);
    StringId id = map_get(&constants->known, identity, KNOWN_STRING);
    if (id == NO_ID) {
        buffer_cut(&constants->text, 0);
        jfr_add_text(constants->chunk, value, &constants->text);
        id = builder_string(constants->builder, buffer_text(&constants->text));
        map_put(&constants->known, identity, KNOWN_STRING, id);
    }
    return id;
}

static Text text_in(JfrConstants *constants, JfrValue value)
{
    return builder_text(constants->builder, jfr_string(constants, value));
}

/* ---- Threads ---- */

/* Two Java threads may have the same thread of the system, one after the other. */
static ThreadId add_thread(JfrConstants *constants, const JfrObject *described)
{
    const uint32_t tid = (uint32_t)jfr_number(constants->chunk, described->of[JFR_osThreadId]);
    const uint64_t java_id = jfr_number(constants->chunk, described->of[JFR_javaThreadId]);
    const uint64_t key = java_id << 32 | tid;
    ThreadId id = map_get(&constants->threads, key, constants->process);
    if (id == NO_ID) {
        id = builder_new_thread(constants->builder, constants->process, tid ? tid : NO_NUMBER);
        map_put(&constants->threads, key, constants->process, id);
    }
    StringId name = jfr_string(constants, described->of[JFR_javaName]);
    name = name ? name : jfr_string(constants, described->of[JFR_osName]);
    if (name)
        constants->builder->trace->threads.at[id].name = name;
    return id;
}

ThreadId jfr_thread(JfrConstants *constants, JfrValue value)
{
    const uint32_t identity = jfr_identity(constants->chunk, value);
    ThreadId id = map_get(&constants->known, identity, KNOWN_THREAD);
    if (id == NO_ID) {
        JfrObject described;
        jfr_object(constants->chunk, value, &described);
        id = add_thread(constants, &described);
        map_put(&constants->known, identity, KNOWN_THREAD, id);
    }
    return id;
}

/* ---- Stacks ---- */

/* async-profiler gives native code a descriptor that no method has, and its file as the class. */
static Location describe_method(JfrConstants *constants, JfrValue value)
{
    Builder *builder = constants->builder;
    JfrObject method, holder;
    jfr_object(constants->chunk, value, &method);
    jfr_object(constants->chunk, method.of[JFR_type], &holder);
    const StringId name = jfr_string(constants, method.of[JFR_name]);
    const StringId class_id = jfr_string(constants, holder.of[JFR_name]);
    const Text class_name = builder_text(builder, class_id);
    if (!name)
        return (Location){ .name = builder_string(builder, TEXT("[unknown]")) };
    if (text_is(text_in(constants, method.of[JFR_descriptor]), "()L;")) {
        const Object object = { .kind = OBJECT_NAMED, .path = class_id };
        return (Location){ .name = name, .object = class_id ? builder_object(builder, object) : 0 };
    }
    Buffer *text = &constants->name;
    buffer_cut(text, 0);
    java_add_method_name(text, class_name, builder_text(builder, name));
    Location location = { .name = builder_string(builder, buffer_text(text)) };
    buffer_cut(text, 0);
    if (class_id)
        java_add_source_path(text, class_name, TEXT(""));
    location.file = builder_string(builder, buffer_text(text));
    return location;
}

static LocationId location_of(JfrConstants *constants, const JfrObject *frame)
{
    const uint32_t identity = jfr_identity(constants->chunk, frame->of[JFR_method]);
    const uint32_t index =
        map_intern(&constants->known, identity, KNOWN_METHOD, constants->methods.count);
    if (index == constants->methods.count)
        column_push(&constants->methods, describe_method(constants, frame->of[JFR_method]));
    Location location = constants->methods.at[index];
    const uint32_t line = (uint32_t)jfr_number(constants->chunk, frame->of[JFR_lineNumber]);
    location.line = line <= INT32_MAX ? line : 0;
    location.category = jfr_string(constants, frame->of[JFR_type]);
    if (text_is(builder_text(constants->builder, location.category), "Kernel"))
        location.flags = LOCATION_KERNEL;
    return builder_location(constants->builder, &location);
}

static StackId add_stack(JfrConstants *constants, JfrValue frames)
{
    Cursor items;
    JfrObject frame;
    constants->frames.count = 0;
    for (uint64_t left = jfr_items(constants->chunk, frames, &items);
         left && jfr_take_object(constants->chunk, frames.field->type, &items, &frame); left--)
        column_push(&constants->frames, location_of(constants, &frame));
    return builder_stack_path(constants->builder, constants->frames.at, constants->frames.count);
}

StackId jfr_stack(JfrConstants *constants, JfrValue value, bool *is_truncated)
{
    const uint32_t identity = jfr_identity(constants->chunk, value);
    StackId id = map_get(&constants->known, identity, KNOWN_STACK);
    if (id == NO_ID) {
        JfrObject stack;
        jfr_object(constants->chunk, value, &stack);
        id = add_stack(constants, stack.of[JFR_frames]);
        map_put(&constants->known, identity, KNOWN_STACK, id);
        if (jfr_number(constants->chunk, stack.of[JFR_truncated]))
            map_put(&constants->known, identity, KNOWN_TRUNCATED, true);
    }
    *is_truncated = map_get(&constants->known, identity, KNOWN_TRUNCATED) != NO_ID;
    return id;
}
