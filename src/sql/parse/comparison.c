/* An operand is atoms with arithmetic between them. What is in a call's parentheses is not read. */
#include "sql/parse/comparison.h"

#define ARITHMETIC "+ - * / % & |"
#define FOLLOWERS                                                                                  \
    ") ; and or where group having window order limit union except intersect returning join left " \
    "right full inner cross natural"

enum { MAX_DEPTH = 16 };

static bool take_if(Text *rest, const char *spellings)
{
    return sql_token_is_any(sql_token_peek(*rest), spellings) && sql_token_next(rest).kind;
}

static Text taken(const char *start, Text rest)
{
    return (Text){ start, (size_t)(rest.at - start) };
}

static bool take_operand(Text *rest, size_t depth, SqlOperand *operand);

static bool take_atom(Text *rest, size_t depth, SqlOperand *atom)
{
    const SqlToken first = sql_token_peek(*rest);
    if (take_if(rest, "(")) {
        Text inside = *rest;
        if (depth < MAX_DEPTH && take_operand(&inside, depth + 1, atom) && take_if(&inside, ")")) {
            *rest = inside;
            return true;
        }
        *atom = (SqlOperand){ OPERAND_OTHER, first.text };
        return sql_token_close(rest);
    }
    if (first.kind == TOKEN_END || first.kind == TOKEN_SYMBOL ||
        sql_token_is_any(first, "not case select values with distinct all"))
        return false;
    sql_token_column(rest);
    atom->kind = first.kind == TOKEN_NUMBER ? OPERAND_EXPRESSION : OPERAND_COLUMN;
    const bool is_call = take_if(rest, "(");
    if (is_call)
        atom->kind = sql_token_is(first, "cast") ? OPERAND_OTHER : OPERAND_EXPRESSION;
    const bool is_whole = !is_call || sql_token_close(rest);
    atom->text = taken(first.text.at, *rest);
    return is_whole;
}

static bool take_operand(Text *rest, size_t depth, SqlOperand *operand)
{
    const char *start = sql_token_peek(*rest).text.at;
    size_t operators = 0;
    do {
        while (take_if(rest, "+ - ~"))
            operators++;
        if (!take_atom(rest, depth, operand))
            return false;
    } while (take_if(rest, ARITHMETIC) && ++operators);
    if (operators)
        *operand = (SqlOperand){ OPERAND_EXPRESSION, taken(start, *rest) };
    return true;
}

bool sql_comparison_read(Text rest, SqlComparison *comparison)
{
    const char *start = sql_token_peek(rest).text.at;
    SqlOperand *operands = comparison->operands;
    if (!take_operand(&rest, 0, &operands[0]))
        return false;
    const SqlToken sign = sql_token_next(&rest);
    take_if(&rest, "=");
    if (!sql_token_is_any(sign, "< > = between") || !take_operand(&rest, 0, &operands[1]))
        return false;
    comparison->count = sql_token_is(sign, "between") ? 3 : 2;
    if (comparison->count == 3 && !(take_if(&rest, "and") && take_operand(&rest, 0, &operands[2])))
        return false;
    comparison->signs[1] = sql_token_is(sign, "<") ? -1 : !sql_token_is(sign, "=");
    comparison->signs[2] = -1;
    comparison->text = taken(start, rest);
    const SqlToken after = sql_token_peek(rest);
    return after.kind == TOKEN_END || sql_token_is_any(after, FOLLOWERS);
}
