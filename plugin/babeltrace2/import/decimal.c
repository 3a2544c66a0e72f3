#include "plugin/babeltrace2/import/decimal.h"

#include <glib.h>
#include <stdbool.h>

/* No number has this many digits, so a larger exponent would give the same result. */
#define MAX_EXPONENT 1000000000

/* A number of up to this many digits fits in 64 bits. */
#define MAX_PLAIN_DIGITS 18

static int64_t parse_exponent(const char *text, const char *end)
{
	bool negative = *text == '-';
	int64_t exponent = 0;
	for (; text < end; text++) {
		if (g_ascii_isdigit(*text))
			exponent = MIN(exponent * 10 + (*text - '0'), MAX_EXPONENT);
	}
	return negative ? -exponent : exponent;
}

static bool append_digit(int64_t *value, int digit)
{
	return !__builtin_mul_overflow(*value, 10, value) &&
	       !__builtin_add_overflow(*value, digit, value);
}

/* The fast path, for short positive numbers that need no rounding. False for any other. */
static bool parse_plain(const char *text, size_t length, int scale, int64_t *value)
{
	if (length > MAX_PLAIN_DIGITS)
		return false;
	int64_t result = 0;
	for (size_t i = 0; i < length; i++) {
		if (text[i] >= '0' && text[i] <= '9')
			result = result * 10 + (text[i] - '0');
		else if (text[i] == '.')
			scale -= (int)(length - i - 1);
		else
			return false;
	}
	for (; scale > 0; scale--) {
		if (!append_digit(&result, 0))
			return false;
	}
	*value = result;
	return scale == 0;
}

enum decimal_status decimal_parse(const char *text, size_t length, int scale, int64_t *value)
{
	if (parse_plain(text, length, scale, value))
		return DECIMAL_EXACT;

	bool negative = *text == '-';
	const char *end = text + length, *first = text + negative, *point = NULL, *last = first;
	for (; last < end && *last != 'e' && *last != 'E'; last++) {
		if (*last == '.')
			point = last;
	}

	/* How many of the digits still to be read lie before the result's decimal point. */
	int64_t whole = (point ? point : last) - first + scale;
	if (last < end)
		whole += parse_exponent(last + 1, end);

	int64_t result = 0;
	bool rounded = false, up = false;
	for (const char *digit = first; digit < last; digit++) {
		if (digit == point)
			continue;
		if (whole > 0) {
			if (!append_digit(&result, *digit - '0'))
				return DECIMAL_OVERFLOW;
		} else {
			rounded |= *digit != '0';
			up |= whole == 0 && *digit >= '5';
		}
		whole--;
	}
	for (; whole > 0 && result; whole--) {
		if (!append_digit(&result, 0))
			return DECIMAL_OVERFLOW;
	}
	if (__builtin_add_overflow(result, up, &result))
		return DECIMAL_OVERFLOW;

	*value = negative ? -result : result;
	return rounded ? DECIMAL_ROUNDED : DECIMAL_EXACT;
}
