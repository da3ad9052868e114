/* The disassembly table, and `report disasm`. */
#include "report/views/disasm.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "report/table/weight_columns.h"
#include "report/view.h"

enum { READABLE_ROWS = 2000 };

enum { ADDRESS, SHOWN, TEXT_COLUMN, FILE_COLUMN, LINE, TARGET, RECORDED };

static const TableColumn LABELS[] = {
    [ADDRESS] = { "address", "Address", .type = CELL_ADDRESS },
    [SHOWN] = { "shown", "Instruction", CELL_TEXT, .flags = COLUMN_SHOWN_ONLY },
    [TEXT_COLUMN] = { "text", "Instruction", CELL_TEXT, .flags = COLUMN_DATA_ONLY },
    [FILE_COLUMN] = { "file", "File", CELL_PATH, .flags = COLUMN_DATA_ONLY },
    [LINE] = { "line", "Line", CELL_INTEGER, .flags = COLUMN_DATA_ONLY },
    [TARGET] = { "target", "Target", CELL_NAME, .flags = COLUMN_DATA_ONLY },
    [RECORDED] = { "recorded_address", "Recorded", CELL_ADDRESS, .flags = COLUMN_DATA_ONLY },
};

typedef struct {
    DisasmListing listing;
    CallTree tree; /* a shallow copy, with the measures that are shown */
    WeightColumns weights;
    Symbols *symbols;
    DisasmStyle style;
    Buffer scratch;
} Rows;

static Cell disasm_cell(const void *data, size_t position, size_t column)
{
    const Rows *rows = data;
    const AnnotatedCode *code = &rows->listing.code;
    const DisasmRow *row = &rows->listing.rows.at[position];
    const Instruction *instruction = &code->code.instructions.at[row->instruction];
    const size_t label = column - rows->weights.columns.count;
    if (label == SHOWN || label == TEXT_COLUMN)
        return TEXT_CELL(text_from(row->shown, label == SHOWN ? 0 : row->text_at));
    if (row->kind != DISASM_INSTRUCTION)
        return MISSING_CELL;
    switch (label) {
    case ADDRESS: return INTEGER_CELL((int64_t)instruction->address);
    case FILE_COLUMN: return cell_of_text(symbols_file_path(rows->symbols, instruction->file));
    case LINE: return instruction->line ? INTEGER_CELL(instruction->line) : MISSING_CELL;
    case TARGET: return cell_of_text(instruction->target_name);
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
    column_free(&rows->listing.row_of);
    buffer_free(&rows->scratch);
    free(rows);
}

/* Starts a row in `scratch`. */
static void draw_arrows(Rows *rows, Arrows arrows)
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
        buffer_printf(&rows->scratch, "%s ",
                      glyph[arrows.is_target ? HEAD
                            : across         ? ACROSS
                                             : BLANK]);
}

/* The row's text then goes into `scratch`, until end_row. The arrows pass by a heading. */
static void begin_row(Rows *rows, DisasmRowKind kind, uint32_t instruction)
{
    const Arrows arrows = rows->listing.code.arrows.at[instruction];
    buffer_cut(&rows->scratch, 0);
    draw_arrows(rows, kind == DISASM_INSTRUCTION ? arrows : (Arrows){ .down = arrows.up });
    if (kind == DISASM_INSTRUCTION && rows->style.interleaved && rows->listing.has_lines)
        buffer_add(&rows->scratch, TEXT("  "));
    column_push(&rows->listing.rows,
                (DisasmRow){ kind, instruction, .text_at = rows->scratch.count });
}

static void end_row(Rows *rows)
{
    column_last(&rows->listing.rows)->shown =
        table_keep(rows->listing.table, buffer_text(&rows->scratch));
}

static void add_label(Rows *rows, uint32_t index)
{
    const Text host = rows->listing.code.code.instructions.at[index].host;
    begin_row(rows, DISASM_LABEL, index);
    buffer_add(&rows->scratch, host.size ? TEXT("in ") : TEXT("a function without a name"));
    buffer_add(&rows->scratch, host);
    end_row(rows);
}

static void add_gap(Rows *rows, uint32_t index)
{
    const uint32_t count = rows->listing.code.code.instructions.at[index].skipped;
    begin_row(rows, DISASM_GAP, index);
    buffer_printf(&rows->scratch, "%s %u instruction%s of other code",
                  rows->style.ascii ? "..." : "…", count, count == 1 ? "" : "s");
    end_row(rows);
}

