/* Where calibrations are kept: a file for each device, named after its UUID. */
#pragma once

/* CUTIDE_CALIBRATION if it is set, else a folder in the user's cache. The caller owns it. */
char *calibration_folder(void);
