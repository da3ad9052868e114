/* regcomp and regexec, behind a judgement of their cost: neither can be interrupted, and a few
 * characters can make either exponential. */
#include "base/expression.h"

#include <locale.h>
#include <regex.h>

#include "base/alloc.h"

/* With the repetitions written out. Each wildcard after a loop can double the automaton's states,
 * and each anchor or empty alternative the work of compiling. */
enum {
    MAX_ATOMS = 500,
    MAX_WILDCARDS_WITH_LOOP = 12,
    MAX_EMPTY_WAYS = 8,
    MAX_DEPTH = 8,
    FEW_CHOICES = 6
};

struct Expression {
    regex_t plain, test;
};

typedef struct {
    int64_t atoms, wildcards, empty_ways;
    int64_t choices; /* alternatives, and copies that may be left out */
    bool may_be_empty;
} Cost;

typedef struct {
    Text rest;
    const char *fault;
} Scan;

static const char TOO_COMPLEX[] = "it is too complex";

static bool take(Scan *scan, char wanted)
{
    const bool is_next = scan->rest.size && scan->rest.at[0] == wanted;
    scan->rest = text_from(scan->rest, is_next);
    return is_next;
}

static bool take_one_of(Scan *scan, const char *wanted)
{
    while (*wanted && !take(scan, *wanted))
        wanted++;
    return *wanted;
}

static void skip_brackets(Scan *scan)
{
    take(scan, '^');
    take(scan, ']');
    while (scan->rest.size && !take(scan, ']')) {
        if (!take(scan, '['))
            scan->rest = text_from(scan->rest, 1);
        else if (take(scan, ':'))
            text_split(&scan->rest, ']');
        else if (take_one_of(scan, ".="))
            scan->fault = TOO_COMPLEX;
    }
}

static void add_cost(Cost *sum, Cost more)
{
    sum->atoms += more.atoms;
    sum->wildcards += more.wildcards;
    sum->empty_ways += more.empty_ways;
    sum->choices += more.choices;
}

static Cost scan_alternatives(Scan *scan, int depth);

static Cost scan_atom(Scan *scan, int depth)
{
    const Cost anchor = { 1, .empty_ways = 1, .may_be_empty = true },
               wildcard = { 1, .wildcards = 1 };
    if (take(scan, '(')) {
        if (take(scan, ')'))
            scan->fault = "() holds nothing";
        else if (depth == MAX_DEPTH)
            scan->fault = TOO_COMPLEX;
        Cost group = scan_alternatives(scan, depth + 1);
        group.empty_ways += group.may_be_empty;
        take(scan, ')');
        return group;
    }
    if (take(scan, '[')) {
        skip_brackets(scan);
        return wildcard;
    }
    const bool escaped = take(scan, '\\');
    if (take_one_of(scan, escaped ? "bB<>`'" : "^$"))
        return anchor;
    if (take_one_of(scan, escaped ? "wWsS" : "."))
        return wildcard;
    if (escaped && take_one_of(scan, "123456789"))
        scan->fault = "back-references are not supported";
    else if (escaped && take_one_of(scan, "dD"))
        scan->fault = "write [0-9] for a digit";
    else
        scan->rest = text_from(scan->rest, 1);
    return (Cost){ .atoms = 1 };
}

/* Takes `*`, `+`, `?` or `{M,N}`. `most` is negative for no limit. */
static bool take_repetition(Scan *scan, int64_t *least, int64_t *most)
{
    *least = text_starts(scan->rest, "+");
    *most = text_starts(scan->rest, "?") ? 1 : -1;
    if (!take(scan, '{'))
        return take_one_of(scan, "*+?");
    Text bounds = text_split(&scan->rest, '}');
    const bool is_range = text_find_char(bounds, ',') != TEXT_NOT_FOUND;
    const Text first = text_split(&bounds, ',');
    if ((first.size && !text_to_int(first, least)) || (bounds.size && !text_to_int(bounds, most)))
        scan->fault = "{} holds no count";
    *least = MIN(MAX(*least, 0), MAX_ATOMS + 1);
    *most = is_range ? MIN(*most, MAX_ATOMS + 1) : *least;
    return true;
}

