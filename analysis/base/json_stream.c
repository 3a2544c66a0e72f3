#include "analysis/base/json_stream.h"

#include <errno.h>
#include <string.h>
#include <yajl/yajl_parse.h>
#include <zlib.h>

#include "analysis/base/error.h"

#define CHUNK_BYTES (128 << 10)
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
	int64_t token_bytes;	   /* `bytes` when a token last ended */
	const unsigned char *text; /* what the parser was last given, inside `chunk` */
	struct position position;  /* of `text` */
	unsigned char chunk[CHUNK_BYTES];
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

enum json_action json_stream_fail(struct json_stream *stream, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	stream->error = g_error_new_valist(CUTIDE_ERROR, CUTIDE_ERROR_FAILED, format, arguments);
	va_end(arguments);

	size_t consumed = stream->text ? yajl_get_bytes_consumed(stream->parser) : 0;
	struct position at =
		consumed ? advance(stream->position, stream->text, consumed) : stream->position;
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
	if (stream->skip_depth)
		return true;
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
	stream->parser = yajl_alloc(&callbacks, NULL, stream);
	/* Names come from programs, and may hold any bytes. */
	yajl_config(stream->parser, yajl_dont_validate_strings, 1);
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
		     stream->position.line + 1);
		return JSON_FAILED;
	}
	if (code == Z_BUF_ERROR || stream->depth)
		return JSON_CUT_OFF;
	if (stream->token_bytes)
		return JSON_WHOLE;
	return refuse(error, stream->bytes ? "it is not JSON" : "it is empty");
}

static void parse(struct json_stream *stream, const unsigned char *text, size_t length)
{
	stream->text = text;
	if (yajl_parse(stream->parser, text, length) == yajl_status_error) {
		unsigned char *message = yajl_get_error(stream->parser, false, NULL, 0);
		json_stream_fail(stream, "it is not JSON (%s)", g_strchomp((char *)message));
		yajl_free_error(stream->parser, message);
	}
	stream->text = NULL;
	/* YAJL would keep an unfinished token, however long, and scan it again for each chunk. */
	if (!stream->error && stream->bytes - stream->token_bytes > MAX_TOKEN_BYTES + CHUNK_BYTES)
		fail_too_long(stream);
	stream->position = advance(stream->position, text, length);
}

enum json_status json_stream_read(struct json_stream *stream, GError **error)
{
	int length = gzread(stream->file, stream->chunk, CHUNK_BYTES);
	if (length <= 0)
		return finish(stream, error);

	size_t skipped = 0;
	if (!stream->bytes) {
		if (!memcmp(stream->chunk, "\xff\xfe", 2) || !memcmp(stream->chunk, "\xfe\xff", 2))
			return refuse(error, "it is UTF-16 text. Convert it with "
					     "iconv -f UTF-16 -t UTF-8");
		if (!memcmp(stream->chunk, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
			skipped = strlen(BYTE_ORDER_MARK);
	}
	stream->bytes += length;
	parse(stream, stream->chunk + skipped, length - skipped);
	if (!stream->error)
		return JSON_MORE;
	g_propagate_error(error, g_steal_pointer(&stream->error));
	return JSON_FAILED;
}

int64_t json_stream_bytes(const struct json_stream *stream)
{
	return stream->bytes;
}
