/* Gecko's first format: lines of a letter, a dash and a value. */
#include <math.h>

#include "formats/gecko/reader.h"

enum { LINES_JUDGED = 32 };

static bool is_tagged(Text line)
{
    return line.size >= 2 && line.at[0] >= 'a' && line.at[0] <= 'z' && line.at[1] == '-';
}

static Match detect(Text head)
{
    size_t tagged = 0, other = 0, samples = 0;
    while (head.size && tagged + other < LINES_JUDGED) {
        const Text line = text_trim(text_split(&head, '\n'));
        tagged += is_tagged(line);
        other += line.size && !is_tagged(line);
        samples += text_starts(line, "s-");
    }
    return samples && tagged > 3 * other ? MATCH_WEAK : MATCH_NO;
}

typedef struct {
    GeckoReader reader;
    GeckoThread thread;
    GeckoSample sample;
    IdColumn markers, next_markers; /* of this sample and of the next */
} TextReader;

static void end_sample(TextReader *text)
{
    Builder *builder = text->reader.builder;
    if (text->sample.stack != EMPTY_STACK)
        gecko_add_sample(&text->reader, &text->thread, &text->sample);
    if (isnan(text->sample.time))
        builder_warn(builder, WARNING_NOTE, text->markers.count,
                     "markers without a time were skipped");
    for (size_t i = 0; i < text->markers.count && !isnan(text->sample.time); i++) {
        const SliceEvent marker = { .ts = gecko_nanoseconds(&text->reader, text->sample.time),
                                    .track = gecko_marker_track(&text->reader, &text->thread),
                                    .name = text->markers.at[i] };
        builder_slice(builder, &marker, 0);
    }
    column_free(&text->markers);
    text->markers = text->next_markers;
    text->next_markers = (IdColumn){ 0 };
    text->sample = (GeckoSample){ .time = NAN, .lag = NAN, .weight = NAN };
}

static void read_line(TextReader *text, char tag, Text value)
{
    Builder *builder = text->reader.builder;
    if (tag == 's')
        end_sample(text);
    if (tag == 's' || tag == 'c' || tag == 'l') {
        const Location frame = gecko_parse_location(&text->reader, value);
        text->sample.stack =
            builder_stack(builder, text->sample.stack, builder_location(builder, &frame));
    } else if (tag == 'r') {
        text_to_real(value, &text->sample.lag);
    } else if (tag == 't') {
        text_to_real(value, &text->sample.time);
    } else if (tag == 'm') {
        column_push(&text->next_markers, builder_string(builder, value));
    }
}

static bool read_text(Input *input, Error *error)
{
    Builder *builder = input->builder;
    const size_t before = builder->trace->samples.ts.count;
    TextReader text = { .reader = { .input = input, .builder = builder },
                        .sample = { .time = NAN, .lag = NAN, .weight = NAN } };
    input->format = "gecko";
    text.thread = gecko_new_thread(&text.reader, NO_ID, NO_NUMBER,
                                   builder_string(builder, TEXT("GeckoMain")));
    for (Text line; stream_line(input->stream, &line);) {
        line = text_trim(line);
        if (is_tagged(line))
            read_line(&text, line.at[0], text_from(line, 2));
        else
            builder_warn(builder, WARNING_NOTE, line.size > 0, "lines without a tag were skipped");
    }
    end_sample(&text);
    column_free(&text.markers);
    builder_warn(builder, WARNING_ERROR, stream_ended_mid_line(input->stream),
                 "the file ends in the middle of a line; it may be cut off");
    return builder->trace->samples.ts.count > before || fail(error, "no line starts a sample");
}

const Format gecko_text_format = { .name = "gecko-text", .detect = detect, .read = read_text };
