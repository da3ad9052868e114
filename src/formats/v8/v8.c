/* The reader of .cpuprofile and .heapprofile files, as Node and Chrome's DevTools write them. */
#include "formats/format.h"
#include "formats/v8/profile.h"

#define MAX_FILE_SIZE ((size_t)4 << 30)

static Text rest_of(const Json *json)
{
    return (Text){ json->at, (size_t)(json->end - json->at) };
}

/* Heap snapshots and other graphs have `nodes` too. */
static Match cpuprofile_detect(Text head)
{
    Json json;
    if (json_head_has(head, "profile", &json))
        head = rest_of(&json);
    if (json_head_has(head, "nodes", &json) && json_array(&json) && json_element(&json) &&
        json_head_has(rest_of(&json), "callFrame", &json))
        return MATCH_SURE;
    if (!json_head_has(head, "head", &json))
        return MATCH_NO;
    const Text root = rest_of(&json);
    return json_head_has(root, "functionName", &json) || json_head_has(root, "callFrame", &json)
               ? MATCH_SURE
               : MATCH_NO;
}

static bool cpuprofile_read(Input *input, Error *error)
{
    Builder *builder = input->builder;
    Buffer text = { 0 };
    if (!stream_read_all(input->stream, MAX_FILE_SIZE, &text, error)) {
        buffer_free(&text);
        return false;
    }
    V8Profile profile = { 0 };
    Json json = json_on(buffer_text(&text));
    v8_profile_read(&profile, &json, builder);
    const size_t stop = (size_t)(json.at - text.at);
    const char *fault = json.status == JSON_CUT ? "cut off" : "malformed";
    buffer_free(&text);

    const ThreadId thread = builder_new_thread(builder, NO_ID, NO_NUMBER);
    builder->trace->threads.at[thread].name =
        builder_string(builder, text_base_name(text_of(input->path)));
    const size_t count = v8_profile_emit(&profile, thread, builder);
    if (profile.is_heap)
        input->format = "heapprofile";
    v8_profile_free(&profile);
    if (json.status == JSON_OK)
        return count || fail(error, "the profile has no samples");
    if (!count)
        return fail(error, "the profile is %s at byte %zu, before its first sample", fault, stop);
    builder_warn(builder, WARNING_ERROR, 1, "the profile is %s at byte %zu", fault, stop);
    return true;
}

const Format cpuprofile_format = {
    .name = "cpuprofile",
    .detect = cpuprofile_detect,
    .read = cpuprofile_read,
};
