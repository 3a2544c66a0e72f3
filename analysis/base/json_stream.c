#include "analysis/base/json_stream.h"

#include <errno.h>
#include <string.h>
#include <yajl/yajl_parse.h>
#include <zlib.h>

#include "analysis/base/error.h"

#define CHUNK_BYTES (128 << 10)
/* Of a value that may need repair, so much is kept from earlier chunks, and read ahead. */
#define REPAIR_BYTES CHUNK_BYTES
#define BLOCK_BYTES 128
#define MAX_TOKEN_BYTES (JSON_MAX_TOKEN_MIB << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct position {
	int64_t line, column; /* from 0; the column counts bytes */
};

struct json_stream {
	gzFile file;
	yajl_handle parser;
	json_handler *handler;
	void *data; /* weak */
	GError *error;
	unsigned depth;
	unsigned skip_depth; /* of the object or array being skipped; 0 for none */
	int64_t bytes;
	int64_t token_bytes;		    /* `bytes` when a token last ended */
	bool in_object[JSON_MAX_DEPTH + 1]; /* by depth */
	bool at_key;			    /* the handler is at a key, and not at a value */
	bool gzip_cut;	/* newer releases of zlib forget that at the next read */
	bool replaying; /* the parser is given text that is not from the file */

	/* The value that may be repaired: where it starts in the buffer, and at what depth. */
	json_repairer *repair; /* NULL for none */
	size_t value_start;
	unsigned value_depth;

	struct position position; /* of the buffer's start */
	size_t parsed, length; /* where the parser's text starts in the buffer, and where it ends */
	unsigned char buffer[2 * REPAIR_BYTES + CHUNK_BYTES];
};

static struct position advance(struct position position, const unsigned char *text, size_t length)
{
	/* Lines are short, so counting in blocks, which compilers vectorise, beats searching. */
	size_t i = 0;
	for (; i + BLOCK_BYTES <= length; i += BLOCK_BYTES) {
		uint8_t lines = 0;
		for (size_t j = 0; j < BLOCK_BYTES; j++)
			lines = (uint8_t)(lines + (text[i + j] == '\n'));
		position.line += lines;
	}
	for (; i < length; i++)
		position.line += text[i] == '\n';

	const unsigned char *last = memrchr(text, '\n', length);
	position.column = last ? text + length - (last + 1) : position.column + (int64_t)length;
	return position;
}

/* How far into the buffer the parser is. */
static size_t offset_now(const struct json_stream *stream)
{
	bool parsing = stream->parsed < stream->length && !stream->replaying;
	return stream->parsed + (parsing ? yajl_get_bytes_consumed(stream->parser) : 0);
}

void json_stream_allow_repair(struct json_stream *stream, json_repairer *repair)
{
	stream->repair = stream->replaying ? NULL : repair;
	stream->value_start = offset_now(stream) - !stream->at_key;
	stream->value_depth = stream->depth - !stream->at_key;
}

enum json_action json_stream_fail(struct json_stream *stream, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	stream->error = g_error_new_valist(CUTIDE_ERROR, CUTIDE_ERROR_FAILED, format, arguments);
	va_end(arguments);

	struct position at = advance(stream->position, stream->buffer, offset_now(stream));
	g_prefix_error(&stream->error, "line %" G_GINT64_FORMAT ", column %" G_GINT64_FORMAT ": ",
		       at.line + 1, MAX(at.column, 1));
	return JSON_STOP;
}

static void fail_too_long(struct json_stream *stream)
{
	json_stream_fail(stream, "a string, number or blank passes the limit of %d MiB",
			 JSON_MAX_TOKEN_MIB);
}

static int on_scalar(struct json_stream *stream, enum json_token token, const void *text,
		     size_t length)
{
	stream->token_bytes = stream->bytes;
	if (length > MAX_TOKEN_BYTES) {
		fail_too_long(stream);
		return false;
	}
	if (stream->skip_depth)
		return true;
	stream->at_key = token == JSON_KEY;
	enum json_action action = stream->handler(stream->data, token, text, length);
	if (action == JSON_LEAVE)
		stream->skip_depth = stream->depth;
	return action != JSON_STOP;
}

