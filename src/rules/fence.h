/*
 * Leases and transactions: fences, and releases that wait for the transaction's end.
 */
#ifndef TENURE_FENCE_H
#define TENURE_FENCE_H

#include "rules/step.h"

extern void fence_init(void);
extern void fence_lease(Call *call, Bytes key, int64 token, bool release_at_end);
extern void fence_await_pins(bool (*done)(void *), void *state);

#endif
