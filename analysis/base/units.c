#include "analysis/base/units.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

G_GNUC_PRINTF(1, 2) static struct quantity quantity(const char *format, ...)
{
	struct quantity result;
	va_list arguments;
	va_start(arguments, format);
	g_vsnprintf(result.text, sizeof(result.text), format, arguments);
	va_end(arguments);
	return result;
}

struct quantity real_text(double value)
{
	const char *format = "%.0f";
	if (value < 0.00995)
		format = "%.2g";
	else if (value < 0.9995)
		format = "%.3f";
	else if (value < 9.995)
		format = "%.2f";
	else if (value < 99.95)
		format = "%.1f";
	struct quantity result;
	g_ascii_formatd(result.text, sizeof(result.text), format, value);
	return result;
}

struct quantity duration_text(int64_t ns)
{
	if (ns == 0)
		return quantity("0");
	if (ns < 1000)
		return quantity("%" PRId64 " ns", ns);
	if (ns < 999500)
		return quantity("%s µs", real_text((double)ns / 1e3).text);
	if (ns < 999500000)
		return quantity("%s ms", real_text((double)ns / 1e6).text);
	return quantity("%s s", real_text((double)ns / 1e9).text);
}

struct quantity instant_text(int64_t ns, int more_digits)
{
	static const char *const units[] = { "ns", "µs", "ms", "s" };
	const char *sign = ns < 0 ? "-" : "";
	int64_t size_ns = ns < 0 ? -MAX(ns, -INT64_MAX) : ns;
	if (more_digits == 0 || size_ns < 1000)
		return quantity("%s%s", sign, duration_text(size_ns).text);
	double value = (double)size_ns;
	int power = 0;
	for (; power < 3 && value >= 1000; power++)
		value /= 1000;
	int decimals = MIN((value < 10 ? 2 : value < 100) + more_digits, 3 * power);
	char digits[G_ASCII_DTOSTR_BUF_SIZE];
	g_ascii_formatd(digits, sizeof(digits), quantity("%%.%df", decimals).text, value);
	return quantity("%s%s %s", sign, digits, units[power]);
}

struct quantity bytes_text(int64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	size_t power = 0;
	while (power + 1 < G_N_ELEMENTS(units) && bytes >> (10 * (power + 1)) > 0)
		power++;
	int64_t unit_bytes = INT64_C(1) << (10 * power);
	if (bytes % unit_bytes == 0)
		return quantity("%" PRId64 " %s", bytes / unit_bytes, units[power]);
	return quantity("%s %s", real_text((double)bytes / (double)unit_bytes).text, units[power]);
}

struct quantity count_text(int64_t count)
{
	if (count < 1000)
		return quantity("%" PRId64, count);
	struct quantity digits = quantity("%" PRId64, count), result = { 0 };
	size_t length = strlen(digits.text), written = 0;
	for (size_t i = 0; i < length; i++) {
		if (i > 0 && (length - i) % 3 == 0)
			result.text[written++] = ',';
		result.text[written++] = digits.text[i];
	}
	return result;
}

struct quantity counted_text(int64_t count, const char *one, const char *many)
{
	return quantity("%s %s", count_text(count).text, count == 1 ? one : many);
}

struct quantity percent_text(double percent)
{
	if (percent > 0 && percent < 1)
		return quantity("<1%%");
	if (percent > 99 && percent < 100)
		return quantity(">99%%");
	return quantity("%.0f%%", percent);
}

static int64_t unit_ns(const char *name)
{
	static const struct {
		const char *name;
		int64_t ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", 1000 },
		{ "µs", 1000 },
		{ "ms", 1000000 },
		{ "s", 1000000000 },
		{ "min", 60000000000 },
		{ "h", 3600000000000 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		if (g_str_equal(units[i].name, name))
			return units[i].ns;
	return 0;
}

bool duration_parse(const char *text, int64_t *ns)
{
	/* 24 digits times the largest unit fit in 128 bits. */
	__int128 digits = 0, divisor = 1;
	int count = 0;
	bool fraction = false;
	for (; g_ascii_isdigit(*text) || (*text == '.' && !fraction); text++) {
		if (*text == '.') {
			fraction = true;
			continue;
		}
		if (++count > 24)
			return false;
		digits = digits * 10 + (*text - '0');
		divisor *= fraction ? 10 : 1;
	}
	text += strspn(text, " ");
	int64_t unit = digits == 0 && !*text ? 1 : unit_ns(text);
	__int128 result = digits * unit / divisor;
	if (count == 0 || unit == 0 || result > INT64_MAX)
		return false;
	*ns = (int64_t)result;
	return true;
}