static void add_source(Rows *rows, uint32_t index)
{
    const Disassembly *code = &rows->listing.code.code;
    const Instruction *instruction = &code->instructions.at[index];
    const SourceText *source = symbols_source(rows->symbols, instruction->file, code->object);
    const Text name = text_base_name(symbols_file_path(rows->symbols, instruction->file));
    if (!rows->listing.warning)
        rows->listing.warning =
            source->changed && source->problem ? source->problem : source->warning;
    begin_row(rows, DISASM_SOURCE, index);
    buffer_printf(&rows->scratch, "%.*s:%u", TEXT_ARG(name), instruction->line);
    if (instruction->line <= source->line_count) {
        buffer_add(&rows->scratch, TEXT("  "));
        buffer_add(&rows->scratch, text_trim(source->lines[instruction->line - 1]));
    }
    end_row(rows);
}

static void add_instruction(Rows *rows, uint32_t index)
{
    const Instruction *instruction = &rows->listing.code.code.instructions.at[index];
    const Callee callee = rows->listing.code.callees.at[index];
    column_push(&rows->listing.row_of, (uint32_t)rows->listing.rows.count);
    begin_row(rows, DISASM_INSTRUCTION, index);
    buffer_add(&rows->scratch, instruction->text);
    if (!instruction->target && callee.function != NO_ID) {
        buffer_printf(&rows->scratch, " <seen: %s",
                      symbols_function(rows->symbols, callee.function)->name.at);
        if (callee.others)
            buffer_printf(&rows->scratch, " and %u more", callee.others);
        buffer_add_char(&rows->scratch, '>');
    }
    end_row(rows);
}

static void add_rows(Rows *rows, Text function_name)
{
    const Disassembly *code = &rows->listing.code.code;
    const Instruction *all = code->instructions.at, *sourced = NULL;
    for (size_t i = 0; i < code->instructions.count; i++)
        rows->listing.has_lines |= all[i].file && all[i].line;
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        const bool is_new_body =
            i ? all[i].host.at != all[i - 1].host.at : !text_equal(all[i].host, function_name);
        if (is_new_body && rows->style.labelled) {
            add_label(rows, i);
            sourced = NULL;
        }
        if (all[i].skipped && rows->style.labelled)
            add_gap(rows, i);
        if (rows->style.interleaved && all[i].file && all[i].line &&
            (!sourced || sourced->file != all[i].file || sourced->line != all[i].line)) {
            add_source(rows, i);
            sourced = &all[i];
        }
        add_instruction(rows, i);
    }
}

DisasmListing *disasm_listing(const CallTree *tree, FunctionId function, DisasmStyle style)
{
    static const TableSource source = { disasm_cell, disasm_style, disasm_release, NULL };
    Rows *rows = ALLOC(Rows, 1);
    Table *table = rows->listing.table = table_new(NULL, NULL);
    rows->symbols = tree->profile->symbols;
    rows->style = style;
    rows->tree = *tree;
    if (tree->compared && tree->measures[1].profile != tree->profile) {
        /* Addresses mean nothing from one build to another, so the base is left out. */
        rows->tree.compared = false;
        rows->tree.measure_count = 1;
    }
    rows->weights = weight_columns_add(table, &rows->tree, LAYOUT_LINES);
    rows->listing.shown_column = table->columns.count + SHOWN;
    table_add_columns(table, LABELS, COUNT_OF(LABELS));
    Error error;
    if (annotate_function(tree, function, &rows->listing.code, &error))
        add_rows(rows, function_bare_name(symbols_function(rows->symbols, function)));
    else
        rows->listing.problem = table_keep(table, text_of(error.message)).at;
    table_set_source(table, &source, rows, rows->listing.rows.count);
    return &rows->listing;
}

static bool build_disasm(const ViewRequest *request, Report *report, Error *error)
{
    const CallTree *tree = report_add_tree(request, report, error);
    const Text pattern = text_of(flag_value(request->flags, "function"));
    const FunctionId function = tree ? report_find_function(tree, pattern, error) : NO_ID;
    if (function == NO_ID)
        return false;
    const FunctionInfo about = call_tree_function(tree, function);
    const bool for_people = request->style.format == OUTPUT_TEXT;
    const DisasmStyle style = { for_people, for_people, request->style.ascii };
    const DisasmListing *listing = disasm_listing(tree, function, style);
    listing->table->readable_rows = READABLE_ROWS;
    report_add_table(report, listing->table);
    buffer_printf(&report->heading, "%s\n", report_tell_text(report, "function", about.name));
    report_tell_text(report, "object", about.object);
    if (listing->problem || listing->warning)
        report_add_note(report, "%s", listing->problem ? listing->problem : listing->warning);
    report_advise(report);
    return true;
}

const View disasm_view = { "disasm", "the instructions of --function, with weights",
                           .required = "function", .build = build_disasm };