static int on_open(struct json_stream *stream, enum json_token token)
{
	stream->token_bytes = stream->bytes;
	if (++stream->depth > JSON_MAX_DEPTH) {
		json_stream_fail(stream, "nesting passes the limit of %d levels", JSON_MAX_DEPTH);
		return false;
	}
	stream->in_object[stream->depth] = token == JSON_OBJECT;
	if (stream->skip_depth)
		return true;
	stream->at_key = false;
	enum json_action action = stream->handler(stream->data, token, NULL, 0);
	if (action == JSON_SKIP)
		stream->skip_depth = stream->depth;
	return action != JSON_STOP;
}

static int on_end(void *data)
{
	struct json_stream *stream = data;
	if (stream->depth-- != stream->skip_depth)
		return on_scalar(stream, JSON_END, NULL, 0);
	stream->skip_depth = 0;
	return true;
}

static int on_null(void *stream)
{
	return on_scalar(stream, JSON_NULL, NULL, 0);
}

static int on_boolean(void *stream, int value)
{
	const char *text = value ? "true" : "false";
	return on_scalar(stream, JSON_BOOLEAN, text, strlen(text));
}

static int on_number(void *stream, const char *text, size_t length)
{
	return on_scalar(stream, JSON_NUMBER, text, length);
}

static int on_string(void *stream, const unsigned char *text, size_t length)
{
	return on_scalar(stream, JSON_STRING, text, length);
}

static int on_key(void *stream, const unsigned char *text, size_t length)
{
	return on_scalar(stream, JSON_KEY, text, length);
}

static int on_object(void *stream)
{
	return on_open(stream, JSON_OBJECT);
}

static int on_array(void *stream)
{
	return on_open(stream, JSON_ARRAY);
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_object,
	.yajl_map_key = on_key,
	.yajl_end_map = on_end,
	.yajl_start_array = on_array,
	.yajl_end_array = on_end,
};

static void start_parser(struct json_stream *stream)
{
	g_clear_pointer(&stream->parser, yajl_free);
	stream->parser = yajl_alloc(&callbacks, NULL, stream);
	/* Names come from programs, and may hold any bytes. */
	yajl_config(stream->parser, yajl_dont_validate_strings, 1);
}

struct json_stream *json_stream_open(const char *path, json_handler *handler, void *data,
				     GError **error)
{
	gzFile file = gzopen(path, "rbe");
	if (!file) {
		FAIL(error, "%s", g_strerror(errno));
		return NULL;
	}
	gzbuffer(file, CHUNK_BYTES / 2);

	struct json_stream *stream = g_new0(struct json_stream, 1);
	stream->file = file;
	stream->handler = handler;
	stream->data = data;
	start_parser(stream);
	return stream;
}

void json_stream_close(struct json_stream *stream)
{
	gzclose(stream->file);
	yajl_free(stream->parser);
	g_clear_error(&stream->error);
	g_free(stream);
}

static enum json_status refuse(GError **error, const char *message)
{
	FAIL(error, "%s", message);
	return JSON_FAILED;
}

/* zlib's own message repeats the path. */
static enum json_status finish(struct json_stream *stream, GError **error)
{
	int cause = errno, code;
	gzerror(stream->file, &code);
	if (code == Z_ERRNO)
		return refuse(error, g_strerror(cause));
	if (code != Z_OK && code != Z_BUF_ERROR) {
		FAIL(error,
		     "its gzip data is damaged after line %" G_GINT64_FORMAT
		     ". Copy the file again",
		     advance(stream->position, stream->buffer, stream->length).line + 1);
		return JSON_FAILED;
	}
	if (stream->gzip_cut || stream->depth)
		return JSON_CUT_OFF;
	if (stream->token_bytes)
		return JSON_WHOLE;
	return refuse(error, stream->bytes ? "it is not JSON" : "it is empty");
}

/* Drops what has been parsed, but for a value that may yet need repair. */
static void shift(struct json_stream *stream)
{
	if (stream->repair && stream->parsed - stream->value_start > REPAIR_BYTES)
		stream->repair = NULL;
	size_t dropped = stream->repair ? stream->value_start : stream->parsed;
	stream->position = advance(stream->position, stream->buffer, dropped);
	memmove(stream->buffer, stream->buffer + dropped, stream->length - dropped);
	stream->length -= dropped;
	stream->parsed -= dropped;
	stream->value_start = 0;
}

