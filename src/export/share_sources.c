#include "export/share_sources.h"

#include "analysis/calls/tally.h"
#include "base/sort.h"
#include "base/utf8.h"
#include "export/source_check.h"
#include "export/source_excerpt.h"
#include "formats/share/words.h"

enum { MAX_SEARCHES = 200, MOST_NAMED = 3 };

typedef struct {
    FileId file;
    ObjectId object;
    bool is_confirmed; /* by debug information, or by its text, as the source of a frame */
    unsigned searches; /* of its text */
    IdColumn functions;
    COLUMN(WantedLine) lines;
} UsedFile;

struct ShareSources {
    ShareWriter *writer;
    ByteColumn weighty; /* by FunctionId */
    Map known_files;
    Map known_functions; /* by function and file */
    COLUMN(UsedFile) files;
};

static void mark_path(ShareSources *self, StackId stack, bool *seen)
{
    const CallTree *tree = self->writer->export->tree;
    for (NodeId node = call_tree_stack_node(tree, stack);
         node != NO_ID && node != ROOT_NODE && !seen[node]; node = tree->nodes->parent.at[node]) {
        seen[node] = true;
        self->weighty.at[tree->nodes->function.at[node]] = true;
    }
}

/* In any metric, and as the selection's steps leave the stacks. */
static void find_weighty(ShareSources *self)
{
    const Export *export = self->writer->export;
    const IdColumn *stacks[] = { &export->excerpt->trace->samples.stack,
                                 &export->excerpt->slice_stacks };
    bool *seen = ALLOC(bool, export->tree->nodes->parent.count);
    column_resize(&self->weighty, export->tree->function_count);
    for (size_t i = 0; i < COUNT_OF(stacks); i++)
        for (size_t row = 0; row < stacks[i]->count; row++)
            mark_path(self, stacks[i]->at[row], seen);
    free(seen);
}

ShareSources *share_sources_new(ShareWriter *writer)
{
    ShareSources *self = ALLOC(ShareSources, 1);
    self->writer = writer;
    find_weighty(self);
    return self;
}

static bool is_wanted(const ShareSources *self, Frame frame)
{
    const ExportRequest *request = self->writer->export->request;
    return frame.file && !request->no_source &&
           (request->whole ||
            (frame.function < self->weighty.count && self->weighty.at[frame.function]));
}

static void want_lines(ShareSources *self, UsedFile *used, Frame frame)
{
    column_push(&used->lines, (WantedLine){ frame.line, false });
    if (map_get(&self->known_functions, frame.function, frame.file) != NO_ID)
        return;
    map_put(&self->known_functions, frame.function, frame.file, 0);
    column_push(&used->functions, frame.function);
    const Frame definition = symbols_definition(self->writer->symbols, frame.function);
    if (definition.file == frame.file)
        column_push(&used->lines, (WantedLine){ definition.line, true });
}

void share_sources_use(ShareSources *self, Frame frame, const Location *location)
{
    Symbols *symbols = self->writer->symbols;
    if (!is_wanted(self, frame))
        return;
    if (map_get(&self->known_files, frame.file, 0) == NO_ID) {
        map_put(&self->known_files, frame.file, 0, (uint32_t)self->files.count);
        column_push(&self->files, (UsedFile){ .file = frame.file, .object = location->object });
    }
    UsedFile *used = &self->files.at[map_get(&self->known_files, frame.file, 0)];
    used->is_confirmed |= !location->file;
    if (!used->is_confirmed && used->searches++ < MAX_SEARCHES)
        used->is_confirmed = source_mentions(symbols_source(symbols, used->file, used->object),
                                             symbols_function(symbols, frame.function)->name);
    want_lines(self, used, frame);
}

/* False if there is nothing to write. */
static bool write_file(ShareWriter *writer, const UsedFile *used, const SourceText *source)
{
    Buffer part = { 0 };
    if (!writer->export->request->whole)
        source_excerpt(source, used->lines.at, used->lines.count, &part);
    const Text text = writer->export->request->whole ? source->text : buffer_text(&part);
    if (text.size)
        share_insert(writer, "source", sql_text(symbols_file_path(writer->symbols, used->file)),
                     sql_text(text));
    buffer_free(&part);
    return text.size > 0;
}

static void write_note(ShareWriter *writer, size_t count, Text message)
{
    if (count)
        share_insert(writer, "stats", sql_text(message),
                     sql_text(text_of(share_word(share_severities, WARNING_NOTE))),
                     sql_integer((int64_t)count));
}

