#include "formats/perf_script/script_layout.h"

enum { LINES_JUDGED = 40, ADDRESS_DIGITS = 16 };

bool script_is_instruction(Text line)
{
    return line.size > ADDRESS_DIGITS && line.at[ADDRESS_DIGITS] == '\t' &&
           text_find_char(text_head(line, ADDRESS_DIGITS), ' ') == TEXT_NOT_FOUND &&
           !text_ends(line, ")");
}

bool script_is_chain_line(Text raw)
{
    Text line = text_split(&(Text){ raw.at, raw.size }, '\n');
    const ScriptWord first = script_word(&line);
    return text_starts(raw, "\t") && first.width == 1 + ADDRESS_DIGITS && script_is_address(first);
}

bool script_is_comment(Text raw, const ScriptHeader *header)
{
    return (text_is(raw, "#") || text_starts(raw, "# ")) && header->ts == NO_NUMBER;
}

bool script_is_listing(Text raw)
{
    const Text line = text_trim(raw);
    if (text_starts(raw, "\t"))
        return script_is_instruction(line) || text_ends(line, ":");
    return (text_starts(raw, "|") && raw.size > 1 && is_digit(raw.at[1])) ||
           text_starts(line, "BPF output:") || text_starts(line, "BPF string:");
}

/* Folded stacks end in a number too. */
static bool has_named_frame(const ScriptHeader *header)
{
    ScriptFrame frame;
    int64_t number;
    return header->frame.size && script_parse_frame(header->frame, &frame) &&
           (frame.object.size || (frame.symbol.size && !text_to_int(frame.symbol, &number)));
}

/* Its frames are printed as perf's are, but its count follows them. */
static bool is_bpftrace_map(Text line)
{
    return text_starts(line, "@") && text_find_char(line, '[') != TEXT_NOT_FOUND;
}

Match script_detect(Text head)
{
    size_t likely = 0, judged = 0;
    bool after_header = false;
    while (head.size && judged < LINES_JUDGED) {
        const Text raw = text_split(&head, '\n'), line = text_trim(raw);
        ScriptHeader header;
        ScriptFrame frame;
        const bool is_proven = script_parse_header(raw, true, &header);
        if (!line.size || (text_starts(raw, "#") && !is_proven) || script_is_comment(raw, &header))
            continue;
        if (!is_proven && is_bpftrace_map(raw))
            return MATCH_NO;
        judged++;
        if (script_is_chain_line(raw) || text_starts(header.record, "PERF_RECORD_") ||
            (is_proven && has_named_frame(&header)) ||
            (after_header && script_parse_frame(line, &frame) && text_ends(line, ")")))
            return MATCH_SURE;
        after_header = is_proven;
        likely += is_proven || has_named_frame(&header);
    }
    return 2 * likely >= judged && likely ? MATCH_WEAK : MATCH_NO;
}

ScriptLayout script_layout(Text head)
{
    size_t proven = 0, unproven = 0, with_padded_tid = 0, without_tid = 0;
    for (bool after_frame = false; head.size;) {
        const Text raw = text_split(&head, '\n');
        const bool is_source_line = after_frame && text_starts(raw, "  ");
        after_frame = text_starts(raw, "\t");
        if (after_frame || is_source_line)
            continue;
        ScriptHeader header;
        const bool is_proven = script_parse_header(raw, true, &header);
        /* Such is a frame whose tab has become blanks. */
        const bool is_frame_alone = proven && header.frame.at == text_trim(raw).at;
        const bool has_frames =
            (header.frame.size && !is_frame_alone) || script_is_chain_line(head);
        if (header.record.size || script_is_comment(raw, &header) || !(is_proven || has_frames))
            continue;
        proven += is_proven;
        unproven += !is_proven;
        with_padded_tid += header.tid_is_padded;
        without_tid += header.tid == NO_NUMBER && header.comm.size;
    }
    const bool may_have_tid = without_tid <= with_padded_tid;
    return (ScriptLayout){ unproven > proven || (unproven && !may_have_tid), may_have_tid };
}
