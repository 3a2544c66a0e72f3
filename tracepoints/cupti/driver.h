/* The bridge's queries of the CUDA driver that loaded it. None creates or needs a context. */
#pragma once

#include "tracepoints/cupti/device_info.h"

/* The harmless call that driver_major() makes. It serves to make CUPTI write a record. */
#define DRIVER_PROBE_CALL "cuDriverGetVersion"

/* Must come first. */
void driver_bind(void);

/* The newest major version of CUDA that the driver runs; 0 if unknown. */
int driver_major(void);

/* 0 until cuInit() has succeeded. */
int driver_device_count(void);

/* Leaves as 0 or "" what it cannot learn. */
struct device_info driver_describe_device(int ordinal);
