/* Reading a V8 profile's JSON, in either layout, into nodes and samples. */
#include "formats/v8/profile.h"

#include "base/alloc.h"
#include "base/url.h"

enum { MICROSECONDS = 3 };

/* The node with that id, which need not be described yet: children are named before they come. */
static uint32_t node_of(V8Profile *profile, int64_t id)
{
    uint32_t node = map_get(&profile->nodes_by_id, (uint64_t)id, 0);
    if (node == NO_ID) {
        node = (uint32_t)profile->nodes.count;
        map_put(&profile->nodes_by_id, (uint64_t)id, 0, node);
        column_push(&profile->nodes, (V8Node){ 0 });
        column_push(&profile->parents, NO_ID);
    }
    return node;
}

/* A line or column that counts from `base`, as one that counts from 1; 0 if there is none. */
static uint32_t read_position(Json *json, int64_t base)
{
    int64_t value;
    return json_int(json, &value) && value >= base && value < INT32_MAX
               ? (uint32_t)(value - base + 1)
               : 0;
}

/* False, and the value is not consumed, if the member is not one of a frame. */
static bool read_frame_member(V8Profile *profile, Json *json, Text key, Builder *builder,
                              Location *location)
{
    if (text_is(key, "functionName")) {
        location->name = builder_string(builder, json_string(json, &profile->scratch));
    } else if (text_is(key, "url")) {
        char *path = url_to_path(json_string(json, &profile->scratch));
        location->file = builder_string(builder, text_of(path));
        free(path);
    } else if (text_is(key, "lineNumber")) {
        location->first_line = read_position(json, 0);
    } else if (text_is(key, "columnNumber")) {
        location->column = read_position(json, 0);
    } else {
        return false;
    }
    return true;
}

static void read_ticks(V8Profile *profile, Json *json, V8Node *node)
{
    node->first_tick = (uint32_t)profile->ticks.count;
    for (bool listed = json_array(json); listed && json_element(json);) {
        V8Ticks ticks = { 0 };
        Text key;
        for (bool inside = json_object(json); inside && json_member(json, &key);)
            if (text_is(key, "line"))
                ticks.line = read_position(json, 1);
            else if (text_is(key, "ticks"))
                json_int(json, &ticks.count);
            else
                json_skip(json);
        if (ticks.count > 0 && ticks.count <= INT32_MAX)
            column_push(&profile->ticks, ticks);
    }
    node->tick_count = (uint32_t)profile->ticks.count - node->first_tick;
}

/* A node whose closing brace is yet to come. Its id may follow its children. */
typedef struct {
    V8Node node;
    int64_t id;
    uint32_t parent;
    size_t first_child; /* in the list of children that wait for their parent's id */
    bool in_children;
} OpenNode;

typedef struct {
    V8Profile *profile;
    Builder *builder;
    COLUMN(OpenNode) open;
    IdColumn children;
} NodeReader;

static void read_node_member(NodeReader *reader, Json *json, Text key)
{
    V8Profile *profile = reader->profile;
    OpenNode *open = column_last(&reader->open);
    int64_t parent;
    if (text_is(key, "id")) {
        json_int(json, &open->id);
    } else if (text_is(key, "callFrame")) {
        for (bool inside = json_object(json); inside && json_member(json, &key);)
            if (!read_frame_member(profile, json, key, reader->builder, &open->node.location))
                json_skip(json);
    } else if (text_is(key, "children")) {
        open->in_children = json_array(json);
    } else if (text_is(key, "parent")) {
        open->parent = json_int(json, &parent) ? node_of(profile, parent) : NO_ID;
    } else if (text_is(key, "hitCount")) {
        json_int(json, &open->node.hits);
    } else if (text_is(key, "selfSize")) {
        profile->is_heap |= json_int(json, &open->node.bytes);
    } else if (text_is(key, "positionTicks")) {
        read_ticks(profile, json, &open->node);
    } else if (!read_frame_member(profile, json, key, reader->builder, &open->node.location)) {
        json_skip(json);
    }
}

static void open_node(NodeReader *reader, Json *json)
{
    if (json_object(json))
        column_push(
            &reader->open,
            (OpenNode){ .id = NO_NUMBER, .parent = NO_ID, .first_child = reader->children.count });
}

