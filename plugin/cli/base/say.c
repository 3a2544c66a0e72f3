#include "plugin/cli/base/say.h"

#include <stdio.h>
#include <string.h>

char *printable_lines(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *out = g_string_new(NULL);
	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);
		if (g_unichar_iscntrl(c) && c != '\n')
			g_string_append_printf(out, "\\x%02x", c);
		else
			g_string_append_unichar(out, c);
	}
	return g_string_free(out, FALSE);
}

void say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *shown = printable_lines(message);
	fprintf(stderr, "cutide: %s\n", shown);
}

char *shell_word(const char *word)
{
	size_t plain = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+./:,@");
	return plain > 0 && !word[plain] ? g_strdup(word) : g_shell_quote(word);
}
