/* An exact parser of JSON numbers. A double holds an epoch time in microseconds only to 250 ns. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum decimal_status {
	DECIMAL_EXACT,
	DECIMAL_ROUNDED, /* to the nearest integer, halves away from zero */
	DECIMAL_OVERFLOW,
};

/* Sets `value` to the number times 10 to the power of `scale`. The text must be valid JSON. */
enum decimal_status decimal_parse(const char *text, size_t length, int scale, int64_t *value);
