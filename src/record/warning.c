#include "record/warning.h"

#include <stdarg.h>
#include <stdio.h>

#include "formats/perf/notes/waits.h"
#include "record/note.h"

void emit_warning(Buffer *out, int64_t time, const char *format, ...)
{
    struct {
        uint16_t size;
        char sentence[510];
    } body;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(body.sentence, sizeof body.sentence, format, arguments);
    va_end(arguments);
    body.size = (uint16_t)strlen(body.sentence);
    emit_note(out, (NoteHead){ .time = time, .kind = NOTE_WAITS, .variant = WAIT_NOTE_WARNING },
              TEXT(""), (Text){ (const char *)&body, sizeof body.size + body.size });
}

Text warning_of(const PerfRecord *record)
{
    NoteHead head;
    Cursor chain, body;
    if (!perf_record_is_note(record) || !note_parse(record->body, &head, &chain, &body) ||
        head.kind != NOTE_WAITS || head.variant != WAIT_NOTE_WARNING)
        return TEXT("");
    cursor_skip(&body, sizeof(uint16_t));
    return (Text){ (const char *)body.at, cursor_left(&body) };
}
