/* Puts the weights of addresses on instructions, and lays out jump arrows. */
#include "analysis/disasm.h"

#include "base/alloc.h"
#include "base/numbers.h"
#include "base/sort.h"

/* A longer arrow would only be a line across the screen. */
enum { LONGEST_ARROW = 1000 };

static IdColumn heaviest_locations(const Tally *addresses)
{
    int64_t *keys = ALLOC(int64_t, addresses->keys.count);
    for (size_t row = 0; row < addresses->keys.count; row++)
        keys[row] = wrapping_subtract(0, tally_total(addresses, row)->value);
    IdColumn order = sort_order(keys, addresses->keys.count, 1);
    for (size_t i = 0; i < order.count; i++)
        order.at[i] = addresses->keys.at[order.at[i]].id;
    free(keys);
    return order;
}

static void add_weights(const CallTree *tree, const Tally *addresses, AnnotatedCode *annotated)
{
    const Disassembly *code = &annotated->code;
    Tally *weights = &annotated->weights;
    const size_t width = weights->measure_count = tree->measure_count;
    for (size_t i = 0; i < code->instructions.count; i++)
        column_push(&weights->keys, (TallyKey){ .address = code->instructions.at[i].recorded });
    column_resize(&weights->self, weights->keys.count * width);
    column_resize(&weights->total, weights->keys.count * width);
    for (size_t row = 0; row < addresses->keys.count; row++) {
        const Location *location = &tree->profile->trace->locations.at[addresses->keys.at[row].id];
        const Range *range = ranges_find(&code->by_recorded, location->address);
        for (size_t i = 0; range && location->object == code->object && i < width; i++) {
            weight_add(&weights->self.at[range->value * width + i], tally_self(addresses, row)[i]);
            weight_add(&weights->total.at[range->value * width + i],
                       tally_total(addresses, row)[i]);
        }
    }
}

/* The most self weight; among equals, the most in total. */
static size_t find_hottest(const Tally *weights)
{
    size_t best = 0;
    for (size_t row = 1; row < weights->keys.count; row++) {
        const int64_t self = tally_self(weights, row)->value,
                      most = tally_self(weights, best)->value;
        if (self != most ? self > most
                         : tally_total(weights, row)->value > tally_total(weights, best)->value)
            best = row;
    }
    return best;
}

static void find_targets(AnnotatedCode *annotated)
{
    const Disassembly *code = &annotated->code;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const Instruction *instruction = &code->instructions.at[i];
        const uint64_t recorded =
            instruction->target + (instruction->recorded - instruction->address);
        const Range *range = instruction->target ? ranges_find(&code->by_recorded, recorded) : NULL;
        column_push(&annotated->targets, range ? range->value : NO_ID);
    }
}

/* Takes the innermost lane that is free all the way, if there is one. */
static void draw_arrow(AnnotatedCode *annotated, uint32_t from, uint32_t to)
{
    Arrows *rows = annotated->arrows.at;
    const uint32_t top = MIN(from, to), bottom = MAX(from, to);
    unsigned taken = 0;
    rows[to].is_target = true;
    if (top == bottom || bottom - top > LONGEST_ARROW)
        return;
    for (uint32_t row = top; row <= bottom; row++)
        taken |= rows[row].up | rows[row].down;
    const unsigned lane = (unsigned)__builtin_ctz(~taken);
    if (lane >= MAX_ARROW_LANES)
        return;
    const uint8_t bit = (uint8_t)(1u << lane);
    for (uint32_t row = top; row < bottom; row++) {
        rows[row].down |= bit;
        rows[row + 1].up |= bit;
    }
    rows[top].joined |= bit;
    rows[bottom].joined |= bit;
    annotated->lane_count = MAX(annotated->lane_count, lane + 1);
}

/* Short jumps go first, so that loops nest as they do in the source. */
static void draw_arrows(AnnotatedCode *annotated)
{
    const IdColumn *targets = &annotated->targets;
    int64_t *lengths = ALLOC(int64_t, targets->count);
    for (uint32_t row = 0; row < targets->count; row++)
        lengths[row] = MAX(row, targets->at[row]) - MIN(row, targets->at[row]);
    IdColumn order = sort_order(lengths, targets->count, 1);
    column_resize(&annotated->arrows, targets->count);
    for (size_t i = 0; i < order.count; i++) {
        const uint32_t row = order.at[i];
        if (targets->at[row] != NO_ID && annotated->code.instructions.at[row].flow == CONTROL_JUMP)
            draw_arrow(annotated, row, targets->at[row]);
    }
    column_free(&order);
    free(lengths);
}

bool annotate_function(const CallTree *tree, FunctionId function, AnnotatedCode *annotated,
                       Error *error)
{
    *annotated = (AnnotatedCode){ .weights.measure_count = tree->measure_count };
    if (function == NO_ID || call_tree_function(tree, function).profile != tree->profile)
        return fail(error, "this function is not in the profile");
    Symbols *symbols = tree->profile->symbols;
    Tally addresses = tally_addresses(tree, function);
    IdColumn locations = heaviest_locations(&addresses);
    if (!locations.count && function)
        column_push(&locations, symbols_function(symbols, function)->location);
    const bool decoded = symbols_disassemble(symbols, function, locations.at, locations.count,
                                             &annotated->code, error);
    if (decoded) {
        add_weights(tree, &addresses, annotated);
        annotated->hottest = find_hottest(&annotated->weights);
        find_targets(annotated);
        draw_arrows(annotated);
    }
    column_free(&locations);
    tally_free(&addresses);
    return decoded;
}

void annotated_code_free(AnnotatedCode *annotated)
{
    disassembly_free(&annotated->code);
    tally_free(&annotated->weights);
    column_free(&annotated->targets);
    column_free(&annotated->arrows);
}

FunctionId annotated_code_callee(const CallTree *tree, const Instruction *instruction)
{
    const Text name = instruction->target_name;
    if (!name.size)
        return NO_ID;
    const Text real = text_head(name, name.size - (text_ends(name, "@plt") ? strlen("@plt") : 0));
    const FunctionId function = call_tree_find_function(tree, real, TEXT(""));
    return function != NO_ID ? function : call_tree_find_function(tree, name, TEXT(""));
}