/* Functions or files whose source went in. */
typedef struct {
    COLUMN(Text) names;
    COLUMN(int64_t) ranks; /* the lowest is the heaviest */
} Embedded;

static void name_heaviest(const Embedded *embedded, const char *noun, Buffer *phrase)
{
    const size_t count = embedded->names.count;
    IdColumn order = sort_order(embedded->ranks.at, count, 1);
    buffer_printf(phrase, "%zu %s%s (", count, noun, count == 1 ? "" : "s");
    for (size_t i = 0; i < MIN(count, MOST_NAMED); i++) {
        buffer_add(phrase, text_of(i ? ", " : ""));
        utf8_add_safe(phrase, embedded->names.at[order.at[i]]);
    }
    buffer_add(phrase, text_of(count > MOST_NAMED ? ", ...)" : ")"));
    column_free(&order);
}

/* A file ranks as its heaviest function does. `rows` maps functions to rows of `weights`. */
static void list_embedded(const ShareSources *self, const UsedFile *used, const Map *rows,
                          const Tally *weights, Embedded *files, Embedded *functions)
{
    Symbols *symbols = self->writer->symbols;
    int64_t best = 0;
    for (size_t i = 0; i < used->functions.count; i++) {
        const uint32_t row = map_get(rows, used->functions.at[i], 0);
        const int64_t rank = row == NO_ID ? 0 : -MAX(tally_self(weights, row)->value, 0);
        column_push(&functions->names,
                    function_bare_name(symbols_function(symbols, used->functions.at[i])));
        column_push(&functions->ranks, rank);
        best = MIN(best, rank);
    }
    column_push(&files->names, text_base_name(symbols_file_path(symbols, used->file)));
    column_push(&files->ranks, best);
}

static void name_sources(const ShareSources *self, const IdColumn *written)
{
    const Export *export = self->writer->export;
    Tally weights = tally_functions(export->tree);
    Map rows = { 0 };
    for (uint32_t row = 0; row < weights.keys.count; row++)
        map_put(&rows, weights.keys.at[row].function, 0, row);
    Embedded files = { 0 }, functions = { 0 };
    for (size_t i = 0; i < written->count; i++)
        list_embedded(self, &self->files.at[written->at[i]], &rows, &weights, &files, &functions);
    buffer_add(export->remarks, TEXT(", "));
    if (!export->request->whole) {
        buffer_add(export->remarks, TEXT("the source of "));
        name_heaviest(&functions, "function", export->remarks);
        buffer_add(export->remarks, TEXT(" from "));
    }
    name_heaviest(&files, export->request->whole ? "source file" : "file", export->remarks);
    column_free(&files.names);
    column_free(&files.ranks);
    column_free(&functions.names);
    column_free(&functions.ranks);
    map_free(&rows);
    tally_free(&weights);
}

static void remark(const ShareSources *self, const IdColumn *written, size_t changed)
{
    const Export *export = self->writer->export;
    if (written->count)
        name_sources(self, written);
    else
        buffer_add(export->remarks, TEXT(", no source"));
    if (changed)
        buffer_printf(export->remarks, " (%zu file%s changed since the recording)", changed,
                      changed == 1 ? " has" : "s have");
}

static void write_files(ShareSources *self)
{
    ShareWriter *writer = self->writer;
    IdColumn written = { 0 };
    size_t changed = 0, doubtful = 0;
    for (size_t i = 0; i < self->files.count && !writer->failed; i++) {
        const UsedFile *used = &self->files.at[i];
        const SourceText *source = symbols_source(writer->symbols, used->file, used->object);
        changed += source->changed;
        if (source->changed || source->problem || !source->text.size)
            continue;
        const bool came_with_trace = !source->path[0];
        if (!came_with_trace && !(used->is_confirmed && source_is_code(source))) {
            doubtful++;
        } else if (write_file(writer, used, source)) {
            column_push(&written, (uint32_t)i);
        }
    }
    write_note(
        writer, doubtful,
        TEXT("files were not embedded, as they do not look like the source of their functions"));
    write_note(writer, changed, TEXT("source files were not embedded, as they had changed"));
    remark(self, &written, changed);
    column_free(&written);
}

void share_sources_finish(ShareSources *self)
{
    write_files(self);
    for (size_t i = 0; i < self->files.count; i++) {
        column_free(&self->files.at[i].lines);
        column_free(&self->files.at[i].functions);
    }
    column_free(&self->files);
    column_free(&self->weighty);
    map_free(&self->known_files);
    map_free(&self->known_functions);
    free(self);
}
