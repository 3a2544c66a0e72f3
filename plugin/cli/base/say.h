/* Messages and errors for the user. They may quote any path, and any text from a trace. */
#pragma once

#include <stdbool.h>

#include "analysis/base/error.h"

/* These set `error` from a printf format, and give false; fail_null() gives NULL. */
bool fail_with(enum cutide_error code, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define fail(...) fail_with(CUTIDE_ERROR_FAILED, __VA_ARGS__)
#define fail_usage(...) fail_with(CUTIDE_ERROR_USAGE, __VA_ARGS__)
#define fail_null(...) (fail(__VA_ARGS__), NULL)

/* Prints "cutide: MESSAGE" and a newline on standard error. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Valid UTF-8 in which no control character but the newline is left. The caller owns it. */
char *printable_lines(const char *text);

/* `word` as one would type it to a shell: quoted only if it must be. The caller owns it. */
char *shell_word(const char *word);
