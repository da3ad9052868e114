/* Puts the weights of addresses on instructions, and lays out jump arrows. */
#include "analysis/calls/disasm.h"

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

/* The instruction at a location, or NO_ID. */
static uint32_t instruction_at(const Disassembly *code, const Location *location)
{
    const Range *range = location->object == code->object
                             ? ranges_find(&code->by_recorded, location->address)
                             : NULL;
    return range ? range->value : NO_ID;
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
        const uint32_t at = instruction_at(code, location);
        for (size_t i = 0; at != NO_ID && i < width; i++) {
            weight_add(&weights->self.at[at * width + i], tally_self(addresses, row)[i]);
            weight_add(&weights->total.at[at * width + i], tally_total(addresses, row)[i]);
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

/* ---- Callees ---- */

typedef struct {
    uint32_t instruction;
    FunctionId function;
    int64_t samples;
} SeenCall;

typedef COLUMN(SeenCall) SeenCalls;

/* How many of the selected samples passed from each instruction into each function. */
static SeenCalls count_calls(const CallTree *tree, const Disassembly *code)
{
    const Trace *trace = tree->profile->trace;
    const Stacks *stacks = &trace->stacks;
    const StackTotals *own = &tree->measures[0].stacks;
    int64_t *samples = ALLOC(int64_t, stacks->parent.count);
    for (size_t i = 0; i < own->count; i++)
        if (call_tree_stack_node(tree, own->at[i].id) != NO_ID)
            samples[own->at[i].id] += own->at[i].count;

    SeenCalls calls = { 0 };
    Map known = { 0 };
    for (StackId stack = (StackId)stacks->parent.count - 1; stack; stack--) {
        const StackId parent = stacks->parent.at[stack];
        if (!samples[stack])
            continue;
        samples[parent] += samples[stack];
        const uint32_t at = instruction_at(code, &trace->locations.at[stacks->location.at[parent]]);
        if (at == NO_ID || code->instructions.at[at].flow != CONTROL_CALL)
            continue;
        const FunctionId function =
            symbols_function_of(tree->profile->symbols, stacks->location.at[stack]);
        if (map_get(&known, function, at) == NO_ID) {
            map_put(&known, function, at, (uint32_t)calls.count);
            column_push(&calls, (SeenCall){ at, function, 0 });
        }
        calls.at[map_get(&known, function, at)].samples += samples[stack];
    }
    map_free(&known);
    free(samples);
    return calls;
}

static void add_seen_callees(const CallTree *tree, AnnotatedCode *annotated)
{
    SeenCalls calls = count_calls(tree, &annotated->code);
    int64_t *most = ALLOC(int64_t, annotated->callees.count);
    for (size_t i = 0; i < calls.count; i++) {
        const SeenCall *call = &calls.at[i];
        Callee *callee = &annotated->callees.at[call->instruction];
        callee->others += callee->function != NO_ID;
        if (call->samples > most[call->instruction]) {
            most[call->instruction] = call->samples;
            callee->function = call->function;
        }
    }
    free(most);
    column_free(&calls);
}

/* The samples tell where an indirect call or a PLT stub leads. A direct target's name tells better:
 * a stack may lack that function, if it had no frame or left by a jump. */
static void find_callees(const CallTree *tree, AnnotatedCode *annotated)
{
    const Disassembly *code = &annotated->code;
    for (size_t i = 0; i < code->instructions.count; i++)
        column_push(&annotated->callees, (Callee){ .function = NO_ID });
    add_seen_callees(tree, annotated);

    const Trace *trace = tree->profile->trace;
    const Text object = trace_text(trace, trace->objects.at[code->object].name);
    Tally functions = tally_functions(tree);
    Map by_name = { 0 }; /* and by whether it is in this object */
    for (size_t row = 0; row < functions.keys.count; row++) {
        const FunctionId function = functions.keys.at[row].function;
        const FunctionInfo info = call_tree_function(tree, function);
        map_put(&by_name, text_hash(info.name), text_equal(info.object, object), function);
    }
    for (size_t i = 0; i < code->instructions.count; i++) {
        const Text name = code->instructions.at[i].target_name;
        const bool is_stub = text_ends(name, "@plt");
        const Text real = text_head(name, name.size - (is_stub ? strlen("@plt") : 0));
        const FunctionId named = map_get(&by_name, text_hash(real), !is_stub);
        if (name.size && named != NO_ID)
            annotated->callees.at[i] = (Callee){ .function = named };
    }
    map_free(&by_name);
    tally_free(&functions);
}

/* ---- Arrows ---- */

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
        find_callees(tree, annotated);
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
    column_free(&annotated->callees);
    column_free(&annotated->arrows);
}
