/* The disassembly table, and `report disasm`. */
#include "report/disasm.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "report/report.h"
#include "report/weight_columns.h"

enum { READABLE_ROWS = 2000 };

enum { ADDRESS, ARROWS, TEXT_COLUMN, FILE_COLUMN, LINE, TARGET, RECORDED };

static const TableColumn LABELS[] = {
    [ADDRESS] = { "address", "Address", .type = CELL_ADDRESS },
    [ARROWS] = { "arrows", "", CELL_TEXT, .flags = COLUMN_SHOWN_ONLY },
    [TEXT_COLUMN] = { "text", "Instruction", .type = CELL_TEXT },
    [FILE_COLUMN] = { "file", "File", CELL_PATH, .flags = COLUMN_DATA_ONLY },
    [LINE] = { "line", "Line", CELL_INTEGER, .flags = COLUMN_DATA_ONLY },
    [TARGET] = { "target", "Target", CELL_NAME, .flags = COLUMN_DATA_ONLY },
    [RECORDED] = { "recorded_address", "Recorded", CELL_ADDRESS, .flags = COLUMN_DATA_ONLY },
};

typedef struct {
    DisasmListing listing;
    WeightColumns weights;
    Symbols *symbols;
    DisasmStyle style;
    Buffer scratch;
} Rows;

static Cell text_or_missing(Text text)
{
    return text.size ? TEXT_CELL(text) : MISSING_CELL;
}

static Cell disasm_cell(const void *data, size_t position, size_t column)
{
    const Rows *rows = data;
    const AnnotatedCode *code = &rows->listing.code;
    const DisasmRow *row = &rows->listing.rows.at[position];
    const Instruction *instruction = &code->code.instructions.at[row->instruction];
    const size_t label = column - rows->weights.columns.count;
    if (label == ARROWS || label == TEXT_COLUMN)
        return TEXT_CELL(label == ARROWS ? row->arrows : row->text);
    if (row->kind != DISASM_INSTRUCTION)
        return MISSING_CELL;
    switch (label) {
    case ADDRESS: return INTEGER_CELL((int64_t)instruction->address);
    case FILE_COLUMN: return text_or_missing(symbols_file_path(rows->symbols, instruction->file));
    case LINE: return instruction->line ? INTEGER_CELL(instruction->line) : MISSING_CELL;
    case TARGET: return text_or_missing(instruction->target_name);
    case RECORDED: return INTEGER_CELL((int64_t)instruction->recorded);
    default:
        return weight_columns_cell(&rows->weights, column,
                                   tally_self(&code->weights, row->instruction),
                                   tally_total(&code->weights, row->instruction));
    }
}

static RowStyle disasm_style(const void *data, size_t position)
{
    const Rows *rows = data;
    return (RowStyle){ .dim = rows->listing.rows.at[position].kind != DISASM_INSTRUCTION };
}

static void disasm_release(void *data)
{
    Rows *rows = data;
    weight_columns_free(&rows->weights);
    annotated_code_free(&rows->listing.code);
    column_free(&rows->listing.rows);
    buffer_free(&rows->scratch);
    free(rows);
}

static Text keep_scratch(Rows *rows)
{
    const Text kept = table_keep(rows->listing.table, buffer_text(&rows->scratch));
    buffer_cut(&rows->scratch, 0);
    return kept;
}

static Text draw_arrows(Rows *rows, Arrows arrows)
{
    enum { BLANK, ACROSS, THROUGH, TOP, BOTTOM, HEAD };
    static const char *const glyphs[2][6] = { { " ", "─", "│", "┌", "└", "▸" },
                                              { " ", "-", "|", ",", "`", ">" } };
    const char *const *glyph = glyphs[rows->style.ascii];
    const unsigned lanes = rows->listing.code.lane_count;
    bool across = false;
    for (unsigned lane = lanes; lane--;) {
        const bool joins = arrows.joined >> lane & 1, descends = arrows.down >> lane & 1;
        const int shape = joins      ? (descends ? TOP : BOTTOM)
                          : descends ? THROUGH
                          : across   ? ACROSS
                                     : BLANK;
        buffer_add(&rows->scratch, text_of(glyph[shape]));
        across |= joins;
    }
    if (lanes)
        buffer_add(&rows->scratch, text_of(glyph[arrows.is_target ? HEAD
                                                 : across         ? ACROSS
                                                                  : BLANK]));
    return keep_scratch(rows);
}

/* Its text is in `scratch`. The arrows pass by it. */
static void add_heading(Rows *rows, DisasmRowKind kind, uint32_t instruction)
{
    const Text text = keep_scratch(rows);
    const Arrows passing = { .down = rows->listing.code.arrows.at[instruction].up };
    const DisasmRow row = { kind, instruction, NO_ID, draw_arrows(rows, passing), text };
    column_push(&rows->listing.rows, row);
}

