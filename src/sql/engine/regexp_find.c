/* Runs a compiled pattern: all ways through it advance together, a character at a time, and in the
 * order of their priority. Of those that come to the same step only the first goes on. */
#include <wctype.h>

#include "base/utf8.h"
#include "sql/engine/regexp_program.h"

static bool is_in_word(char byte)
{
    return is_digit(byte) || byte == '_' || (unsigned)((byte | ' ') - 'a') <= 'z' - 'a';
}

static bool is_at_place(int32_t place, Text text, const char *at)
{
    const bool is_first = at == text.at, is_last = at == text.at + text.size;
    const bool before = !is_first && is_in_word(at[-1]), after = !is_last && is_in_word(*at);
    switch (place) {
    case '^': return is_first;
    case '$': return is_last;
    case 'b': return before != after;
    case 'B': return before == after;
    case '<': return !before && after;
    default: return before && !after;
    }
}

/* Adds to next_paths all that the path leads to without taking a character. */
static void follow(Regexp *regexp, RegexpPath path, Text text, const char *at)
{
    for (;;) {
        const RegexpStep *step = &regexp->steps.at[path.step];
        bool goes_on = regexp->visits.at[path.step] != regexp->round;
        regexp->visits.at[path.step] = regexp->round;
        if (goes_on && step->op <= OP_MATCH) {
            column_push(&regexp->next_paths, path);
            goes_on = false;
        } else if (goes_on && step->op == OP_FORK) {
            column_push(&regexp->forks, path);
            column_last(&regexp->forks)->step += step->y;
        } else if (step->op == OP_MARK) {
            path.marks[step->x] = at;
        } else if (step->op == OP_PLACE) {
            goes_on = goes_on && is_at_place(step->x, text, at);
        }
        if (goes_on)
            path.step += step->op == OP_JUMP || step->op == OP_FORK ? step->x : 1;
        else if (regexp->forks.count)
            path = regexp->forks.at[--regexp->forks.count];
        else
            return;
    }
}

static bool names(const Regexp *regexp, const RegexpStep *step, uint32_t character)
{
    if (step->op == OP_CHARACTER)
        return character == (uint32_t)step->x;
    for (int32_t i = step->x; i < step->y; i++)
        if (character >= regexp->ranges.at[i].first && character <= regexp->ranges.at[i].last)
            return true;
    return false;
}

static bool accepts(const Regexp *regexp, const RegexpStep *step, uint32_t character)
{
    const bool is_named = names(regexp, step, character) ||
                          (step->ignores_case && (names(regexp, step, towlower(character)) ||
                                                  names(regexp, step, towupper(character))));
    return is_named != (step->op == OP_NOT_SET);
}

/* Passes over text in which no match can begin. */
static Text skip_to_start(const Regexp *regexp, Text rest)
{
    const RegexpStep *first = regexp->steps.at;
    while (first->op == OP_JUMP || first->op == OP_MARK)
        first += first->op == OP_JUMP ? first->x : 1;
    if (first->op == OP_CHARACTER && first->x <= '~' && !first->ignores_case)
        return text_from(rest, text_find_char(rest, (char)first->x));
    return rest;
}

static RegexpMatch match_of(const RegexpPath *path, const char *end)
{
    const char *start = path->marks[MARK_START], *group = path->marks[MARK_GROUP_START];
    return (RegexpMatch){ { start, (size_t)(end - start) },
                          { group, group ? (size_t)(path->marks[MARK_GROUP_END] - group) : 0 } };
}

/* Moves the paths over the first character of `rest`, if it has one. Returns the path that has
 * matched before that, or NULL; those of less priority end. */
static const RegexpPath *advance(Regexp *regexp, Text text, Text *rest)
{
    const RegexpPaths paths = regexp->next_paths;
    regexp->next_paths = regexp->paths;
    regexp->next_paths.count = 0;
    regexp->paths = paths;
    regexp->round++;
    const bool has_character = rest->size;
    const uint32_t character = has_character ? utf8_next(rest) : 0;
    for (size_t i = 0; i < paths.count; i++) {
        RegexpPath path = paths.at[i];
        const RegexpStep *step = &regexp->steps.at[path.step++];
        if (step->op == OP_MATCH)
            return &paths.at[i];
        if (has_character && accepts(regexp, step, character))
            follow(regexp, path, text, rest->at);
    }
    return NULL;
}

bool regexp_find(Regexp *regexp, Text text, size_t from, RegexpMatch *match)
{
    bool found = false;
    regexp->next_paths.count = 0;
    for (Text rest = text_from(text, from);;) {
        if (!regexp->next_paths.count) {
            rest = skip_to_start(regexp, rest);
            regexp->round++;
        }
        const Text before = rest;
        if (!found)
            follow(regexp, (RegexpPath){ .marks[MARK_START] = rest.at }, text, rest.at);
        const RegexpPath *matched = advance(regexp, text, &rest);
        found |= matched != NULL;
        if (matched && match)
            *match = match_of(matched, before.at);
        if (!before.size || (found && (!match || !regexp->next_paths.count)))
            return found;
    }
}
