/* Compiles a pattern. */
#include "base/alloc.h"
#include "base/utf8.h"
#include "sql/engine/regexp_program.h"

enum { MAX_DEPTH = 100, MAX_STEPS = 100000, MAX_STACKED_REPEATS = 4, ENDLESS = -1 };

typedef struct {
    Regexp *regexp;
    Text rest;
    bool ignores_case;
    bool has_group;
    int depth;
    const char *fault;
} Compiler;

/* Pairs of first and last characters. Those with a letter are also written as \d. */
static const struct {
    const char *name;
    char letter;
    Text ranges;
} classes[] = {
#define CLASS(name, letter, ranges)   \
    {                                 \
        "[:" name ":]", letter,       \
        {                             \
            ranges, sizeof ranges - 1 \
        }                             \
    }
    CLASS("alnum", 0, "09AZaz"),   CLASS("alpha", 0, "AZaz"),
    CLASS("blank", 0, "\t\t  "),   CLASS("cntrl", 0, "\0\37\177\177"),
    CLASS("digit", 'd', "09"),     CLASS("graph", 0, "!~"),
    CLASS("lower", 0, "az"),       CLASS("print", 0, " ~"),
    CLASS("punct", 0, "!/:@[`{~"), CLASS("space", 's', "\t\r  "),
    CLASS("upper", 0, "AZ"),       CLASS("word", 'w', "09AZ__az"),
    CLASS("xdigit", 0, "09AFaf"),
};

static void refuse(Compiler *compiler, const char *fault)
{
    compiler->fault = compiler->fault ? compiler->fault : fault;
    compiler->rest.size = 0;
}

static bool take(Compiler *compiler, const char *prefix)
{
    if (!text_starts(compiler->rest, prefix))
        return false;
    compiler->rest = text_from(compiler->rest, strlen(prefix));
    return true;
}

static bool comes_one_of(const Compiler *compiler, const char *characters)
{
    return compiler->rest.size && *compiler->rest.at && strchr(characters, *compiler->rest.at);
}

static int32_t here(const Compiler *compiler)
{
    return (int32_t)compiler->regexp->steps.count;
}

static void emit(Compiler *compiler, RegexpOp op, int32_t x, int32_t y)
{
    column_push(&compiler->regexp->steps, (RegexpStep){ op, x, y, compiler->ignores_case });
    if (here(compiler) > MAX_STEPS)
        refuse(compiler, "too complex");
}

static void add_range(Compiler *compiler, uint32_t first, uint32_t last)
{
    column_push(&compiler->regexp->ranges, (RegexpRange){ first, last });
}

static void add_class(Compiler *compiler, Text ranges, bool is_negated)
{
    uint32_t after = 0;
    for (size_t i = 0; i < ranges.size; i += 2) {
        const uint32_t first = (uint8_t)ranges.at[i], last = (uint8_t)ranges.at[i + 1];
        add_range(compiler, is_negated ? after : first, is_negated ? first - 1 : last);
        after = last + 1;
    }
    if (is_negated)
        add_range(compiler, after, UINT32_MAX);
}

static bool take_class(Compiler *compiler)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        const char letter = classes[i].letter;
        const bool is_negated = letter && take(compiler, (char[]){ '\\', (char)(letter ^ ' '), 0 });
        if (is_negated || take(compiler, classes[i].name) ||
            (letter && take(compiler, (char[]){ '\\', letter, 0 }))) {
            add_class(compiler, classes[i].ranges, is_negated);
            return true;
        }
    }
    return false;
}

static uint32_t take_character(Compiler *compiler)
{
    static const char letters[] = "tnvfr";
    const bool is_escaped = take(compiler, "\\");
    if (!compiler->rest.size) {
        refuse(compiler, "it ends too early");
        return 0;
    }
    const bool is_control = is_escaped && comes_one_of(compiler, letters);
    if (is_escaped && comes_one_of(compiler, "123456789"))
        refuse(compiler, "back-references are not supported");
    else if (is_escaped && comes_one_of(compiler, "pPQ"))
        refuse(compiler, "\\p and \\Q are not supported");
    uint64_t code = 0;
    if (compiler->rest.size > 2 && is_escaped && *compiler->rest.at == 'x' &&
        text_to_hex((Text){ compiler->rest.at + 1, 2 }, &code))
        compiler->rest = text_from(compiler->rest, 3);
    else if (compiler->rest.size)
        code = utf8_next(&compiler->rest);
    return is_control ? '\t' + (uint32_t)(strchr(letters, (int)code) - letters) : (uint32_t)code;
}

