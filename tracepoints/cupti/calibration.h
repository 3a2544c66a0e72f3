/* A device's calibration: the rates that `cutide calibrate` saved, to store with each recording. */
#pragma once

#include <stdint.h>

#include "tracepoints/events/enums.h"

/*
 * Reads the file named after the UUID in the folder CUTIDE_CALIBRATION, whose lines are a label and
 * a value. Leaves alone the values that it does not find.
 */
void calibration_read(const char *uuid, uint64_t values[CALIBRATION_COUNT]);
