/* ncurses turns each canvas into the fewest bytes. Input is read and decoded here instead, so that
 * Esc answers at once and the mouse works whatever TERM says. */
#include "ui/term/terminal.h"

#include <ctype.h>
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <term.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/utf8.h"
#include "ui/term/glyphs.h"
#include "ui/term/signals.h"
#include "ui/term/terminfo.h"

#define MOUSE_ON "\033[?1000h\033[?1002h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1002l\033[?1000l"
#define PASTE_ON "\033[?2004h"
#define PASTE_OFF "\033[?2004l"

/* Milliseconds. */
enum { ESCAPE_PATIENCE = 15, SEQUENCE_PATIENCE = 1000, DOUBLE_CLICK_TIME = 400 };

struct Terminal {
    SCREEN *screen;
    FILE *keyboard;
    int wake[2];
    Rescue rescue;
    unsigned colours;
    Repertoire repertoire;
    bool is_emulator; /* it understands or ignores xterm's private sequences */
    bool mouse;

    Buffer pending;
    size_t consumed;
    Mouse last_press;
    int64_t last_press_time;
};

int64_t terminal_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void send_private(const Terminal *terminal, const char *sequence)
{
    if (terminal->is_emulator)
        file_write(STDOUT_FILENO, sequence, strlen(sequence));
}

static void fit_window(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, TRUE);
}

static void take_terminal(Terminal *terminal)
{
    reset_prog_mode();
    fit_window();
    send_private(terminal, terminal->mouse ? PASTE_ON MOUSE_ON : PASTE_ON);
}

static void give_back_terminal(Terminal *terminal)
{
    send_private(terminal, MOUSE_OFF PASTE_OFF);
    endwin();
}

/* A newterm that fails leaks, so ask first. */
static bool is_described(void)
{
    int status;
    return setupterm(NULL, STDOUT_FILENO, &status) == OK && del_curterm(cur_term) == OK;
}

static SCREEN *open_screen(FILE *keyboard, Text name)
{
    SCREEN *screen = name.size && is_described() ? newterm(NULL, stdout, keyboard) : NULL;
    if (screen)
        return screen;
    const bool is_rich = text_find(name, "256") != TEXT_NOT_FOUND || getenv("COLORTERM");
    char *entry = terminfo_built_in(is_rich ? 256 : 8);
    char *before = getenv("TERMINFO") ? alloc_string(getenv("TERMINFO")) : NULL;
    setenv("TERMINFO", entry, true);
    screen = newterm(BUILT_IN_TERMINAL, stdout, keyboard);
    if (before)
        setenv("TERMINFO", before, true);
    else
        unsetenv("TERMINFO");
    free(before);
    free(entry);
    return screen;
}

