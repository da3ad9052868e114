/* Taking an event apart into leads and values, and grafting those onto the tree. */
#include "base/alloc.h"
#include "formats/chrome/shape_steps.h"

enum {
    MAX_BRANCHES = 48,
    /* Then the tree starts afresh, because a file's shapes change as it goes on. */
    MAX_REFUSED = 128,
    PAUSE = 30, /* so that events which fit no shape are seldom scanned in vain */
};

static void forget_all(Shapes *shapes)
{
    shapes->first = &shapes->dead_end;
    shapes->used = shapes->refused = 0;
}

Shapes *shapes_new(EventReader *reader)
{
    Shapes *shapes = alloc_resize(NULL, sizeof *shapes);
    memset(shapes, 0, offsetof(Shapes, steps));
    shapes->reader = reader;
    shapes->dead_end.lead.ignored = UINT32_MAX;
    forget_all(shapes);
    return shapes;
}

void shapes_free(Shapes *shapes)
{
    free(shapes);
}

typedef struct {
    Shapes *shapes;
    Json json;
    const char *lead; /* the start of what no step has yet */
    Step **link;      /* to the steps that can come next; NULL after giving up */
    size_t steps, hashes;
    uint32_t flags;
} Lesson;

/* What comes before the one byte of a zero. */
static ArgTag tag_of(StringId key, ArgType type)
{
    ByteColumn packed = { 0 };
    args_put_number(&packed, key, type, 0);
    ArgTag tag = { .size = (uint8_t)(packed.count - 1) };
    memcpy(tag.bytes, packed.at, tag.size);
    column_free(&packed);
    return tag;
}

/* The step with that lead, which is added unless it exists. A lead is tried before those that begin
 * it; else the oldest comes first, as it is likely to be the commonest. */
static Step *graft(Lesson *lesson, Text lead, const Step *model)
{
    Shapes *shapes = lesson->shapes;
    Step **link = lesson->link;
    size_t branches = 0;
    for (; *link != &shapes->dead_end; link = &(*link)->other, branches++) {
        const Text known = { (*link)->lead.bytes, (*link)->size };
        if (!text_equal(known, text_head(lead, known.size)))
            continue;
        if (known.size < lead.size)
            break;
        return (*link)->action == model->action ? *link : NULL;
    }
    if (branches >= MAX_BRANCHES || shapes->used == TREE_STEPS) {
        shapes->refused++;
        return NULL;
    }
    Step *step = &shapes->steps[shapes->used++];
    *step = *model;
    pattern_set(&step->lead, lead.at, lead.size);
    step->next = &shapes->dead_end;
    step->size = lead.size;
    step->other = *link;
    return *link = step;
}

/* Adds the text up to `end` as the lead of a step. */
static void add_step(Lesson *lesson, const char *end, const Step *model)
{
    static const Step plain = { .action = ACTION_NONE };
    for (Text rest = { lesson->lead, (size_t)(end - lesson->lead) }; rest.size && lesson->link;
         rest = text_from(rest, GLANCE_SIZE)) {
        const bool is_last = rest.size <= GLANCE_SIZE;
        Step *step = ++lesson->steps <= MAX_SHAPE_STEPS
                         ? graft(lesson, text_head(rest, GLANCE_SIZE), is_last ? model : &plain)
                         : NULL;
        lesson->link = step ? &step->next : NULL;
    }
}

/* Makes a hole of the next value. */
static void add_hole(Lesson *lesson, Step *model)
{
    const Text value = json_skip(&lesson->json);
    const bool quoted = text_starts(value, "\"");
    model->quoting = quoted ? VALUE_QUOTED : VALUE_BARE;
    add_step(lesson, value.at + quoted, model);
    lesson->lead = value.at + value.size - quoted;
    lesson->flags |= model->flags;
}

static Action action_for(const ArgKey *key, bool quoted)
{
    if (!key->role)
        return quoted ? ACTION_ARG_STRING : ACTION_ARG_NUMBER;
    const bool is_host = key->role == ARG_ROLE_HOST_NAME || key->kind == HASH_HOST;
    return is_host || !quoted ? ACTION_ARG_REPEATED : ACTION_ARG_WITH_ROLE;
}

