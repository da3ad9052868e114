/* It only matches brackets, and knows enough of JavaScript to tell which of them count. */
#include "record/runtimes/node/source_text.h"

#include "base/alloc.h"
#include "base/sort.h"

enum { MARK_DISTANCE = 256 };

typedef struct {
    Text all;
    SourceMark at;
} Scan;

/* 0 at the end. */
static char peek(const Scan *scan)
{
    return scan->at.offset < scan->all.size ? scan->all.at[scan->at.offset] : '\0';
}

static char take(Scan *scan)
{
    const char byte = peek(scan);
    const uint8_t bits = (uint8_t)byte;
    const uint32_t units = bits >= 0xF0 ? 2 : (bits & 0xC0) != 0x80;
    scan->at.offset++;
    scan->at.units += units;
    if (byte == '\n')
        scan->at.place = (SourcePlace){ scan->at.place.line + 1, 1 };
    else
        scan->at.place.column += units;
    return byte;
}

static Scan scan_of(SourceText *text)
{
    const Scan scan = { buffer_text(&text->bytes), { .place = { 1, 1 } } };
    if (!text->marks.count)
        for (Scan all = scan; all.at.offset <= all.all.size; take(&all))
            if (all.at.offset % MARK_DISTANCE == 0)
                column_push(&text->marks, all.at);
    return scan;
}

SourcePlace source_text_place(SourceText *text, size_t units)
{
    Scan scan = scan_of(text);
    size_t low = 0;
    BISECT(low, text->marks.count, text->marks.at[low].units <= units);
    for (scan.at = text->marks.at[low - 1];
         scan.at.units < units && scan.at.offset < scan.all.size;)
        take(&scan);
    return scan.all.size && scan.at.units >= units ? scan.at.place : (SourcePlace){ 0 };
}

static Scan scan_from(SourceText *text, SourcePlace start)
{
    Scan scan = scan_of(text);
    size_t low = 0;
    BISECT(low, text->marks.count, place_order(text->marks.at[low].place) < place_order(start));
    scan.at = text->marks.at[low ? low - 1 : 0];
    while (peek(&scan) && place_order(scan.at.place) < place_order(start))
        take(&scan);
    return scan;
}

SourcePlace source_text_find_function(SourceText *text, uint32_t line, Text name)
{
    Scan scan = scan_from(text, (SourcePlace){ line, 1 });
    Text rest = text_from(scan.all, scan.at.offset);
    char *wanted = alloc_printf("function %.*s(", TEXT_ARG(name));
    const size_t found = text_find(text_split(&rest, '\n'), wanted);
    for (size_t left = found == TEXT_NOT_FOUND ? 0 : found + strlen(wanted) - 1; left; left--)
        take(&scan);
    free(wanted);
    return scan.at.place;
}

/* Of a string, a template or a regular expression. */
static void skip_literal(Scan *scan, char quote)
{
    bool is_in_class = false;
    for (char byte; (byte = take(scan)) && (byte != quote || is_in_class);) {
        if (byte == '\\')
            take(scan);
        else if (byte == '\n' && quote != '`')
            return;
        else if (quote == '/' && (byte == '[' || byte == ']'))
            is_in_class = byte == '[';
    }
}

static void skip_comment(Scan *scan)
{
    const bool is_block = take(scan) == '*';
    for (char byte; (byte = take(scan));)
        if (is_block ? byte == '*' && peek(scan) == '/' && take(scan) : byte == '\n')
            return;
}

/* Whether the slash that was just taken is no division. */
static bool begins_expression(const Scan *scan, char previous)
{
    return strchr("(,=:[!&|?{};>", previous) ||
           text_ends(text_head(scan->all, scan->at.offset), "return /");
}

SourcePlace source_text_function_end(SourceText *text, SourcePlace start)
{
    Scan scan = scan_from(text, start);
    size_t depth = 0;
    for (char byte, previous = '('; (byte = take(&scan));) {
        if (byte == '/' && (peek(&scan) == '/' || peek(&scan) == '*')) {
            skip_comment(&scan);
            continue;
        }
        if (strchr("'\"`", byte) || (byte == '/' && begins_expression(&scan, previous)))
            skip_literal(&scan, byte);
        else if (strchr("([{", byte))
            depth++;
        else if (depth && strchr(")]}", byte))
            depth--;
        else if (!depth && strchr(")]},;", byte))
            break;
        if (!depth && byte == '}')
            break;
        previous = (uint8_t)byte > ' ' ? byte : previous;
    }
    scan.at.place.column--;
    return scan.at.place;
}

void source_text_free(SourceText *text)
{
    buffer_free(&text->bytes);
    column_free(&text->marks);
}
