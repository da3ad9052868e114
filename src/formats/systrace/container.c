/* Finds the lines of a trace in atrace's output and in systrace's HTML. */
#include "formats/systrace/container.h"

#include <strings.h>

enum { PREAMBLE_LIMIT = 1024, ZLIB_FIRST_BYTE = 0x78, ZLIB_CHECK = 31 };

static const char END_TAG[] = "</script>";

static bool starts_in_any_case(Text text, const char *prefix)
{
    return text.size >= strlen(prefix) && strncasecmp(text.at, prefix, strlen(prefix)) == 0;
}

bool container_is_page(Text head)
{
    head = text_trim(head);
    return starts_in_any_case(head, "<!doctype html") || starts_in_any_case(head, "<html");
}

size_t container_preamble_size(Text head)
{
    const Text start = text_head(head, PREAMBLE_LIMIT);
    for (Text rest = start; rest.size;) {
        const Text line = text_trim(text_split(&rest, '\n'));
        if (text_is(line, "TRACE:") ||
            (text_starts(line, "capturing") && text_ends(line, "TRACE:")))
            return start.size - rest.size;
    }
    return 0;
}

static bool is_zlib(Text head)
{
    const uint8_t *bytes = (const uint8_t *)head.at;
    return head.size >= 2 && bytes[0] == ZLIB_FIRST_BYTE &&
           (bytes[0] << 8 | bytes[1]) % ZLIB_CHECK == 0;
}

bool container_open(Container *container, Stream *stream, Error *error)
{
    *container = (Container){ .stream = stream, .at_section_start = true };
    const Text head = stream_peek(stream, PREAMBLE_LIMIT);
    if (container_is_page(head)) {
        container->place = PLACE_PAGE;
        return true;
    }
    const Text preamble = text_head(head, container_preamble_size(head));
    for (size_t i = 0; i < preamble.size; i++)
        container->line_number += preamble.at[i] == '\n';
    stream_skip(stream, preamble.size);
    if (preamble.size && is_zlib(stream_peek(stream, 2)))
        return stream_push_codec(stream, CODEC_ZLIB, error);
    return true;
}

static void look_for_section(Container *container, Text line)
{
    line = text_trim(line);
    if (text_is(line, "<script class=\"trace-data\" type=\"application/text\">"))
        container->place = PLACE_DATA_TAG;
    else if (text_is(line, "var linuxPerfData = \"\\"))
        container->place = PLACE_SCRIPT_STRING;
    container->at_section_start = true;
}

/* Takes the page's own syntax off the end of a line, and notices the end of the section. */
static void unwrap(Container *container, Text *line)
{
    if (container->place == PLACE_DATA_TAG) {
        const size_t end = text_find(*line, END_TAG);
        if (end != TEXT_NOT_FOUND) {
            *line = text_head(*line, end);
            container->place = PLACE_PAGE;
        }
    } else if (container->place == PLACE_SCRIPT_STRING && !text_drop_suffix(line, "\\n\\")) {
        if (text_drop_suffix(line, "\\n\";") || text_drop_suffix(line, "\";"))
            container->place = PLACE_PAGE;
    }
}

/* Whether the line is a heading, which says what the following ones are. */
static bool take_heading(Container *container, Text line, bool in_page)
{
    const bool is_first = container->at_section_start;
    const bool in_listing =
        container->section == SECTION_PROCESSES || container->section == SECTION_THREADS;
    container->at_section_start = false;
    if (is_first) {
        line = text_trim(line);
        if (in_page && (line.at[0] == '{' || line.at[0] == '['))
            container->section = SECTION_JSON;
        else if (text_is(line, "PROCESS DUMP"))
            container->section = SECTION_PROCESSES;
        else
            container->section = text_ends(line, " DUMP") ? SECTION_OTHER : SECTION_EVENTS;
        return container->section == SECTION_PROCESSES;
    }
    if (in_listing && text_starts(line, "# tracer")) {
        container->section = SECTION_EVENTS;
    } else if (in_listing && text_starts(line, "USER ")) {
        const bool has_threads = text_find(line, " TID ") != TEXT_NOT_FOUND;
        container->section = has_threads ? SECTION_THREADS : SECTION_PROCESSES;
        return true;
    }
    return false;
}

bool container_next(Container *container, Text *line)
{
    while (stream_line(container->stream, line)) {
        container->line_number++;
        if (container->place == PLACE_PAGE) {
            look_for_section(container, *line);
            continue;
        }
        const bool in_page = container->place != PLACE_TEXT;
        unwrap(container, line);
        if (!text_trim(*line).size || take_heading(container, *line, in_page))
            continue;
        if (container->section == SECTION_JSON)
            container->json_bytes += line->size;
        else if (container->section != SECTION_OTHER)
            return true;
    }
    return false;
}

bool container_take_block(Container *container, size_t size, Buffer *block)
{
    if (container->section != SECTION_EVENTS || container->at_section_start ||
        (container->place != PLACE_TEXT && container->place != PLACE_DATA_TAG))
        return false;
    Text lines = text_head(stream_peek(container->stream, size), size);
    if (container->place == PLACE_DATA_TAG)
        lines = text_head(lines, text_find(lines, END_TAG));
    const size_t last = text_find_last(lines, '\n');
    if (last == TEXT_NOT_FOUND)
        return false;
    buffer_add(block, text_head(lines, last + 1));
    stream_skip(container->stream, last + 1);
    return true;
}
