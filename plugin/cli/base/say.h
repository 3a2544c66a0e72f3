/* Messages to the user, on standard error. They may quote any path or any text of a trace. */
#pragma once

#include <glib.h>

/* Prints "cutide: MESSAGE" and a newline. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Valid UTF-8 in which no control character but the newline is left. The caller owns it. */
char *printable_lines(const char *text);

/* `word` as one would type it to a shell: quoted only if it must be. The caller owns it. */
char *shell_word(const char *word);
