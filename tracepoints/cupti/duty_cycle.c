#include "tracepoints/cupti/duty_cycle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracepoints/cupti/notices.h"
#include "tracepoints/process/clock.h"

#define DIGITS "0123456789"

static char setting[64];
static uint64_t on_ns, period_ns; /* both 0 if the setting is wrong */

/* Reads "1.5s" as the command does, whatever the program's locale. 0 if it is no duration. */
static uint64_t parse_duration(const char *text, const char *end)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "ns", 1 },  { "us", 1e3 },   { "µs", 1e3 },  { "ms", 1e6 },
		      { "s", 1e9 }, { "min", 60e9 }, { "h", 3600e9 } };
	double number = 0, divisor = 1;
	for (size_t digits = strspn(text, DIGITS); digits; digits--)
		number = number * 10 + (*text++ - '0');
	for (size_t digits = *text == '.' ? strspn(++text, DIGITS) : 0; digits; digits--) {
		number = number * 10 + (*text++ - '0');
		divisor *= 10;
	}
	text += strspn(text, " ");
	for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
		double ns = number * units[i].ns / divisor;
		size_t length = strlen(units[i].name);
		if (text + length == end && strncmp(text, units[i].name, length) == 0 && ns < 1e18)
			return (uint64_t)ns;
	}
	return 0;
}

void duty_cycle_init(void)
{
	const char *text = getenv("CUTIDE_DUTY_CYCLE");
	snprintf(setting, sizeof setting, "%s", text ? text : "");
	const char *slash = strchr(setting, '/');
	if (!slash)
		return;
	on_ns = parse_duration(setting, slash);
	period_ns = parse_duration(slash + 1, strchr(slash, '\0'));
	if (on_ns < NS_PER_MS || on_ns > period_ns)
		on_ns = period_ns = 0;
}

void duty_cycle_announce(void)
{
	if (period_ns)
		notices_add(NOTICE_DUTY_CYCLE,
			    "GPU work is traced on a duty cycle of %s. Ranges that lie between its "
			    "windows are left out.",
			    setting);
	else if (duty_cycle_is_set())
		notices_warn(
			NOTICE_NO_GPU,
			"GPU work is not traced: CUTIDE_DUTY_CYCLE is `%s`. Set it to ON/PERIOD, "
			"such as 100ms/10s, with ON from 1ms up to PERIOD",
			setting);
}

bool duty_cycle_is_set(void)
{
	return setting[0] != '\0';
}

bool duty_cycle_is_valid(void)
{
	return period_ns != 0;
}

bool duty_cycle_is_open(uint64_t *for_ns)
{
	*for_ns = UINT64_MAX;
	if (!period_ns)
		return !duty_cycle_is_set();
	uint64_t phase_ns = clock_read_ns(CLOCK_REALTIME) % period_ns;
	*for_ns = (phase_ns < on_ns ? on_ns : period_ns) - phase_ns;
	return phase_ns < on_ns;
}