static void add_args(Lesson *lesson)
{
    ArgWalk walk = { 0 };
    for (ArgKey key; lesson->link &&
                     arg_packer_next(lesson->shapes->reader->packer, &walk, &lesson->json, &key);) {
        const char first = json_next_byte(&lesson->json);
        const bool is_hash = key.role == ARG_ROLE_HASH, quoted = first == '"';
        lesson->hashes += is_hash;
        if (lesson->hashes > MAX_REFERENCES || first == '{' || first == '[' || !walk.depth)
            lesson->link = NULL;
        add_hole(lesson, &(Step){ .action = (uint8_t)action_for(&key, quoted),
                                  .key = key,
                                  .tag = tag_of(key.id, quoted ? ARG_STRING : ARG_INT),
                                  .other_tag = is_hash ? tag_of(key.resolved, ARG_STRING)
                                                       : tag_of(key.id, ARG_TEXT) });
    }
}

static void add_field(Lesson *lesson, Field field)
{
    static const struct {
        uint8_t action, offset;
        uint32_t flags;
    } usual[FIELD_OTHER + 1] = {
        [FIELD_NAME] = { ACTION_NAME, 0, 0 },
        [FIELD_CAT] = { ACTION_CATEGORY, 0, 0 },
        [FIELD_ID] = { ACTION_ID, 0, 0 },
        [FIELD_PID] = { ACTION_TASK, offsetof(ChromeEvent, pid), 0 },
        [FIELD_TID] = { ACTION_TASK, offsetof(ChromeEvent, tid), EVENT_HAS_TID },
        [FIELD_TS] = { ACTION_TIME, offsetof(ChromeEvent, ts), EVENT_HAS_TS },
        [FIELD_DUR] = { ACTION_TIME, offsetof(ChromeEvent, dur), EVENT_HAS_DUR },
        [FIELD_TTS] = { ACTION_TIME, offsetof(ChromeEvent, thread_ts), EVENT_HAS_THREAD_TS },
        [FIELD_TDUR] = { ACTION_TIME, offsetof(ChromeEvent, thread_dur), EVENT_HAS_THREAD_DUR },
    };
    const bool quoted = json_next_byte(&lesson->json) == '"';
    const bool is_string = field == FIELD_NAME || field == FIELD_CAT;
    const bool is_usual = usual[field].action && (quoted || !is_string);
    add_hole(lesson, &(Step){ .action = is_usual ? usual[field].action : ACTION_FIELD,
                              .field = (uint8_t)field,
                              .offset = usual[field].offset,
                              .flags = usual[field].flags });
}

/* The phase, or PHASE_MISSING if a field comes twice. */
static Phase survey(EventReader *reader, Json json)
{
    ChromeEvent event = { 0 };
    EventDraft draft = { .event = &event };
    uint32_t seen = 0;
    for (Text key; json_member(&json, &key);) {
        const Field field = event_field(key);
        if (field != FIELD_OTHER && seen >> field & 1)
            return PHASE_MISSING;
        seen |= 1u << field;
        event_read_value(reader, &json, field == FIELD_PH ? field : FIELD_OTHER, &draft);
    }
    return json.status == JSON_OK ? event.phase : PHASE_MISSING;
}

/* False if the event has no shape that the tree can hold. */
static bool add_event(Shapes *shapes, Text text)
{
    Lesson lesson = { shapes, json_on(text), text.at, &shapes->first, 0, 0, 0 };
    lesson.json.at += text_find_char(text, '{') + 1;
    const Phase phase = survey(shapes->reader, lesson.json);
    /* No lead may match the zeros after a text. */
    if (phase == PHASE_MISSING || text_find_char(text, '\0') != TEXT_NOT_FOUND)
        return false;
    const bool packs_args = phase_keeps_args(phase) || phase == PHASE_INSTANT;
    for (Text key; lesson.link && json_member(&lesson.json, &key);) {
        const Field field = event_field(key);
        if (field == FIELD_PH)
            json_skip(&lesson.json);
        else if (field == FIELD_ARGS && packs_args)
            add_args(&lesson);
        else
            add_field(&lesson, field);
    }
    if (lesson.json.status == JSON_OK)
        add_step(&lesson, lesson.json.at,
                 &(Step){ .action = ACTION_END, .phase = (uint8_t)phase, .flags = lesson.flags });
    return lesson.link;
}

void shapes_learn(Shapes *shapes, Text text)
{
    if (shapes->pause) {
        shapes->pause--;
        return;
    }
    if (shapes->refused >= MAX_REFUSED)
        forget_all(shapes);
    const size_t used = shapes->used;
    if (!add_event(shapes, text) || shapes->used == used)
        shapes->pause = PAUSE;
}
