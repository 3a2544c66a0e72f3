#include "plugin/babeltrace2/import/kineto_repair.h"

#include <string.h>

#define MAX_KEY_BYTES 100
#define MAX_DEPTH 32

struct repair {
	const char *at, *end;
	GString *valid;
	bool ran_out; /* the outcome depended on text past the end */
	/* What is open, as '{' or '['. Entry 0 stands for the entries or the root, around the
	 * value. */
	char open[MAX_DEPTH + 1];
	int depth;
	const char *key; /* the last, with its opening quote */
};

/* The character there, or 0 at the end. */
static char peek(struct repair *repair, const char *at)
{
	repair->ran_out |= at >= repair->end;
	return (char)(at < repair->end ? *at : '\0');
}

static const char *skip_blanks(struct repair *repair, const char *at)
{
	while (g_ascii_isspace(peek(repair, at)))
		at++;
	return at;
}

static bool is_one_of(char character, const char *set)
{
	return character && strchr(set, character);
}

/* Where the value starts if a key and its colon come next; else NULL. */
static const char *after_key(struct repair *repair, const char *at)
{
	if (peek(repair, at) != '"')
		return NULL;
	const char *first = ++at;
	for (; peek(repair, at) != '"'; at++)
		if (at - first == MAX_KEY_BYTES || (guchar)peek(repair, at) < ' ' || *at == '\\')
			return NULL;
	at = skip_blanks(repair, at + 1);
	return peek(repair, at) == ':' ? skip_blanks(repair, at + 1) : NULL;
}

/* `key` points at the opening quote of one that after_key() has accepted. */
static bool key_is(const char *key, const char *name)
{
	return !strncmp(key + 1, name, strlen(name)) && key[1 + strlen(name)] == '"';
}

static bool is_entry_key(const char *key)
{
	static const char *const keys[] = { "pid", "tid", "ts", "dur", "cat", "ph", "args" };
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (key_is(key, keys[i]))
			return true;
	return false;
}

static bool is_in_entry(const struct repair *repair)
{
	return repair->depth == 1 && repair->open[0] == '[' && repair->open[1] == '{';
}

/*
 * Whether what comes there can follow a value. A frame's name may itself look like JSON, so the
 * entry's own members must follow that.
 */
static bool ends_value(struct repair *repair, const char *at)
{
	bool is_name = is_in_entry(repair) && key_is(repair->key, "name");
	for (int depth = repair->depth; depth >= 0; depth--) {
		at = skip_blanks(repair, at);
		if (peek(repair, at) == ',') {
			const char *next = skip_blanks(repair, at + 1);
			if (repair->open[depth] == '[')
				return depth > 0 || peek(repair, next) == '{';
			if (after_key(repair, next))
				return !is_name || is_entry_key(next);
			return !is_name && is_one_of(peek(repair, next), ",}");
		}
		if (peek(repair, at++) != (repair->open[depth] == '[' ? ']' : '}'))
			return false;
	}
	return true;
}

/* The closing quote of a string that is valid as it is; else NULL. */
static const char *valid_end(struct repair *repair)
{
	const char *at = repair->at + 1;
	for (; peek(repair, at) != '"'; at++) {
		if ((guchar)peek(repair, at) < ' ')
			return NULL;
		if (*at != '\\')
			continue;
		char escape = peek(repair, ++at);
		for (int digits = escape == 'u' ? 4 : 0; digits > 0; digits--)
			if (!g_ascii_isxdigit(peek(repair, ++at)))
				return NULL;
		if (!is_one_of(escape, "\"\\/bfnrtu"))
			return NULL;
	}
	return ends_value(repair, at + 1) ? at : NULL;
}

static bool take_string(struct repair *repair)
{
	const char *end = valid_end(repair);
	if (end) {
		g_string_append_len(repair->valid, repair->at, end + 1 - repair->at);
		repair->at = end + 1;
		return true;
	}
	g_string_append_c(repair->valid, '"');
	for (const char *at = repair->at + 1; at < repair->end; at++) {
		if (*at == '"' && ends_value(repair, at + 1)) {
			g_string_append_c(repair->valid, '"');
			repair->at = at + 1;
			return true;
		}
		/* A string that lacks its closing quote must not swallow the entry's times. */
		if (after_key(repair, at) &&
		    (key_is(at, "ph") || key_is(at, "ts") || key_is(at, "dur")))
			return false;
		if (*at == '"' || *at == '\\' || (guchar)*at < ' ')
			g_string_append_printf(repair->valid, "\\u%04x", *at);
		else
			g_string_append_c(repair->valid, *at);
	}
	repair->ran_out = true;
	return false;
}

