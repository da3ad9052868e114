/* Profiles say where a function begins, but not where it ends. In any language, that shows in the
 * indentation; where it does not, less is taken rather than more. */
#include "export/source_excerpt.h"

#include "base/alloc.h"

enum { TAB_WIDTH = 8 };

static size_t indentation(Text line)
{
    size_t width = 0;
    for (size_t i = 0; i < line.size && (line.at[i] == ' ' || line.at[i] == '\t'); i++)
        width += line.at[i] == '\t' ? TAB_WIDTH - width % TAB_WIDTH : 1;
    return width;
}

/* Whether a body opens and closes on this line. */
static bool is_one_liner(Text line)
{
    ptrdiff_t depth = 0;
    for (size_t i = 0; i < line.size; i++)
        depth += (line.at[i] == '{') - (line.at[i] == '}');
    line = text_trim(line);
    return depth == 0 && (text_ends(line, "}") || text_ends(line, "};"));
}

static bool is_label(Text words)
{
    const Text first = text_word(&words);
    return text_ends(first, ":") && !text_trim(words).size;
}

/* These stand at the margin within a function too. */
static bool says_nothing(Text words)
{
    return !words.size || words.at[0] == '#' || text_starts(words, "//") || is_label(words);
}

static bool continues_heading(Text words)
{
    return text_starts(words, "{") || text_starts(words, ")") || text_is(words, "where");
}

static bool is_closing(Text words)
{
    return text_starts(words, "}") || text_is(text_word(&words), "end");
}

/* The index of the last line of the function that begins at that index. */
static size_t function_end(const SourceText *source, size_t first)
{
    while (first + 1 < source->line_count && text_starts(text_trim(source->lines[first]), "@"))
        first++;
    const size_t margin = indentation(source->lines[first]);
    size_t last = first;
    for (size_t i = first + 1; i < source->line_count && !is_one_liner(source->lines[first]); i++) {
        const Text words = text_trim(source->lines[i]);
        if (says_nothing(words))
            continue;
        const size_t depth = indentation(source->lines[i]);
        if (depth < margin || (depth == margin && !continues_heading(words)))
            return depth == margin && is_closing(words) ? i : last;
        last = i;
    }
    return last;
}

void source_excerpt(const SourceText *source, const WantedLine *wanted, size_t count, Buffer *text)
{
    bool *is_taken = ALLOC(bool, source->line_count);
    size_t end = 0;
    for (size_t i = 0; i < count; i++) {
        if (!wanted[i].line || wanted[i].line > source->line_count)
            continue;
        const size_t first = wanted[i].line - 1;
        const size_t last = wanted[i].is_definition ? function_end(source, first) : first;
        memset(is_taken + first, true, last + 1 - first);
        end = MAX(end, last + 1);
    }
    for (size_t i = 0; i < end; i++) {
        buffer_add(text, is_taken[i] ? source->lines[i] : TEXT(""));
        buffer_add_char(text, '\n');
    }
    free(is_taken);
}