static void take_member(Compiler *compiler)
{
    if (take_class(compiler))
        return;
    if (text_starts(compiler->rest, "[:"))
        refuse(compiler, "no such class of characters");
    const uint32_t first = take_character(compiler);
    const bool is_range = !text_starts(compiler->rest, "-]") && take(compiler, "-");
    const uint32_t last = is_range ? take_character(compiler) : first;
    if (last < first)
        refuse(compiler, "a range ends before it begins");
    add_range(compiler, first, last);
}

static void compile_set(Compiler *compiler)
{
    const int32_t first = (int32_t)compiler->regexp->ranges.count;
    const RegexpOp op = take(compiler, "^") ? OP_NOT_SET : OP_SET;
    do
        take_member(compiler);
    while (!compiler->fault && !take(compiler, "]"));
    emit(compiler, op, first, (int32_t)compiler->regexp->ranges.count);
}

static void compile_choice(Compiler *compiler);

static void compile_group(Compiler *compiler)
{
    const bool ignored_case = compiler->ignores_case;
    compiler->ignores_case |= text_starts(compiler->rest, "?i:");
    const bool is_plain = take(compiler, "?:") || take(compiler, "?i:");
    const bool is_first = !is_plain && !compiler->has_group;
    compiler->has_group |= is_first;
    if (comes_one_of(compiler, "?"))
        refuse(compiler, "of (?...) only (?:...), (?i) and (?i:...) are supported");
    if (++compiler->depth > MAX_DEPTH)
        refuse(compiler, "too complex");
    if (is_first)
        emit(compiler, OP_MARK, MARK_GROUP_START, 0);
    compile_choice(compiler);
    if (is_first)
        emit(compiler, OP_MARK, MARK_GROUP_END, 0);
    if (!take(compiler, ")"))
        refuse(compiler, "a ( is not closed");
    compiler->depth--;
    compiler->ignores_case = ignored_case;
}

static bool compile_place(Compiler *compiler)
{
    static const char *const spellings[] = { "^",   "\\A", "\\`", "$",   "\\z",
                                             "\\'", "\\b", "\\B", "\\<", "\\>" };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (take(compiler, spellings[i])) {
            emit(compiler, OP_PLACE, "^^^$$$bB<>"[i], 0);
            return true;
        }
    }
    return false;
}

static void compile_atom(Compiler *compiler)
{
    const int32_t ranges = (int32_t)compiler->regexp->ranges.count;
    if (comes_one_of(compiler, "*+?"))
        refuse(compiler, "there is nothing to repeat");
    else if (take(compiler, "(?i)"))
        compiler->ignores_case = true;
    else if (take(compiler, "("))
        compile_group(compiler);
    else if (take(compiler, "["))
        compile_set(compiler);
    else if (take(compiler, "."))
        emit(compiler, OP_NOT_SET, 0, 0);
    else if (take_class(compiler))
        emit(compiler, OP_SET, ranges, (int32_t)compiler->regexp->ranges.count);
    else if (!compile_place(compiler))
        emit(compiler, OP_CHARACTER, (int32_t)take_character(compiler), 0);
}

typedef struct {
    int64_t least, most;
} Repeats;

/* A brace that begins no count stands for itself. */
static bool take_repeats(Compiler *compiler, Repeats *repeats)
{
    enum { LONGEST_COUNTS = 40 };
    if (comes_one_of(compiler, "*+?")) {
        const uint32_t sign = utf8_next(&compiler->rest);
        *repeats = (Repeats){ sign == '+', sign == '?' ? 1 : ENDLESS };
        return true;
    }
    const size_t end = text_find_char(text_head(compiler->rest, LONGEST_COUNTS), '}');
    if (!comes_one_of(compiler, "{") || end == TEXT_NOT_FOUND || end == 1)
        return false;
    Text most = { compiler->rest.at + 1, end - 1 };
    const Text least = text_split(&most, ',');
    *repeats = (Repeats){ 0, ENDLESS };
    if ((least.size && !text_to_int(least, &repeats->least)) ||
        (most.size && !text_to_int(most, &repeats->most)))
        return false;
    if (least.size == end - 1)
        repeats->most = repeats->least;
    compiler->rest = text_from(compiler->rest, end + 1);
    if (repeats->least < 0 || (most.size && repeats->most < repeats->least))
        refuse(compiler, "a range ends before it begins");
    return true;
}