static bool is_scalar(const char *word)
{
	const char *at = word + (*word == '-');
	size_t digits = strspn(at, "0123456789");
	if (digits == 0 || (digits > 1 && *at == '0'))
		return g_str_equal(word, "true") || g_str_equal(word, "false") ||
		       g_str_equal(word, "null");
	at += digits;
	if (*at == '.' && g_ascii_isdigit(at[1]))
		at += 1 + strspn(at + 1, "0123456789");
	const char *power = is_one_of(*at, "eE") ? at + 1 + is_one_of(at[1], "+-") : "";
	return !*at || (*power && !power[strspn(power, "0123456789")]);
}

/*
 * A word that is no JSON becomes null, as a missing one does. An entry's own members are printed
 * from numbers, so there anything but an infinite one is damage.
 */
static bool take_word(struct repair *repair)
{
	const char *first = repair->at;
	while (peek(repair, repair->at) && !is_one_of(*repair->at, ",]}\"{[:"))
		repair->at++;
	g_autofree char *word = g_strchomp(g_strndup(first, repair->at - first));
	bool valid = is_scalar(word);
	g_string_append(repair->valid, valid ? word : "null");
	const char *bare = word + is_one_of(*word, "+-");
	if (valid || !g_ascii_strncasecmp(bare, "inf", 3) || !g_ascii_strncasecmp(bare, "nan", 3))
		return true;
	if (is_in_entry(repair) && is_entry_key(repair->key))
		return false;
	/* Digits with something after them were a number before the file was damaged. */
	return !g_ascii_isdigit(*bare) || g_str_has_prefix(bare, "0x");
}

static bool take_value(struct repair *repair)
{
	char first = peek(repair, repair->at);
	if (first != '{' && first != '[')
		return first == '"' ? take_string(repair) : take_word(repair);
	if (repair->depth == MAX_DEPTH)
		return false;
	repair->open[++repair->depth] = first;
	g_string_append_c(repair->valid, first);
	repair->at++;
	return true;
}

/* Takes the next member of what is open, or its end. Surplus commas are dropped. */
static bool take_member(struct repair *repair)
{
	GString *valid = repair->valid;
	bool separated = false, is_first = is_one_of(valid->str[valid->len - 1], "{[");
	for (; peek(repair, repair->at = skip_blanks(repair, repair->at)) == ','; repair->at++)
		separated = true;
	bool in_object = repair->open[repair->depth] == '{';
	if (peek(repair, repair->at) == (in_object ? '}' : ']')) {
		g_string_append_c(valid, *repair->at++);
		repair->depth--;
		return true;
	}
	const char *value = in_object ? after_key(repair, repair->at) : repair->at;
	if (!value || !(separated || is_first))
		return false;
	g_string_append(valid, is_first ? "" : ",");
	g_string_append_len(valid, repair->at, value - repair->at);
	repair->key = in_object ? repair->at : repair->key;
	repair->at = value;
	return take_value(repair);
}

enum json_repair kineto_repair(const char *text, size_t *length, GString *valid)
{
	struct repair repair = { text, text + *length, valid, .open = "[" };
	repair.at = skip_blanks(&repair, text);
	if (peek(&repair, repair.at) == ':') {
		repair.open[0] = '{';
		repair.at = skip_blanks(&repair, repair.at + 1);
	}
	bool sound = take_value(&repair);
	while (sound && repair.depth > 0)
		sound = take_member(&repair);
	/* An entry that seems to end inside one of its strings is followed by the rest of that. */
	sound = sound && ends_value(&repair, repair.at);
	if (repair.ran_out)
		return JSON_RAN_OUT;
	*length = repair.at - text;
	/* A number has ended only when something follows it. */
	g_string_append_c(valid, ' ');
	return sound ? JSON_REPAIRED : JSON_BEYOND_REPAIR;
}