static void add_source(Rows *rows, uint32_t index)
{
    const Disassembly *code = &rows->listing.code.code;
    const Instruction *instruction = &code->instructions.at[index];
    const SourceText *source = symbols_source(rows->symbols, instruction->file, code->object);
    const Text name = text_base_name(symbols_file_path(rows->symbols, instruction->file));
    buffer_printf(&rows->scratch, "%.*s:%u", TEXT_ARG(name), instruction->line);
    if (instruction->line <= source->line_count) {
        buffer_add(&rows->scratch, TEXT("  "));
        buffer_add(&rows->scratch, text_trim(source->lines[instruction->line - 1]));
    }
    add_heading(rows, DISASM_SOURCE, index);
}

static void add_rows(Rows *rows, Text function_name)
{
    DisasmListing *listing = &rows->listing;
    const AnnotatedCode *code = &listing->code;
    const Instruction *all = code->code.instructions.at, *sourced = NULL;
    IdColumn row_of = { 0 };
    for (uint32_t i = 0; i < code->code.instructions.count; i++) {
        const bool is_new_body =
            i ? all[i].host.at != all[i - 1].host.at : !text_equal(all[i].host, function_name);
        if (is_new_body && rows->style.interleaved) {
            buffer_add(&rows->scratch, all[i].host.size ? TEXT("in ") : TEXT("without a name"));
            buffer_add(&rows->scratch, all[i].host);
            add_heading(rows, DISASM_LABEL, i);
            sourced = NULL;
        }
        if (rows->style.interleaved && all[i].file && all[i].line &&
            (!sourced || sourced->file != all[i].file || sourced->line != all[i].line)) {
            add_source(rows, i);
            sourced = &all[i];
        }
        buffer_add(&rows->scratch, rows->style.interleaved ? TEXT("  ") : TEXT(""));
        buffer_add(&rows->scratch, all[i].text);
        const Text text = keep_scratch(rows), arrows = draw_arrows(rows, code->arrows.at[i]);
        column_push(&row_of, (uint32_t)listing->rows.count);
        column_push(&listing->rows,
                    (DisasmRow){ DISASM_INSTRUCTION, i, code->targets.at[i], arrows, text });
    }
    for (size_t i = 0; i < listing->rows.count; i++)
        if (listing->rows.at[i].target_row != NO_ID)
            listing->rows.at[i].target_row = row_of.at[listing->rows.at[i].target_row];
    listing->hottest_row = row_of.at[code->hottest];
    column_free(&row_of);
}

DisasmListing *disasm_listing(const CallTree *tree, FunctionId function, DisasmStyle style)
{
    static const TableSource source = { disasm_cell, disasm_style, disasm_release };
    Rows *rows = ALLOC(Rows, 1);
    Table *table = rows->listing.table = table_new(NULL, NULL);
    rows->symbols = tree->profile->symbols;
    rows->style = style;
    rows->weights = weight_columns_add(table, tree, LAYOUT_LINES);
    table_add_columns(table, LABELS, COUNT_OF(LABELS));
    Error error;
    if (annotate_function(tree, function, &rows->listing.code, &error))
        add_rows(rows, call_tree_function(tree, function).name);
    else
        rows->listing.problem = table_keep(table, text_of(error.message)).at;
    table_set_source(table, &source, rows, rows->listing.rows.count);
    return &rows->listing;
}

static bool build_disasm(const ReportRequest *request, Report *report, Error *error)
{
    const CallTree *tree = report_add_tree(request, report, error);
    const Text pattern = text_of(flag_value(request->flags, "function"));
    const FunctionId function = tree ? report_find_function(tree, pattern, error) : NO_ID;
    if (function == NO_ID)
        return false;
    const FunctionInfo about = call_tree_function(tree, function);
    const DisasmStyle style = { request->style.format == OUTPUT_TEXT, request->style.ascii };
    const DisasmListing *listing = disasm_listing(tree, function, style);
    listing->table->readable_rows = READABLE_ROWS;
    report_add_table(report, listing->table);
    report_add_fact(report, (TableColumn){ "function", .type = CELL_NAME }, TEXT_CELL(about.name));
    report_add_fact(report, (TableColumn){ "object", .type = CELL_TEXT }, TEXT_CELL(about.object));
    utf8_add_safe(&report->heading, about.name);
    buffer_add_char(&report->heading, '\n');
    if (listing->problem)
        report_add_note(report, "%s", listing->problem);
    report_add_advice(report, tree);
    return true;
}

const ReportView disasm_view = { "disasm", "the instructions of --function, with weights",
                                 .required = "function", .build = build_disasm };
