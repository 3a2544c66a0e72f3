/* A command of `cutide`, and the parsing of its options. Every error is CUTIDE_ERROR_USAGE. */
#pragma once

#include <stdint.h>

#include "plugin/cli/base/say.h"

struct command {
	const char *name;
	const char *operands; /* as the usage line shows them */
	const char *summary;  /* one line */
	const char *examples; /* indented lines */

	/*
	 * argv[0] is the command's name. Returns the exit status, unless it sets `error`: main()
	 * then prints that, and takes the status from its code.
	 */
	int (*execute)(int argc, char **argv, GError **error);
};

enum options_order {
	OPTIONS_ANYWHERE,
	OPTIONS_FIRST, /* options end at the first operand, which may be a program's name */
};

/*
 * Fills in `entries` and returns the operands, NULL-terminated, which the caller owns. Prints the
 * help and exits on --help. Declare text as G_OPTION_ARG_FILENAME, which keeps its bytes in any
 * locale.
 */
GStrv options_parse(const struct command *command, const GOptionEntry *entries,
		    enum options_order order, int argc, char **argv, GError **error);

/* Reads a positive time with a unit, such as 10s. */
bool options_duration(const char *option, const char *text, int64_t *ns, GError **error);

/* Reads bytes with an optional K, M or G (powers of 1024; "MiB" and "MB" are the same as "M"). */
bool options_size(const char *option, const char *text, uint64_t *bytes, GError **error);