/* SSH passes on the name of a locale that the other machine often lacks. */
static bool use_utf8_locale(void)
{
    if (!setlocale(LC_CTYPE, ""))
        setlocale(LC_CTYPE, "C.UTF-8");
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

static const char *capability(const char *name)
{
    const char *value = tigetstr(name);
    return value && value != (const char *)-1 ? value : "";
}

static FILE *open_keyboard(void)
{
    int fd = isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    return fd < 0 ? NULL : fdopen(fd, "r");
}

static bool start_curses(Terminal *terminal, Error *error)
{
    const Text name = text_of(getenv("TERM"));
    const bool is_console = text_starts(name, "linux");
    /* DEC's are vt and a number; vte is a modern emulator. */
    const bool is_ancient = text_starts(name, "vt") && isdigit((unsigned char)name.at[2]);
    terminal->is_emulator = !is_console && !is_ancient;
    terminal->repertoire = !use_utf8_locale() || is_ancient ? REPERTOIRE_ASCII
                           : is_console                     ? REPERTOIRE_CONSOLE
                                                            : REPERTOIRE_UNICODE;
    terminal->screen = open_screen(terminal->keyboard, name);
    if (!terminal->screen || !*capability("cup"))
        return fail(error,
                    "the terminal '%.*s' cannot move its cursor: set TERM, or use "
                    "'tracepane report'",
                    TEXT_ARG(name));
    if (terminal->is_emulator)
        snprintf(terminal->rescue.sequence, sizeof terminal->rescue.sequence, "%s\033[m%s%s",
                 MOUSE_OFF PASTE_OFF, capability("cnorm"), capability("rmcup"));
    if (has_colors() && start_color() == OK && use_default_colors() == OK && COLORS >= 8)
        terminal->colours = COLORS == 256 ? 256 : 8;
    raw();
    noecho();
    nonl();
    typeahead(-1);
    def_prog_mode();
    take_terminal(terminal);
    return true;
}

Terminal *terminal_open(Error *error)
{
    Terminal *terminal = ALLOC(Terminal, 1);
    if (tcgetattr(STDOUT_FILENO, &terminal->rescue.modes) != 0 ||
        pipe2(terminal->wake, O_CLOEXEC | O_NONBLOCK) != 0) {
        fail(error, "cannot use the terminal: %s", strerror(errno));
        free(terminal);
        return NULL;
    }
    signals_catch(terminal->wake[1], &terminal->rescue);
    terminal->keyboard = open_keyboard();
    if (terminal->keyboard ? start_curses(terminal, error)
                           : fail(error, "cannot read keys: %s", strerror(errno)))
        return terminal;
    terminal->is_emulator = false;
    terminal_close(terminal);
    return NULL;
}

void terminal_leave(Terminal *terminal)
{
    if (terminal->screen) {
        give_back_terminal(terminal);
        delscreen(terminal->screen);
        terminal->screen = NULL;
    }
    signals_release();
}

void terminal_close(Terminal *terminal)
{
    terminal_leave(terminal);
    if (terminal->keyboard)
        fclose(terminal->keyboard);
    close(terminal->wake[0]);
    close(terminal->wake[1]);
    buffer_free(&terminal->pending);
    free(terminal);
}

unsigned terminal_colours(const Terminal *terminal)
{
    return terminal->colours;
}

void terminal_limit(Terminal *terminal, bool ascii, bool no_colour)
{
    if (ascii)
        terminal->repertoire = REPERTOIRE_ASCII;
    if (no_colour)
        terminal->colours = 0;
}

void terminal_size(const Terminal *terminal, int *width, int *height)
{
    (void)terminal;
    getmaxyx(stdscr, *height, *width);
}

static int reduce_colour(const Terminal *terminal, Colour colour)
{
    return colour == DEFAULT_COLOUR || terminal->colours > 8 ? colour : colour_basic(colour);
}

static short colour_pair(const Terminal *terminal, Style style)
{
    if (!terminal->colours || (style.ink == DEFAULT_COLOUR && style.paper == DEFAULT_COLOUR))
        return 0;
    const int pair =
        alloc_pair(reduce_colour(terminal, style.ink), reduce_colour(terminal, style.paper));
    return (short)(pair < 0 || pair > INT16_MAX ? 0 : pair);
}

static attr_t curses_attributes(Style style)
{
    return (style.attributes & STYLE_BOLD ? A_BOLD : 0) |
           (style.attributes & STYLE_DIM ? A_DIM : 0) |
           (style.attributes & STYLE_UNDERLINE ? A_UNDERLINE : 0) |
           (style.attributes & STYLE_REVERSE ? A_REVERSE : 0);
}

/* A character whose width the C library sees differently would shift the rest of the row. */
static void show_glyph(const Terminal *terminal, const Glyph *glyph, int x, int y, short pair)
{
    const int cells = (int)utf8_cells(glyph->character);
    wchar_t text[3] = { (wchar_t)glyph_stand_in(glyph->character, terminal->repertoire) };
    const bool fits = wcwidth(text[0]) == cells;
    if (!fits)
        text[0] = '?';
    else if (terminal->repertoire == REPERTOIRE_UNICODE && wcwidth((wchar_t)glyph->combining) == 0)
        text[1] = (wchar_t)glyph->combining;
    cchar_t cell;
    setcchar(&cell, text, curses_attributes(glyph->style), pair, NULL);
    for (int i = 0; i < (fits ? 1 : cells); i++)
        mvadd_wch(y, x + i, &cell);
}

void terminal_show(Terminal *terminal, const Canvas *canvas)
{
    Style paired = PLAIN;
    short pair = 0;
    const Glyph *glyph = canvas->glyphs.at;
    for (int y = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++, glyph++) {
            if (glyph->style.ink != paired.ink || glyph->style.paper != paired.paper)
                pair = colour_pair(terminal, paired = glyph->style);
            if (glyph->character)
                show_glyph(terminal, glyph, x, y, pair);
        }
    }
    const bool has_caret = canvas->caret_x >= 0;
    leaveok(stdscr, !has_caret);
    if (has_caret)
        move(canvas->caret_y, canvas->caret_x);
    refresh();
    curs_set(has_caret);
}

void terminal_forget(Terminal *terminal)
{
    (void)terminal;
    fit_window();
}

