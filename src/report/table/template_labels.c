#include "report/table/template_labels.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/map.h"
#include "symbols/names.h"

static Text without_scopes(Text name, Arena *strings)
{
    Buffer bare = { 0 };
    size_t word = 0; /* where the last one starts in `bare` */
    for (Text rest = name; rest.size;) {
        const char *anonymous = "(anonymous namespace)::";
        if (text_starts(rest, anonymous)) {
            rest = text_from(rest, strlen(anonymous));
        } else if (text_starts(rest, "::") && word < bare.count) {
            buffer_cut(&bare, word);
            rest = text_from(rest, 2);
        } else {
            buffer_add_char(&bare, *rest.at);
            word = isalnum((unsigned char)*rest.at) || *rest.at == '_' ? word : bare.count;
            rest = text_from(rest, 1);
        }
    }
    const Text kept = text_of(arena_text(strings, buffer_text(&bare)));
    buffer_free(&bare);
    return kept;
}

static Text template_of(Text name)
{
    return text_head(name, text_find_char(name, '<'));
}

/* How many bytes two names begin with alike, up to the start of an argument. */
static size_t shared_length(Text a, Text b)
{
    size_t length = 0;
    for (size_t at = 0; at < a.size && at < b.size && a.at[at] == b.at[at]; at++)
        if (a.at[at] == '<' || (a.at[at] == ' ' && at && a.at[at - 1] == ','))
            length = at + 1;
    return length;
}

void template_labels_make(Text *names, size_t count, Arena *strings)
{
    enum { WORTH_HIDING = 8 };
    Map templates = { 0 };
    uint32_t *firsts = ALLOC(uint32_t, count); /* the first name of the same template */
    size_t *shared = ALLOC(size_t, count);     /* for those: by all of them; 0 if it is alone */
    for (uint32_t i = 0; i < count; i++) {
        if (text_find_char(names[i], '<') != TEXT_NOT_FOUND)
            names[i] = without_scopes(name_without_signature(names[i]), strings);
        const uint32_t first = map_intern(&templates, text_hash(template_of(names[i])), 0, i);
        const size_t length = first == i ? 0 : MAX(shared_length(names[first], names[i]), 1);
        shared[first] = shared[first] ? MIN(shared[first], length) : length;
        firsts[i] = first;
    }
    Buffer label = { 0 };
    for (size_t i = 0; i < count; i++, buffer_cut(&label, 0)) {
        const Text template = template_of(names[i]);
        if (shared[firsts[i]] < template.size + WORTH_HIDING)
            continue;
        buffer_printf(&label, "%.*s<...", TEXT_ARG(template));
        buffer_add(&label, text_from(names[i], shared[firsts[i]]));
        names[i] = text_of(arena_text(strings, buffer_text(&label)));
    }
    buffer_free(&label);
    map_free(&templates);
    free(firsts);
    free(shared);
}
