/* Calls each process of a tree by its program, and by the argument that best tells it from the
 * program's other runs. No program's options are known, only how arguments tend to look. */
#include "base/alloc.h"
#include "model/builder_state.h"
#include "model/process_tree.h"

enum { COMM_BYTES = 15, FEW_BYTES = 16, LONGEST_WORD = 40, WORDS_TO_PROGRAM = 3 };

/* What speaks for a word. */
enum { FOR_NAME = 7, FOR_SOURCE = 6, FOR_RARE = 4, FOR_OUTPUT = 3, FOR_OPERAND = 1, FOR_FILE = 1 };

typedef struct {
    Builder *builder;
    Map commands; /* (program, command): those that were counted */
    Map runs;     /* by program: its distinct commands */
    Map uses;     /* (word, program): those of them that have the word */
    Map last_use; /* likewise, the last of them */
    Buffer label;
} Labeller;

static uint32_t count_of(const Map *counts, uint64_t wide, uint32_t narrow)
{
    const uint32_t count = map_get(counts, wide, narrow);
    return count == NO_ID ? 0 : count;
}

/* The kernel cuts a name short, and calls a script's process after the script. Leaves `arguments`
 * at what follows the program. */
static Text take_program(Text *arguments, Text name)
{
    Text rest = *arguments;
    text_word(arguments);
    for (int i = 0; i < WORDS_TO_PROGRAM && name.size; i++) {
        const Text word = text_base_name(text_word(&rest));
        if (text_equal(name.size == COMM_BYTES ? text_head(word, COMM_BYTES) : word, name)) {
            *arguments = rest;
            return word;
        }
    }
    return name;
}

/* What a label would show of a word: nothing of an option, or of a shell's syntax. */
static Text shown_part(Text word)
{
    while (word.size && strchr("/;'\")", word.at[word.size - 1]))
        word.size--;
    while (word.size && strchr("'\"(", word.at[0]))
        word = text_from(word, 1);
    if (text_starts(word, "-") ||
        text_is_among(word, "if then else fi for while in do done test cd set echo"))
        return TEXT("");
    for (size_t i = 0; i < word.size; i++)
        if ((uint8_t)word.at[i] < ' ' || strchr("=$&|<>{}[]`\\;*^%#!", word.at[i]))
            return TEXT("");
    word = text_base_name(word);
    return word.size <= LONGEST_WORD && !text_ends(word, ".") ? word : TEXT("");
}

static void count_words(Labeller *self, const Process *process)
{
    if (!process->command || map_get(&self->commands, process->name, process->command) != NO_ID)
        return;
    map_put(&self->commands, process->name, process->command, 0);
    map_put(&self->runs, process->name, 0, count_of(&self->runs, process->name, 0) + 1);
    for (Text words = builder_text(self->builder, process->command); words.size;) {
        const Text shown = shown_part(text_word(&words));
        const uint64_t hash = text_hash(shown);
        if (!shown.size || map_get(&self->last_use, hash, process->name) == process->command)
            continue;
        map_put(&self->last_use, hash, process->name, process->command);
        map_put(&self->uses, hash, process->name, count_of(&self->uses, hash, process->name) + 1);
    }
}

static bool is_rare(const Labeller *self, StringId program, Text shown)
{
    const uint32_t uses = count_of(&self->uses, text_hash(shown), program);
    return uses <= 1 || 2 * uses <= count_of(&self->runs, program, 0);
}

/* 0 for a word that should not be shown, such as a file with a made-up name in /tmp. */
static int merit(Text word, Text before, bool rare)
{
    const Text name = shown_part(word);
    const size_t dot = text_find_last(name, '.');
    const bool is_source =
        dot != TEXT_NOT_FOUND &&
        text_is_among(text_from(name, dot + 1), "c cc cpp cxx C m mm cu rs go zig swift java kt "
                                                "scala hs ml f f90 S py pl rb js ts sh tex proto");
    if (name.size < 2 || (!is_source && text_ends(text_directory(word), "/tmp/")))
        return 0;
    const bool follows_option = text_starts(before, "-");
    return 1 + FOR_SOURCE * is_source + FOR_RARE * rare + FOR_OUTPUT * text_is(before, "-o") +
           FOR_NAME * (follows_option && text_ends(before, "-name")) +
           FOR_OPERAND * !follows_option + FOR_FILE * (dot != TEXT_NOT_FOUND);
}

/* The first of the best; with `only_rare`, among operands that few other runs have. */
static Text best_word(const Labeller *self, StringId program, Text arguments, bool only_rare)
{
    Text best = TEXT(""), before = TEXT("");
    for (int most = 0; arguments.size;) {
        const Text word = text_word(&arguments);
        const bool rare = is_rare(self, program, shown_part(word));
        const int own = merit(word, before, rare);
        if (own > most && (!only_rare || (rare && !text_starts(before, "-")))) {
            most = own;
            best = shown_part(word);
        }
        before = word;
    }
    return best;
}

static void add_word(Buffer *label, Text word)
{
    if (word.size && label->count)
        buffer_add_char(label, ' ');
    buffer_add(label, word);
}

static StringId label_of(Labeller *self, const Process *process)
{
    Text arguments = builder_text(self->builder, process->command);
    buffer_cut(&self->label, 0);
    add_word(&self->label, take_program(&arguments, builder_text(self->builder, process->name)));
    arguments = text_trim(arguments);
    if (arguments.size <= FEW_BYTES) {
        add_word(&self->label, arguments);
    } else {
        const Text best = best_word(self, process->name, arguments, false);
        add_word(&self->label, best);
        if (best.size && !is_rare(self, process->name, best))
            add_word(&self->label, best_word(self, process->name, arguments, true));
    }
    return builder_string(self->builder, buffer_text(&self->label));
}

void builder_label_processes(Builder *builder)
{
    Process *processes = builder->trace->processes.at;
    ProcessTree tree = process_tree_new(builder->trace);
    Labeller self = { .builder = builder };
    for (size_t i = 0; i < tree.nodes.count; i++)
        count_words(&self, &processes[tree.nodes.at[i].process]);
    for (size_t i = 0; i < tree.nodes.count; i++) {
        Process *process = &processes[tree.nodes.at[i].process];
        process->label = process->command ? label_of(&self, process) : 0;
    }
    process_tree_free(&tree);
    map_free(&self.commands);
    map_free(&self.runs);
    map_free(&self.uses);
    map_free(&self.last_use);
    buffer_free(&self.label);
}
