/*
 * The writer of all JSON that cutide makes. A document is one object. Each value is given with its
 * key, which is NULL inside an array. The caller checks the file for errors.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <yajl/yajl_gen.h>

enum json_style {
	JSON_COMPACT,
	JSON_INDENTED,
	JSON_IN_HTML, /* compact, with "<" escaped so that it cannot end a script element */
};

/* It must not move between json_begin() and json_end(). */
struct json_writer {
	size_t bytes;	     /* written so far */
	GChecksum *checksum; /* if the caller sets it, it takes every key and value */
	bool break_line;     /* set it to start a new line before the next key or value */

	/* Private. */
	yajl_gen generator;
	FILE *file;
	enum json_style style;
	uint64_t arrays; /* a bit for each open level that is an array, the innermost lowest */
};

void json_begin(struct json_writer *json, FILE *file, enum json_style style);
void json_end(struct json_writer *json);

/* json_close() ends the innermost object or array. */
void json_object(struct json_writer *json, const char *key);
void json_array(struct json_writer *json, const char *key);
void json_close(struct json_writer *json);

/* Both write null for NULL. A literal is a number, true or false, spelled out. */
void json_text(struct json_writer *json, const char *key, const char *text);
void json_literal(struct json_writer *json, const char *key, const char *literal);

void json_integer(struct json_writer *json, const char *key, int64_t value);
void json_flag(struct json_writer *json, const char *key, bool value);

/* Adds a key or a value to a checksum, which thus does not depend on white space or escapes. */
void json_checksum_add(GChecksum *checksum, const char *text, size_t length);