static void emit_fork(Compiler *compiler, int32_t again, int32_t onward, bool is_lazy)
{
    emit(compiler, OP_FORK, is_lazy ? onward : again, is_lazy ? again : onward);
}

/* Writes the code from `start` on out as often as it may occur. */
static void repeat(Compiler *compiler, int32_t start, Repeats repeats, bool is_lazy)
{
    const int32_t size = here(compiler) - start;
    const int64_t copies = repeats.most == ENDLESS ? MAX(repeats.least, 1) : repeats.most;
    if (copies > MAX_STEPS || start + copies * (size + 1) > MAX_STEPS)
        refuse(compiler, "too complex");
    if (compiler->fault || !size)
        return;
    COLUMN(RegexpStep) code = { 0 };
    column_append(&code, compiler->regexp->steps.at + start, (size_t)size);
    compiler->regexp->steps.count = (size_t)start;
    for (int32_t i = 0; i < copies; i++) {
        if (i >= repeats.least)
            emit_fork(compiler, 1, (int32_t)(copies - i) * (size + 1) + (repeats.most == ENDLESS),
                      is_lazy);
        column_append(&compiler->regexp->steps, code.at, code.count);
    }
    if (repeats.most == ENDLESS)
        emit_fork(compiler, -size, 1, is_lazy);
    column_free(&code);
}

static void compile_sequence(Compiler *compiler)
{
    while (compiler->rest.size && !comes_one_of(compiler, compiler->depth ? "|)" : "|")) {
        const int32_t start = here(compiler);
        compile_atom(compiler);
        Repeats repeats;
        for (int stacked = 1; take_repeats(compiler, &repeats); stacked++) {
            repeat(compiler, start, repeats, take(compiler, "?"));
            if (stacked > MAX_STACKED_REPEATS)
                refuse(compiler, "too complex");
        }
    }
}

/* Each alternative is led by a fork to the next, which for the last becomes a step onward. */
static void compile_choice(Compiler *compiler)
{
    IdColumn exits = { 0 };
    for (;;) {
        const int32_t fork = here(compiler);
        emit(compiler, OP_JUMP, 1, 0);
        compile_sequence(compiler);
        if (!take(compiler, "|"))
            break;
        column_push(&exits, (uint32_t)here(compiler));
        emit(compiler, OP_JUMP, 0, 0);
        compiler->regexp->steps.at[fork] = (RegexpStep){ OP_FORK, 1, .y = here(compiler) - fork };
    }
    for (size_t i = 0; i < exits.count; i++)
        compiler->regexp->steps.at[exits.at[i]].x = here(compiler) - (int32_t)exits.at[i];
    column_free(&exits);
}

Regexp *regexp_new(Text pattern, bool ignores_case, Error *error)
{
    enum { SHOWN = 80 };
    Compiler compiler = { ALLOC(Regexp, 1), pattern, .ignores_case = ignores_case };
    compile_choice(&compiler);
    emit(&compiler, OP_MATCH, 0, 0);
    column_resize(&compiler.regexp->visits, compiler.regexp->steps.count);
    if (!compiler.fault)
        return compiler.regexp;
    fail(error, "regexp '%.*s': %s", TEXT_ARG(text_head(pattern, SHOWN)), compiler.fault);
    regexp_free(compiler.regexp);
    return NULL;
}

void regexp_free(Regexp *regexp)
{
    column_free(&regexp->steps);
    column_free(&regexp->ranges);
    column_free(&regexp->paths);
    column_free(&regexp->next_paths);
    column_free(&regexp->forks);
    column_free(&regexp->visits);
    free(regexp);
}
