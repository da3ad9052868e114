/* Decodes atrace markers. */
#include "formats/ftrace/atrace.h"

/* Takes the digits, and the bar after them if there is one. */
static bool take_pid(Text *rest, int32_t *pid)
{
    enum { MAX_DIGITS = 10 };
    int64_t value = 0;
    size_t size = 0;
    for (; size < MIN(rest->size, MAX_DIGITS) && (unsigned)(rest->at[size] - '0') < 10; size++)
        value = value * 10 + (rest->at[size] - '0');
    if (!size || value > INT32_MAX || (size < rest->size && rest->at[size] != '|'))
        return false;
    *pid = (int32_t)value;
    *rest = text_from(*rest, size + 1);
    return true;
}

/* Splits "name|number". Further fields may follow the number, or the name may hold bars. */
static bool split_number(Text fields, Text *name, double *real, int64_t *integer)
{
    Text rest = fields;
    *name = text_split(&rest, '|');
    Text number = text_split(&rest, '|');
    for (int attempt = 0; attempt < 2; attempt++) {
        number = text_trim(number);
        if (text_to_int(number, integer)) {
            if (real)
                *real = (double)*integer;
            return true;
        }
        if (real && text_to_real(number, real))
            return true;
        const size_t bar = text_find_last(fields, '|');
        if (bar == TEXT_NOT_FOUND)
            break;
        *name = text_head(fields, bar);
        number = text_from(fields, bar + 1);
    }
    return false;
}

static bool decode_counter(SystemEvent event, Text fields, StringCache *strings, EventList *events)
{
    Text name;
    double value;
    int64_t integer;
    if (!split_number(fields, &name, &value, &integer))
        return false;
    event.kind = EVENT_MARK_COUNTER;
    event.name = string_cache_intern(strings, name);
    event_add_detailed(events, event, &value, sizeof value);
    return true;
}

static bool decode_async(char letter, SystemEvent event, Text fields, StringCache *strings,
                         EventList *events)
{
    const bool names_track = letter == 'G' || letter == 'H' || letter == 'N';
    const Text track = names_track ? text_split(&fields, '|') : TEXT("");
    Text name = fields;
    int64_t cookie = 0;
    const bool complete = letter == 'N' || (letter == 'H' && text_to_int(fields, &cookie));
    if (!complete && !split_number(fields, &name, NULL, &cookie))
        return false;

    if (letter == 'N')
        event.kind = EVENT_MARK_ASYNC_INSTANT;
    else if (letter == 'S' || letter == 'G')
        event.kind = EVENT_MARK_ASYNC_BEGIN;
    else
        event.kind = EVENT_MARK_ASYNC_END;
    event.flag = names_track;
    event.name = letter == 'H' ? 0 : string_cache_intern(strings, name);
    const AsyncDetail detail = {
        .cookie = (uint64_t)cookie,
        .track = names_track ? string_cache_intern(strings, track) : event.name,
    };
    event_add_detailed(events, event, &detail, offsetof(AsyncDetail, track) + sizeof detail.track);
    return true;
}

static void fill_mark(SystemEvent *event, int32_t tid, int32_t pid, StringId name)
{
    event->tid = tid;
    event->pid = pid;
    event->name = name;
}

MarkerStatus atrace_decode(Text marker, int64_t ts, int32_t tid, StringCache *strings,
                           EventList *events)
{
    while (marker.size && (marker.at[marker.size - 1] == '\n' || !marker.at[marker.size - 1]))
        marker.size--;
    if (!marker.size || (marker.size > 1 && marker.at[1] != '|'))
        return MARKER_FREE_TEXT;

    const char letter = marker.at[0];
    Text fields = text_from(marker, 2);
    int32_t pid = NO_PID;
    const bool has_pid = take_pid(&fields, &pid);
    switch (letter) {
    case 'E':
        fill_mark(event_start(events, ts, EVENT_MARK_END, 0), tid, pid, 0);
        return MARKER_READ;
    case 'B':
    case 'I':
        if (!has_pid)
            return MARKER_MALFORMED;
        fill_mark(event_start(events, ts, letter == 'B' ? EVENT_MARK_BEGIN : EVENT_MARK_INSTANT, 0),
                  tid, pid, string_cache_intern(strings, fields));
        return MARKER_READ;
    case 'C':
        return has_pid && decode_counter((SystemEvent){ .ts = ts, .tid = tid, .pid = pid }, fields,
                                         strings, events)
                   ? MARKER_READ
                   : MARKER_MALFORMED;
    case 'S':
    case 'F':
    case 'G':
    case 'H':
    case 'N':
        return has_pid && decode_async(letter, (SystemEvent){ .ts = ts, .tid = tid, .pid = pid },
                                       fields, strings, events)
                   ? MARKER_READ
                   : MARKER_MALFORMED;
    default: return MARKER_FREE_TEXT;
    }
}
