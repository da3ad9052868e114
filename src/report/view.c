/* The list of views. */
#include "report/view.h"

#include "analysis/calls/tally.h"
#include "base/alloc.h"

#define LIST_VIEW(name) &name##_view,
static const View *const LIST[] = { VIEWS(LIST_VIEW) };

const View *view_at(size_t index)
{
    return index < COUNT_OF(LIST) ? LIST[index] : NULL;
}

const View *view_find(const char *name)
{
    const View *view;
    for (size_t i = 0; (view = view_at(i)); i++)
        if (strcmp(view->name, name) == 0)
            break;
    return view;
}

bool view_applies(const View *view, const Trace *trace, Error *error)
{
    return !view->applies || view->applies(trace, error);
}

bool view_build(const View *view, const ViewRequest *request, Report *report, Error *error)
{
    *report = (Report){ .view = view->name };
    return view_applies(view, request->profile->trace, error) &&
           view->build(request, report, error);
}

void report_advise(Report *report)
{
    if (report->own_tree)
        report_add_advice(report, report->own_tree);
}

FunctionId report_find_function(const CallTree *tree, Text pattern, Error *error)
{
    const FunctionId function = call_tree_find_function(tree, pattern, TEXT(""));
    if (function == NO_ID)
        fail(error, "no function in the selection matches %.*s; `report functions` lists them",
             TEXT_ARG(pattern));
    return function;
}
