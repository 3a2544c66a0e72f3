/*
 * A streaming JSON parser: it hands the tokens of a file, plain or gzip, to a callback, in bounded
 * memory.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define JSON_MAX_DEPTH 128
#define JSON_MAX_TOKEN_MIB 4

enum json_token {
	JSON_KEY,
	JSON_STRING,
	JSON_NUMBER,
	JSON_BOOLEAN,
	JSON_NULL,
	JSON_OBJECT,
	JSON_ARRAY,
	JSON_END, /* of an object or an array */
};

enum json_action {
	JSON_GO_ON,
	JSON_SKIP,  /* all that this object or array holds, and its end */
	JSON_LEAVE, /* after a string or a number: skip the rest of what holds it, and the end */
	JSON_STOP,  /* after json_stream_fail() */
};

/* Keys, strings, numbers and booleans have a text, which is not null-terminated. */
typedef enum json_action json_handler(void *data, enum json_token token, const char *text,
				      size_t length);

enum json_status {
	JSON_MORE,
	JSON_WHOLE,
	JSON_CUT_OFF, /* the file ended early, and was sound until then */
	JSON_FAILED,
};

enum json_repair {
	JSON_REPAIRED,
	JSON_BEYOND_REPAIR,
	JSON_RAN_OUT, /* the text ended before the value did */
};

/*
 * Rewrites the value at the start of `text` as valid JSON, and sets `length` to how much of the
 * text it took. If it does, the handler gets that value's tokens again, from the first.
 */
typedef enum json_repair json_repairer(void *data, const char *text, size_t *length,
				       GString *valid);

struct json_stream;

struct json_stream *json_stream_open(const char *path, json_handler *handler, void *data,
				     GError **error);
void json_stream_close(struct json_stream *stream);

/* Hands the next chunk of the file to the handler. */
enum json_status json_stream_read(struct json_stream *stream, GError **error);

/*
 * For the handler, at a key or as an object opens: if that key's value, or that object, turns out
 * to be invalid JSON, `repair` gets a try. That holds until the next call; NULL ends it.
 */
void json_stream_allow_repair(struct json_stream *stream, json_repairer *repair);

/* For the handler: sets the error, adding the present line and column. Returns JSON_STOP. */
G_GNUC_PRINTF(2, 3)
enum json_action json_stream_fail(struct json_stream *stream, const char *format, ...);

/* Of the text that was read so far, after decompression. */
int64_t json_stream_bytes(const struct json_stream *stream);
