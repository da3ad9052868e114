/* Tells the columns of a function_graph line by their contents, since the header may be missing. */
#include "formats/systrace/graph_line.h"

enum { FEWEST_FLAGS = 4, MOST_FLAGS = 5, SECOND_DIGITS = 9, MICROSECOND_DIGITS = 3 };

static const GraphLine BLANK = {
    .ts = NO_NUMBER, .dur = NO_NUMBER, .cpu = NO_CPU, .task.tid = NO_PID
};

static Text before(Text text, const char *mark)
{
    return text_head(text, text_find(text, mark));
}

/* Empty if the mark is not there. */
static Text after(Text text, const char *mark)
{
    return text_from(text_from(text, text_find(text, mark)), strlen(mark));
}

static bool to_time(Text digits, int shift, int64_t *time)
{
    int64_t value;
    if (!digits.size || !is_digit(digits.at[0]) || !text_to_fixed(digits, shift, &value))
        return false;
    *time = time_clamp(value);
    return true;
}

/* "11.500 us", perhaps after a mark for its order of magnitude. */
static bool parse_duration(Text column, int64_t *dur)
{
    if (!text_ends(column, " us"))
        return false;
    if (!is_digit(column.at[0]))
        column = text_from(column, 1);
    return to_time(text_word(&column), MICROSECOND_DIGITS, dur);
}

static bool parse_task(Text column, GraphTask *task)
{
    FtraceLine parsed;
    if (!ftrace_task_parse(column, &parsed))
        return false;
    *task = (GraphTask){ parsed.tid, parsed.task };
    return true;
}

static bool take_cpu(Text *rest, GraphLine *line)
{
    const size_t close = text_find_char(*rest, ')');
    int64_t cpu;
    if (close == TEXT_NOT_FOUND || !text_to_int(text_trim(text_head(*rest, close)), &cpu) ||
        cpu < 0 || cpu > MAX_CPU)
        return false;
    line->cpu = (int32_t)cpu;
    *rest = text_from(*rest, close + 1);
    return true;
}

static bool is_flags(Text column)
{
    return column.size >= FEWEST_FLAGS && column.size <= MOST_FLAGS &&
           text_find_char(column, ' ') == TEXT_NOT_FOUND;
}

static bool take_column(Text *rest, GraphLine *line)
{
    const size_t bar = text_find_char(*rest, '|');
    const Text column = text_trim(text_head(*rest, bar));
    GraphLine next = *line;
    /* Microseconds that another column follows are no duration, but the time since the start. */
    if (next.ts == NO_NUMBER)
        next.ts = next.dur;
    next.dur = NO_NUMBER;
    if (bar == TEXT_NOT_FOUND || text_starts(column, "/*") ||
        !(!column.size || parse_duration(column, &next.dur) ||
          to_time(column, SECOND_DIGITS, &next.ts) || parse_task(column, &next.task) ||
          is_flags(column)))
        return false;
    *line = next;
    *rest = text_from(*rest, bar + 1);
    return true;
}

/* "ret=0x0", or "= 0x0" before Linux 6.13. */
static Text result_in(Text remark)
{
    Text rest = after(remark, text_find(remark, "ret=") != TEXT_NOT_FOUND ? "ret=" : " = ");
    return before(text_word(&rest), ")");
}

static void parse_exit(Text body, GraphLine *line)
{
    const Text remark = before(after(body, "/* "), " */");
    line->kind = GRAPH_EXIT;
    line->name = before(before(remark, " ret="), " = ");
    line->result = result_in(body);
}

static bool parse_call(Text body, GraphLine *line)
{
    const size_t open = text_find_char(body, '(');
    const size_t close = MIN(text_find(body, ");"), text_find(body, ") {"));
    if (!open || close == TEXT_NOT_FOUND || close < open)
        return false;
    line->kind = body.at[close + 1] == ';' ? GRAPH_LEAF : GRAPH_ENTRY;
    line->name = text_head(body, open);
    line->arguments = text_from(text_head(body, close), open + 1);
    line->result = result_in(text_from(body, close));
    return true;
}

static bool parse_body(Text text, GraphLine *line)
{
    const Text body = text_trim(text);
    if (!body.size)
        return false;
    line->indent = (uint32_t)(body.at - text.at);
    if (text_starts(body, "/*")) {
        line->kind = GRAPH_COMMENT;
        line->name = text_trim(before(text_from(body, strlen("/*")), "*/"));
    } else if (text_starts(body, "}")) {
        parse_exit(body, line);
    } else if (text_starts(body, "==========>") || text_starts(body, "<==========")) {
        line->kind = GRAPH_ORNAMENT; /* an interrupt's handler is a call like any other */
    } else if (!parse_call(body, line)) {
        line->kind = GRAPH_SWITCH;
        return parse_task(before(body, " => "), &line->previous) &&
               parse_task(after(body, " => "), &line->task);
    }
    return true;
}

bool graph_line_parse(Text text, GraphLine *line)
{
    *line = BLANK;
    Text rest = text;
    while (take_cpu(&rest, line) || take_column(&rest, line))
        continue;
    if (rest.size < text.size)
        return parse_body(rest, line);
    line->kind = GRAPH_ORNAMENT;
    text = text_trim(text);
    return text_starts(text, "----------") || text_starts(text, "(Overruns: ") ||
           text_starts(text, "==========>") || text_starts(text, "<==========");
}

bool graph_line_of_event(const FtraceLine *event, GraphLine *line)
{
    if (!text_starts(event->event, "funcgraph_") || !graph_line_parse(event->fields, line))
        return false;
    line->ts = event->ts;
    line->cpu = (int32_t)event->cpu;
    line->task = (GraphTask){ event->tid, event->task };
    return true;
}