static void close_node(NodeReader *reader)
{
    V8Profile *profile = reader->profile;
    OpenNode open = reader->open.at[--reader->open.count];
    if (open.id == NO_NUMBER) /* the oldest profiles have none: take one that no sample names */
        open.id += (int64_t)profile->nodes.count;
    const uint32_t node = node_of(profile, open.id);
    if (!open.node.location.name)
        open.node.location.name = builder_string(reader->builder, TEXT("(anonymous)"));
    profile->nodes.at[node] = open.node;
    if (open.parent != NO_ID)
        profile->parents.at[node] = open.parent;
    while (reader->children.count > open.first_child)
        profile->parents.at[reader->children.at[--reader->children.count]] = node;
    if (reader->open.count)
        column_push(&reader->children, node);
}

/* Reads a node. Its children are ids, or in the older layout nodes nested to any depth. */
static void read_node(NodeReader *reader, Json *json)
{
    open_node(reader, json);
    while (reader->open.count) {
        OpenNode *open = column_last(&reader->open);
        Text key;
        int64_t id;
        if (!open->in_children) {
            if (json_member(json, &key))
                read_node_member(reader, json, key);
            else
                close_node(reader);
        } else if (!json_element(json)) {
            open->in_children = false;
        } else if (json_peek(json) == JSON_OBJECT) {
            open_node(reader, json);
        } else if (json_int(json, &id)) {
            const uint32_t child = node_of(reader->profile, id);
            column_push(&reader->children, child);
        }
    }
}

static void read_nodes(V8Profile *profile, Json *json, Builder *builder)
{
    NodeReader reader = { .profile = profile, .builder = builder };
    profile->nested = json_peek(json) == JSON_OBJECT;
    if (profile->nested)
        read_node(&reader, json);
    else
        for (bool listed = json_array(json); listed && json_element(json);)
            read_node(&reader, json);
    column_free(&reader.open);
    column_free(&reader.children);
}

static void read_samples(V8Profile *profile, Json *json)
{
    for (bool listed = json_array(json); listed && json_element(json);) {
        int64_t id = NO_NUMBER;
        json_int(json, &id);
        if (json->status != JSON_OK)
            return;
        const uint32_t node = node_of(profile, id);
        column_push(&profile->samples, node);
    }
}

static void read_numbers(Json *json, int shift, IntColumn *numbers)
{
    for (bool listed = json_array(json); listed && json_element(json);) {
        int64_t value = 0;
        json_fixed(json, shift, &value);
        if (json->status == JSON_OK)
            column_push(numbers, time_clamp(value));
    }
}

/* The unit of these is known only once the layout is. */
typedef struct {
    Json start, end;
} Bounds;

static void read_member(V8Profile *profile, Json *json, Text key, Builder *builder, Bounds *bounds)
{
    if (text_is(key, "nodes") || text_is(key, "head")) {
        read_nodes(profile, json, builder);
    } else if (text_is(key, "samples")) {
        read_samples(profile, json);
    } else if (text_is(key, "timeDeltas")) {
        read_numbers(json, MICROSECONDS, &profile->deltas);
    } else if (text_is(key, "timestamps")) {
        read_numbers(json, MICROSECONDS, &profile->timestamps);
    } else if (text_is(key, "lines")) {
        read_numbers(json, 0, &profile->lines);
    } else {
        if (text_is(key, "startTime"))
            bounds->start = *json;
        if (text_is(key, "endTime"))
            bounds->end = *json;
        json_skip(json);
    }
}

static bool is_wrapper(Text key)
{
    return text_is(key, "data") || text_is(key, "cpuProfile") || text_is(key, "profile");
}

void v8_profile_read(V8Profile *profile, Json *json, Builder *builder)
{
    enum { SECONDS = 9 };
    Bounds bounds = { json_on(TEXT("")), json_on(TEXT("")) };
    /* Earlier chunks may have had no lines. */
    const size_t earlier = profile->samples.count;
    if (profile->lines.count != earlier)
        column_resize(&profile->lines, earlier);
    for (size_t depth = json_object(json); depth;) {
        Text key;
        if (!json_member(json, &key))
            depth--;
        else if (is_wrapper(key))
            depth += json_object(json);
        else
            read_member(profile, json, key, builder, &bounds);
    }
    const int shift = profile->nested ? SECONDS : MICROSECONDS;
    profile->has_start |= json_fixed(&bounds.start, shift, &profile->start);
    profile->has_end |= json_fixed(&bounds.end, shift, &profile->end);
}

void v8_profile_free(V8Profile *profile)
{
    column_free(&profile->nodes);
    column_free(&profile->ticks);
    column_free(&profile->parents);
    map_free(&profile->nodes_by_id);
    column_free(&profile->samples);
    column_free(&profile->deltas);
    column_free(&profile->timestamps);
    column_free(&profile->lines);
    buffer_free(&profile->scratch);
}
