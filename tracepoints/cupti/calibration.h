/* What `cutide calibrate` saved of a device, to be stored with each recording of it. */
#pragma once

#include <stdint.h>

#include "tracepoints/events/enums.h"

/*
 * Reads the file named after the UUID in the folder CUTIDE_CALIBRATION, whose lines are a label and
 * a value. Leaves alone the values that it does not find.
 */
void calibration_read(const char *uuid, uint64_t values[CALIBRATION_COUNT]);
