/* The stack of selections. */
#include "ui/shell/crumbs.h"

#include "base/alloc.h"

void crumbs_init(Crumbs *crumbs, const Selection *first)
{
    *crumbs = (Crumbs){ .depth = first->steps.count };
    for (size_t steps = 0; steps <= first->steps.count; steps++) {
        Selection crumb = selection_copy(first);
        while (crumb.steps.count > steps)
            selection_remove(&crumb, crumb.steps.count - 1);
        column_push(&crumbs->stack, crumb);
    }
}

static void truncate_stack(Crumbs *crumbs, size_t count)
{
    while (crumbs->stack.count > count)
        selection_free(&crumbs->stack.at[--crumbs->stack.count]);
}

void crumbs_free(Crumbs *crumbs)
{
    crumbs_end_preview(crumbs, false);
    truncate_stack(crumbs, 0);
    column_free(&crumbs->stack);
}

const Selection *crumbs_top(const Crumbs *crumbs)
{
    return &crumbs->stack.at[crumbs->depth];
}

const Selection *crumbs_shown(const Crumbs *crumbs)
{
    return crumbs->has_preview ? &crumbs->preview : crumbs_top(crumbs);
}

static bool narrows_alike(const Selection *a, const Selection *b)
{
    const Selection only_a = { .steps = a->steps, .base_time = a->base_time };
    const Selection only_b = { .steps = b->steps, .base_time = b->base_time };
    return selection_equal(&only_a, &only_b);
}

/* Gives `crumb` all of `model` but what narrows. */
static void show_like(Selection *crumb, const Selection *model)
{
    Selection mixed = *model;
    mixed.steps = crumb->steps;
    mixed.base_time = crumb->base_time;
    mixed = selection_copy(&mixed);
    selection_free(crumb);
    *crumb = mixed;
}

static void add_crumb(Crumbs *crumbs, Selection selection)
{
    crumbs_end_preview(crumbs, false);
    truncate_stack(crumbs, ++crumbs->depth);
    column_push(&crumbs->stack, selection);
    crumbs->chosen = crumbs->chosen < crumbs->depth ? crumbs->chosen : 0;
}

void crumbs_push(Crumbs *crumbs, Selection selection)
{
    if (narrows_alike(&selection, crumbs_top(crumbs))) {
        if (crumbs->has_preview && selection_equal(&selection, crumbs_top(crumbs)))
            crumbs_end_preview(crumbs, false);
        if (crumbs->has_preview)
            show_like(&crumbs->preview, &selection);
        selection_free(&crumbs->stack.at[crumbs->depth]);
        crumbs->stack.at[crumbs->depth] = selection;
        return;
    }
    add_crumb(crumbs, selection);
}

void crumbs_push_choice(Crumbs *crumbs, Selection selection)
{
    const Selection before = { .metrics = crumbs_top(crumbs)->metrics };
    if (selection_equal(&before, &(Selection){ .metrics = selection.metrics })) {
        crumbs_push(crumbs, selection);
        return;
    }
    add_crumb(crumbs, selection);
    crumbs->chosen = crumbs->depth;
}

void crumbs_preview(Crumbs *crumbs, Selection selection)
{
    crumbs_end_preview(crumbs, false);
    crumbs->preview = selection;
    crumbs->has_preview = true;
}

bool crumbs_end_preview(Crumbs *crumbs, bool keep)
{
    if (!crumbs->has_preview)
        return false;
    crumbs->has_preview = false;
    if (keep)
        crumbs_push(crumbs, crumbs->preview);
    else
        selection_free(&crumbs->preview);
    return true;
}

static void move_to(Crumbs *crumbs, size_t depth)
{
    Selection model = *crumbs_top(crumbs);
    if (crumbs->chosen == MAX(depth, crumbs->depth))
        model.metrics = crumbs->stack.at[depth].metrics;
    show_like(&crumbs->stack.at[depth], &model);
    crumbs->depth = depth;
}

bool crumbs_undo(Crumbs *crumbs)
{
    if (crumbs_end_preview(crumbs, false))
        return true;
    if (!crumbs->depth)
        return false;
    move_to(crumbs, crumbs->depth - 1);
    return true;
}

bool crumbs_redo(Crumbs *crumbs)
{
    if (crumbs->depth + 1 == crumbs->stack.count)
        return false;
    crumbs_end_preview(crumbs, false);
    move_to(crumbs, crumbs->depth + 1);
    return true;
}
