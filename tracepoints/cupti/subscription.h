/*
 * CUPTI's one subscription, which profilers hold while they run. We take it only for moments, since
 * keeping it would shut them out. Any thread may call.
 */
#pragma once

#include "tracepoints/cupti/library.h"

/* False if another tool holds it. Our threads share it until the last has released it. */
bool subscription_take(void);
void subscription_release(void);

/*
 * Giving it up takes time, so a holder may keep it for the next, until any thread says otherwise.
 */
void subscription_keep(bool keep);

/* Finalizes CUPTI, which also ends the subscription. It must be held, in an idle moment. */
void subscription_finalize(void);

/* Whether another tool holds it. */
bool subscription_is_taken(void);

typedef void Listener(CUpti_CallbackId id, const void *data);

/* Until it is released or ignored, that callback goes to the listener. Each domain has one. */
void subscription_listen(CUpti_CallbackDomain domain, CUpti_CallbackId id, Listener *listener);
void subscription_ignore(CUpti_CallbackDomain domain, CUpti_CallbackId id);
