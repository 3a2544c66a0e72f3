/*
 * Correlation ids as events carry them. CUPTI may count from 1 again each time that it starts, so
 * the bridge shifts its ids past all earlier ones. The caller must hold buffers_lock().
 */
#pragma once

#include <stdint.h>

/* 0, which means none, stays so. */
uint32_t correlations_convert(uint32_t id);

/* Call once CUPTI has been finalized. */
void correlations_restart(void);
