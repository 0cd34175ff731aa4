#include "decoder/service/top_screen.h"

#include "decoder/text/text.h"

#include <curses.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static SCREEN *screen;
static int real_stderr = -1;
static attr_t attributes[STYLE_GOOD + 1] = {[STYLE_BOLD] = A_BOLD, [STYLE_DIM] = A_DIM};
static int line;

static void choose_colors(void)
{
    static const short colors[] = {
        [STYLE_HOT] = COLOR_RED, [STYLE_WARM] = COLOR_YELLOW, [STYLE_GOOD] = COLOR_GREEN};
    if (!*terminal_style(STYLE_HOT) || start_color() == ERR)
        return;
    use_default_colors();
    for (enum style style = STYLE_HOT; style <= STYLE_GOOD; style++) {
        init_pair(style, colors[style], -1);
        attributes[style] = COLOR_PAIR(style);
    }
}

bool screen_open(void)
{
    screen = newterm(NULL, stdout, stdin);
    if (!screen)
        return false;
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    choose_colors();

    int messages = memfd_create("messages", MFD_CLOEXEC);
    real_stderr = dup(STDERR_FILENO);
    dup2(messages, STDERR_FILENO);
    close(messages);
    return true;
}

void screen_close(void)
{
    endwin();
    delscreen(screen);
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
}

void screen_begin(void)
{
    erase();
    line = 0;
    move(0, 0);
}

static void draw_piece(enum style style, const char *text)
{
    if (*text == '\n') {
        /* This also wipes what ran over from a line that was too long. */
        if (move(++line, 0) != ERR)
            clrtobot();
    } else if (line < LINES - 1 && getcury(stdscr) == line) {
        attrset(attributes[style]);
        addstr(text);
    }
}

void screen_line(enum style style, const char *text)
{
    char *fitted = text_fit(text, TEXT_UNLIMITED);
    draw_piece(style, fitted);
    draw_piece(style, "\n");
    free(fitted);
}

size_t screen_lines_left(void)
{
    return line < LINES - 1 ? LINES - 1 - line : 0;
}

void screen_table(struct table *table)
{
    table_draw(table, COLS, draw_piece);
}

void screen_end(const char *footer)
{
    attrset(A_REVERSE);
    mvhline(LINES - 1, 0, ' ', COLS);
    mvaddnstr(LINES - 1, 0, footer, COLS);
    attrset(A_NORMAL);
    refresh();
}

const char *screen_take_message(void)
{
    static char messages[1024];
    ssize_t size = pread(STDERR_FILENO, messages, sizeof messages - 1, 0);
    if (size <= 0 || ftruncate(STDERR_FILENO, 0))
        return "";
    lseek(STDERR_FILENO, 0, SEEK_SET);
    messages[size - (messages[size - 1] == '\n')] = '\0';
    const char *last_break = strrchr(messages, '\n');
    return last_break ? last_break + 1 : messages;
}

int screen_wait(int milliseconds)
{
    timeout(milliseconds);
    int key = getch();
    if (key != ERR)
        return key;
    /* Input that is readable and gives no key has ended, and would make the caller spin. */
    timeout(0);
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) <= 0)
        return SCREEN_NO_KEY;
    key = getch();
    return key == ERR ? 'q' : key;
}
