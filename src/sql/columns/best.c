/* Each thread keeps a heap of the best rows that it has seen, with the worst of those on top. After
 * a piece, it hands over the ones that are new. */
#include "sql/columns/best.h"

#include "base/sort.h"
#include "sql/columns/pass.h"

typedef struct {
    const Run *run;
    const Query *query;
    IdColumn *rows;
} Best;

typedef struct {
    ScalarColumn entries; /* each is the keys of a row, and then the row */
    IdColumn heap;        /* where entries begin */
    uint32_t spare;       /* the entry that is not in the heap */
    int64_t handed;       /* the rows before this one were handed over */
} Part;

static bool is_worse(const Best *best, const Part *part, uint32_t a, uint32_t b)
{
    const Scalar *x = &part->entries.at[a], *y = &part->entries.at[b];
    const SqlExpr *term = best->query->terms;
    for (size_t k = 0; k < best->query->keys.count; k++, x++, y++, term = term->next) {
        const int order = run_compare_by(best->run, term, *x, *y);
        if (order)
            return order > 0;
    }
    return x->bits > y->bits;
}

static void push_spare(const Best *best, Part *part)
{
    column_push(&part->heap, 0);
    uint32_t *heap = part->heap.at;
    size_t at = part->heap.count - 1;
    for (; at && is_worse(best, part, part->spare, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = part->spare;
    part->spare = (uint32_t)part->entries.count;
}

static void replace_worst(const Best *best, Part *part)
{
    uint32_t *heap = part->heap.at;
    const uint32_t entry = part->spare;
    part->spare = heap[0];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < part->heap.count; at = child) {
        child += child + 1 < part->heap.count && is_worse(best, part, heap[child + 1], heap[child]);
        if (!is_worse(best, part, heap[child], entry))
            break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

static void add(void *result, void *context, Batch *batch)
{
    const Best *best = result;
    const Query *query = best->query;
    Part *part = context;
    const size_t width = query->keys.count;
    for (size_t k = 0; k < width; k++)
        batch_evaluate(batch, query->keys.at[k]);
    const Vector *first = batch_vector(batch, query->keys.at[0]);
    for (size_t i = 0; i < batch->count; i++) {
        const bool is_full = part->heap.count == query->limit;
        if (is_full && run_compare_by(best->run, query->terms, vector_scalar(first, i),
                                      part->entries.at[part->heap.at[0]]) > 0)
            continue;
        *column_reach(&part->entries, part->spare + width) =
            integer_scalar(batch->rows[query->root->number][i]);
        for (size_t k = 0; k < width; k++)
            part->entries.at[part->spare + k] =
                vector_scalar(batch_vector(batch, query->keys.at[k]), i);
        if (!is_full)
            push_spare(best, part);
        else if (is_worse(best, part, part->heap.at[0], part->spare))
            replace_worst(best, part);
    }
}

static void commit(void *result, void *context)
{
    const Best *best = result;
    Part *part = context;
    const int64_t handed = part->handed;
    for (size_t i = 0; i < part->heap.count; i++) {
        const int64_t row = part->entries.at[part->heap.at[i] + best->query->keys.count].bits;
        if (row >= handed)
            column_push(best->rows, (uint32_t)row);
        part->handed = MAX(part->handed, row + 1);
    }
}

static void release(void *context)
{
    Part *part = context;
    column_free(&part->entries);
    column_free(&part->heap);
}

void best_find(Run *run, const Query *query, IdColumn *rows)
{
    static const Sink sink = { sizeof(Part), add, commit, .release = release };
    pass_run(run, query, &sink, &(Best){ run, query, rows });
    SORT_BY(rows, i, rows->at[i], run->host.data->jobs);
}
