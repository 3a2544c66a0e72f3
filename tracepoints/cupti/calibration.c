#include "tracepoints/cupti/calibration.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracepoints/preload/opening.h"
#include "tracepoints/process/small_file.h"

#define LABEL(constant, value, label) [constant] = (label),

void calibration_read(const char *uuid, uint64_t values[CALIBRATION_COUNT])
{
	static const char *const labels[] = { CALIBRATIONS(LABEL) };
	const char *folder = secure_getenv("CUTIDE_CALIBRATION");
	char path[PATH_MAX], text[2048], *rest = NULL;
	if (!folder || !*folder || !*uuid ||
	    snprintf(path, sizeof path, "%s/%s", folder, uuid) >= (int)sizeof path)
		return;
	cutide_opening_begin();
	small_file_read(path, text, sizeof text);
	cutide_opening_end();
	for (char *line = strtok_r(text, "\r\n", &rest); line;
	     line = strtok_r(NULL, "\r\n", &rest)) {
		char *value = line + strcspn(line, " "), *end = NULL;
		if (!*value || !isdigit((unsigned char)value[1]))
			continue;
		*value++ = '\0';
		uint64_t number = strtoull(value, &end, 10);
		for (int kind = 0; kind < CALIBRATION_COUNT; kind++)
			if (!*end && strcmp(line, labels[kind]) == 0)
				values[kind] = number;
	}
}