static Cost scan_piece(Scan *scan, int depth)
{
    const Cost atom = scan_atom(scan, depth);
    int64_t least, most;
    if (scan->fault || !take_repetition(scan, &least, &most))
        return atom;
    const int64_t copies = most < 0 ? least + 1 : MAX(most, 1);
    const Cost piece = { atom.atoms * copies, atom.wildcards * copies, atom.empty_ways * copies,
                         .may_be_empty = !least,
                         .choices = atom.choices * copies +
                                    (most < 0 ? MAX_ATOMS : MAX(most - least, 0)) };
    if (atom.may_be_empty || take_repetition(scan, &least, &most))
        scan->fault = "it repeats a repetition, or what may be empty";
    else if (piece.atoms > MAX_ATOMS)
        scan->fault = TOO_COMPLEX;
    return piece;
}

static Cost scan_alternatives(Scan *scan, int depth)
{
    Cost cost = { 0 };
    bool is_empty = true;
    while (!scan->fault && scan->rest.size && !text_starts(scan->rest, ")")) {
        if (take(scan, '|')) {
            cost.choices++;
            cost.may_be_empty |= is_empty;
            cost.empty_ways += is_empty;
            is_empty = true;
        } else {
            const Cost piece = scan_piece(scan, depth);
            add_cost(&cost, piece);
            is_empty &= piece.may_be_empty;
        }
    }
    cost.may_be_empty |= is_empty;
    return cost;
}

/* Many choices of length cost as much as a loop. */
static bool loops(Cost cost)
{
    return cost.choices > FEW_CHOICES;
}

static bool judge(Text source, Cost *cost, Error *error)
{
    Scan scan = { .rest = source };
    *cost = scan_alternatives(&scan, 0);
    if (scan.fault || scan.rest.size)
        return fail(error, "%s", scan.fault ? scan.fault : "a ) has no (");
    return (cost->atoms <= MAX_ATOMS && cost->empty_ways <= MAX_EMPTY_WAYS &&
            (!loops(*cost) || cost->wildcards <= MAX_WILDCARDS_WITH_LOOP)) ||
           fail(error, "%s", TOO_COMPLEX);
}

/* Frees `source`. Only the browser sets a locale, and it must find what the commands find. */
static bool compile(regex_t *regex, char *source, int flags, Error *error)
{
    const locale_t bytes = newlocale(LC_ALL_MASK, "C", 0), before = uselocale(bytes);
    const int status = regcomp(regex, source, REG_EXTENDED | REG_ICASE | flags);
    uselocale(before);
    freelocale(bytes);
    free(source);
    if (status)
        regerror(status, regex, error->message, sizeof error->message);
    return !status;
}

Expression *expression_new(Text source, Error *error)
{
    Cost cost;
    Expression *self = ALLOC(Expression, 1);
    if (judge(source, &cost, error) &&
        compile(&self->plain, alloc_printf("%.*s", TEXT_ARG(source)), 0, error)) {
        /* regexec starts anew at each byte, which a loop would make quadratic. */
        char *test = alloc_printf("%s(%.*s)", loops(cost) ? "^.*" : "", TEXT_ARG(source));
        if (compile(&self->test, test, REG_NOSUB, error))
            return self;
        regfree(&self->plain);
    }
    free(self);
    return NULL;
}

void expression_free(Expression *expression)
{
    if (expression) {
        regfree(&expression->plain);
        regfree(&expression->test);
    }
    free(expression);
}

static bool run(const regex_t *regex, Text text, int flags, regmatch_t *match)
{
    char *string = alloc_printf("%.*s", TEXT_ARG(text));
    const bool found = regexec(regex, string, match != NULL, match, flags) == 0;
    free(string);
    return found;
}

bool expression_is_in(const Expression *expression, Text text)
{
    return expression && run(&expression->test, text, 0, NULL);
}

Text expression_find(const Expression *expression, Text text, size_t from)
{
    regmatch_t match;
    text = text_from(text, from);
    return run(&expression->plain, text, from ? REG_NOTBOL : 0, &match)
               ? text_from(text_head(text, (size_t)match.rm_eo), (size_t)match.rm_so)
               : TEXT("");
}
