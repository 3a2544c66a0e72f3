/* Messages and errors for the user. They may quote any path, and any text from a trace. */
#pragma once

#include <stdbool.h>

#include "analysis/base/error.h"

/* These set `error`, to CUTIDE_ERROR_FAILED and to CUTIDE_ERROR_USAGE, and return false. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints "cutide: MESSAGE" and a newline on standard error. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Valid UTF-8 in which no control character but the newline is left. The caller owns it. */
char *printable_lines(const char *text);

/* `word` as one would type it to a shell: quoted only if it must be. The caller owns it. */
char *shell_word(const char *word);
