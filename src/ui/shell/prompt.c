/* Questions that take a line of text. */
#include "ui/shell/prompt.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/alloc.h"

void prompt_open(Prompt *prompt, Pane *owner, Question question)
{
    prompt->owner = owner;
    prompt->handler = question.handler;
    prompt->value = question.value;
    prompt->is_path = question.is_path;
    prompt->recalled = prompt->history.count;
    buffer_cut(&prompt->label, 0);
    buffer_add(&prompt->label, text_of(question.label));
    line_editor_set(&prompt->editor, question.initial);
    prompt->is_suggestion = question.initial.size;
}

static void recall(Prompt *prompt, bool older)
{
    const size_t count = prompt->history.count;
    for (size_t at = prompt->recalled; (at = older ? at - 1 : at + 1) <= count;) {
        if (at == count || text_is(buffer_text(&prompt->label), prompt->history.at[at].label)) {
            line_editor_set(&prompt->editor,
                            text_of(at == count ? "" : prompt->history.at[at].text));
            prompt->recalled = at;
            return;
        }
    }
}

/* Appends what all the names in a directory that begin with `start` have in common after it.
 * Returns how many there are. */
static size_t add_common_rest(const char *directory, const char *start, Buffer *rest)
{
    DIR *listing = opendir(directory);
    size_t count = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (!text_starts(text_of(entry->d_name), start) || (entry->d_name[0] == '.' && !*start))
            continue;
        const char *other = entry->d_name + strlen(start);
        if (!count++)
            buffer_add(rest, text_of(other));
        size_t common = 0;
        while (common < rest->count && rest->at[common] == other[common])
            common++;
        while (common && (other[common] & 0xC0) == 0x80)
            common--;
        buffer_cut(rest, common);
    }
    if (listing)
        closedir(listing);
    return count;
}

static void complete_path(LineEditor *editor)
{
    Buffer path = { 0 }, rest = { 0 };
    browser_expand_path(buffer_string(&editor->text), &path);
    const char *typed = buffer_string(&path), *slash = strrchr(typed, '/');
    const char *start = slash ? slash + 1 : typed;
    char *directory = alloc_printf("%.*s.", (int)(start - typed), typed);
    const size_t count = add_common_rest(directory, start, &rest);
    buffer_add(&path, buffer_text(&rest));
    struct stat status;
    if (count == 1 && stat(buffer_string(&path), &status) == 0 && S_ISDIR(status.st_mode))
        buffer_add_char(&rest, '/');
    editor->caret = editor->text.count;
    line_editor_insert(editor, buffer_text(&rest));
    free(directory);
    buffer_free(&path);
    buffer_free(&rest);
}

/* The answer may open the next prompt. */
static void submit(Prompt *prompt)
{
    ReplyHandler *handler = prompt->handler;
    char *text = alloc_printf("%.*s", TEXT_ARG(text_trim(buffer_text(&prompt->editor.text))));
    if (*text)
        column_push(&prompt->history,
                    (Answered){ alloc_string(buffer_string(&prompt->label)), alloc_string(text) });
    prompt->handler = NULL;
    handler(prompt->owner, (Reply){ prompt->value, text });
    free(text);
}

/* Typing replaces the suggestion, Backspace removes it, and any other key keeps it for editing. */
static void settle_suggestion(Prompt *prompt, const Input *input)
{
    const Key key = input->kind == INPUT_KEY ? input->key : 0;
    if (input->kind == INPUT_PASTE || (key >= ' ' && key < KEY_ARROW_UP) || key == KEY_DELETE)
        line_editor_set(&prompt->editor, TEXT(""));
    prompt->is_suggestion = input->kind == INPUT_MOUSE;
}

void prompt_input(Prompt *prompt, const Input *input)
{
    const Key key = input->kind == INPUT_KEY ? input->key : 0;
    const bool was_empty = !prompt->editor.text.count;
    if (prompt->is_suggestion)
        settle_suggestion(prompt, input);
    if (key == KEY_ESCAPE || key == CONTROL('c') || key == CONTROL('g') ||
        (key == KEY_RUBOUT && was_empty))
        prompt->handler = NULL;
    else if (key == KEY_RETURN)
        submit(prompt);
    else if (key == KEY_TAB && prompt->is_path)
        complete_path(&prompt->editor);
    else if (!line_editor_input(&prompt->editor, input) &&
             (key == KEY_ARROW_UP || key == KEY_ARROW_DOWN))
        recall(prompt, key == KEY_ARROW_UP);
}

void prompt_draw(const Prompt *prompt, Surface row)
{
    surface_fill(row, 0, 0, row.width, PLAIN, ' ');
    const int x = surface_fit(row, 0, 0, row.width * 2 / 3, surface_style(row, ROLE_KEY),
                              buffer_text(&prompt->label));
    line_editor_draw(&prompt->editor, surface_part(row, x, 0, row.width - x, 1),
                     prompt->is_suggestion ? surface_style(row, ROLE_CURSOR) : PLAIN);
}

void prompt_free(Prompt *prompt)
{
    for (size_t i = 0; i < prompt->history.count; i++) {
        free(prompt->history.at[i].label);
        free(prompt->history.at[i].text);
    }
    column_free(&prompt->history);
    buffer_free(&prompt->label);
    line_editor_free(&prompt->editor);
}
