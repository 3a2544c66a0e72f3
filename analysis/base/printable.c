#include "analysis/base/printable.h"

#include <glib.h>
#include <stdbool.h>

size_t printed_width(const char *text)
{
	size_t width = 0;
	for (; *text; text = g_utf8_next_char(text)) {
		gunichar character = g_utf8_get_char(text);
		width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
	}
	return width;
}

static bool is_hidden(gunichar character)
{
	GUnicodeType type = g_unichar_type(character);
	return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
	       type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

/* Appends the first character of the text, and returns the rest. */
static const char *append_character(GString *result, const char *text)
{
	gunichar character = g_utf8_get_char_validated(text, -1);
	if (!g_unichar_validate(character)) {
		g_string_append_printf(result, "\\x%02X", (unsigned char)*text);
		return text + 1;
	}
	if (character == '\n')
		g_string_append(result, "\\n");
	else if (is_hidden(character))
		g_string_append_printf(result, character < 0x80 ? "\\x%02X" : "\\u%04X", character);
	else
		g_string_append_unichar(result, character);
	return g_utf8_next_char(text);
}

char *printable(const char *text, size_t width)
{
	GString *result = g_string_new(NULL);
	size_t used = 0, room_for_mark = 0; /* the length at which the mark would still fit */
	while (*text) {
		size_t before = result->len;
		text = append_character(result, text);
		used += printed_width(result->str + before);
		if (used < width)
			room_for_mark = result->len;
		if (used > width) {
			g_string_append(g_string_truncate(result, room_for_mark), "…");
			break;
		}
	}
	return g_string_free(result, false);
}