/* False at the end of the file. */
static bool fill(struct json_stream *stream, size_t bytes)
{
	shift(stream);
	bytes = MIN(bytes, sizeof(stream->buffer) - stream->length);
	int length = gzread(stream->file, stream->buffer + stream->length, (unsigned)bytes);
	int code;
	gzerror(stream->file, &code);
	stream->gzip_cut |= code == Z_BUF_ERROR;
	stream->length += MAX(length, 0);
	stream->bytes += MAX(length, 0);
	return length > 0;
}

/* YAJL cannot go on after an error, so a new parser is led to the same depth, and given the value.
 */
static void replay(struct json_stream *stream, const GString *value)
{
	g_autoptr(GString) lead = g_string_new(NULL);
	for (unsigned depth = 1; depth <= stream->value_depth; depth++)
		g_string_append(lead, stream->in_object[depth] ? "{\"\":" : "[");
	start_parser(stream);
	stream->replaying = true;
	stream->depth = 0;
	stream->skip_depth = JSON_MAX_DEPTH + 1;
	yajl_parse(stream->parser, (unsigned char *)lead->str, lead->len);
	stream->skip_depth = 0;
	if (yajl_parse(stream->parser, (unsigned char *)value->str, value->len) ==
	    yajl_status_error)
		json_stream_fail(stream, "it is not JSON");
	stream->replaying = false;
}

static bool ends_in_bracket(const struct json_stream *stream)
{
	size_t end = stream->length;
	while (end > 1 && g_ascii_isspace(stream->buffer[end - 1]))
		end--;
	return stream->buffer[end - 1] == '}' || stream->buffer[end - 1] == ']';
}

/* Sets the stream's error unless the value can be repaired, or was cut off as well. */
static void handle_syntax_error(struct json_stream *stream)
{
	unsigned char *message = yajl_get_error(stream->parser, false, NULL, 0);
	json_stream_fail(stream, "it is not JSON (%s)", g_strchomp((char *)message));
	yajl_free_error(stream->parser, message);
	if (!stream->repair)
		return;

	stream->parsed = stream->value_start;
	g_autoptr(GString) valid = g_string_new(NULL);
	enum json_repair result;
	size_t length;
	do {
		length = stream->length - stream->parsed;
		result = stream->repair(stream->data, (char *)stream->buffer + stream->parsed,
					&length, g_string_truncate(valid, 0));
	} while (result == JSON_RAN_OUT && fill(stream, REPAIR_BYTES));
	if (result == JSON_RAN_OUT && gzeof(stream->file) && !ends_in_bracket(stream)) {
		g_clear_error(&stream->error);
		stream->parsed = stream->length;
	} else if (result == JSON_REPAIRED) {
		g_clear_error(&stream->error);
		stream->parsed += length;
		replay(stream, valid);
	}
	stream->repair = NULL;
}

static void parse(struct json_stream *stream)
{
	while (!stream->error && stream->parsed < stream->length) {
		if (yajl_parse(stream->parser, stream->buffer + stream->parsed,
			       stream->length - stream->parsed) == yajl_status_error)
			handle_syntax_error(stream);
		else
			stream->parsed = stream->length;
	}
	/* YAJL would keep an unfinished token, however long, and scan it again for each chunk. */
	if (!stream->error && stream->bytes - stream->token_bytes > MAX_TOKEN_BYTES + CHUNK_BYTES)
		fail_too_long(stream);
}

enum json_status json_stream_read(struct json_stream *stream, GError **error)
{
	bool first = stream->bytes == 0;
	if (!fill(stream, CHUNK_BYTES))
		return finish(stream, error);

	if (first) {
		if (!memcmp(stream->buffer, "\xff\xfe", 2) ||
		    !memcmp(stream->buffer, "\xfe\xff", 2)) {
			stream->bytes = 0;
			return refuse(error, "it is UTF-16 text. Convert it with "
					     "iconv -f UTF-16 -t UTF-8");
		}
		if (!memcmp(stream->buffer, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK))) {
			stream->parsed = strlen(BYTE_ORDER_MARK);
			stream->position.column = -(int64_t)stream->parsed;
		}
	}
	parse(stream);
	if (!stream->error)
		return JSON_MORE;
	g_propagate_error(error, g_steal_pointer(&stream->error));
	return JSON_FAILED;
}

int64_t json_stream_bytes(const struct json_stream *stream)
{
	return stream->bytes;
}
