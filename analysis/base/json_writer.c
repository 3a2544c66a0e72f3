#include "analysis/base/json_writer.h"

#include <inttypes.h>
#include <string.h>

static void put_bytes(struct json_writer *json, const char *text, size_t length)
{
	json->bytes += length;
	fwrite_unlocked(text, 1, length, json->file);
}

static void print(void *data, const char *text, size_t length)
{
	struct json_writer *json = data;
	if (json->break_line && *text != ',')
		put_bytes(json, "\n", 1);
	const char *end = text + length, *rest = text;
	for (const char *at; json->style == JSON_IN_HTML && (at = memchr(rest, '<', end - rest));
	     rest = at + 1) {
		put_bytes(json, rest, at - rest);
		put_bytes(json, "\\u003c", strlen("\\u003c"));
	}
	put_bytes(json, rest, end - rest);
	if (json->break_line && *text == ',')
		put_bytes(json, "\n", 1);
	json->break_line = false;
}

void json_begin(struct json_writer *json, FILE *file, enum json_style style)
{
	*json = (struct json_writer){ .generator = yajl_gen_alloc(NULL), file, style };
	yajl_gen_config(json->generator, yajl_gen_beautify, style == JSON_INDENTED);
	yajl_gen_config(json->generator, yajl_gen_indent_string, " ");
	yajl_gen_config(json->generator, yajl_gen_print_callback, print, json);
	json_object(json, NULL);
}

void json_end(struct json_writer *json)
{
	json_close(json);
	yajl_gen_free(json->generator);
}

void json_checksum_add(GChecksum *checksum, const char *text, size_t length)
{
	if (length > 0)
		g_checksum_update(checksum, (const guchar *)text, (gssize)length);
	g_checksum_update(checksum, (const guchar *)"", 1);
}

static void put_token(struct json_writer *json, const char *text, bool quoted)
{
	size_t length = text ? strlen(text) : 0;
	if (json->checksum)
		json_checksum_add(json->checksum, text, length);
	if (!text)
		yajl_gen_null(json->generator);
	else if (quoted)
		yajl_gen_string(json->generator, (const unsigned char *)text, length);
	else
		yajl_gen_number(json->generator, text, length);
}

static void put_key(struct json_writer *json, const char *key)
{
	if (key)
		put_token(json, key, true);
}

void json_object(struct json_writer *json, const char *key)
{
	put_key(json, key);
	yajl_gen_map_open(json->generator);
	json->arrays <<= 1;
}

void json_array(struct json_writer *json, const char *key)
{
	put_key(json, key);
	yajl_gen_array_open(json->generator);
	json->arrays = json->arrays << 1 | 1;
}

void json_close(struct json_writer *json)
{
	(json->arrays & 1 ? yajl_gen_array_close : yajl_gen_map_close)(json->generator);
	json->arrays >>= 1;
}

void json_text(struct json_writer *json, const char *key, const char *text)
{
	put_key(json, key);
	put_token(json, text, true);
}

void json_literal(struct json_writer *json, const char *key, const char *literal)
{
	put_key(json, key);
	put_token(json, literal, false);
}

void json_integer(struct json_writer *json, const char *key, int64_t value)
{
	char buffer[32];
	g_snprintf(buffer, sizeof(buffer), "%" PRId64, value);
	json_literal(json, key, buffer);
}

void json_flag(struct json_writer *json, const char *key, bool value)
{
	json_literal(json, key, value ? "true" : "false");
}