int terminal_wake_fd(const Terminal *terminal)
{
    return terminal->wake[1];
}

/* Adds what the keyboard has sent, or sends within that time. */
static bool fill(Terminal *terminal, int milliseconds)
{
    struct pollfd keyboard = { fileno(terminal->keyboard), POLLIN, 0 };
    if (poll(&keyboard, 1, milliseconds) <= 0)
        return false;
    char bytes[4096];
    const ssize_t size = read(keyboard.fd, bytes, sizeof bytes);
    if (size > 0)
        buffer_add(&terminal->pending, (Text){ bytes, (size_t)size });
    else if (size == 0 || (errno != EINTR && errno != EAGAIN))
        signals_set_ending(SIGHUP);
    return size > 0;
}

void terminal_wait(Terminal *terminal, bool for_input, int milliseconds)
{
    struct pollfd sources[] = { { terminal->wake[0], POLLIN, 0 },
                                { fileno(terminal->keyboard), POLLIN, 0 } };
    if (!for_input || terminal->consumed == terminal->pending.count)
        poll(sources, for_input ? 2 : 1, milliseconds);
    char bytes[256];
    while (read(terminal->wake[0], bytes, sizeof bytes) > 0)
        continue;
    if (signals_take_stop())
        terminal_suspend(terminal);
    if (signals_take_resize())
        take_terminal(terminal);
}

static void notice_double_click(Terminal *terminal, Mouse *mouse)
{
    const int64_t now = terminal_clock();
    const bool again = now - terminal->last_press_time < DOUBLE_CLICK_TIME &&
                       mouse->x == terminal->last_press.x && mouse->y == terminal->last_press.y;
    terminal->last_press = *mouse;
    terminal->last_press_time = again ? 0 : now;
    if (again)
        mouse->kind = MOUSE_DOUBLE_CLICK;
}

bool terminal_read(Terminal *terminal, Input *input)
{
    if (terminal->consumed == terminal->pending.count) {
        buffer_cut(&terminal->pending, terminal->consumed = 0);
        if (!fill(terminal, 0))
            return false;
    }
    Text rest = text_from(buffer_text(&terminal->pending), terminal->consumed);
    for (bool more_may_come = true; !input_decode(&rest, more_may_come, input);) {
        more_may_come = fill(terminal, rest.size <= 2 ? ESCAPE_PATIENCE : SEQUENCE_PATIENCE);
        rest = text_from(buffer_text(&terminal->pending), terminal->consumed);
    }
    terminal->consumed = terminal->pending.count - rest.size;
    if (input->kind == INPUT_MOUSE && input->mouse.kind == MOUSE_PRESS)
        notice_double_click(terminal, &input->mouse);
    return true;
}

int terminal_ending_signal(void)
{
    return signals_ending();
}

void terminal_set_mouse(Terminal *terminal, bool on)
{
    terminal->mouse = on;
    send_private(terminal, on ? MOUSE_ON : MOUSE_OFF);
}

static void add_base64(Buffer *buffer, Text bytes)
{
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; bytes.size; bytes = text_from(bytes, 3)) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (i < bytes.size ? (uint8_t)bytes.at[i] : 0u);
        for (size_t i = 0; i < 4; i++)
            buffer_add_char(buffer, i <= bytes.size ? DIGITS[bits >> (18 - 6 * i) & 63] : '=');
    }
}

void terminal_copy(Terminal *terminal, Text text)
{
    Buffer sequence = { 0 };
    buffer_add(&sequence, TEXT("\033]52;c;"));
    add_base64(&sequence, text);
    buffer_add_char(&sequence, '\a');
    send_private(terminal, buffer_string(&sequence));
    buffer_free(&sequence);
}

void terminal_suspend(Terminal *terminal)
{
    give_back_terminal(terminal);
    signals_stop();
    take_terminal(terminal);
}

int terminal_run(Terminal *terminal, char *const *arguments)
{
    give_back_terminal(terminal);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, fileno(terminal->keyboard), STDIN_FILENO);
    pid_t child;
    int status = -1;
    if (posix_spawnp(&child, arguments[0], &files, NULL, arguments, environ) == 0) {
        /* Ctrl-Z in the program stops it alone, as this process catches the signal. */
        while (waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status)) {
            signals_stop();
            kill(child, SIGCONT);
        }
    }
    posix_spawn_file_actions_destroy(&files);
    signals_take_stop();
    if (signals_ending() == SIGINT || signals_ending() == SIGQUIT)
        signals_set_ending(0);
    take_terminal(terminal);
    return status >= 0 && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
