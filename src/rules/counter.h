/*
 * Counters and rate limits: keys whose value is a number in decimal.
 */
#ifndef TENURE_COUNTER_H
#define TENURE_COUNTER_H

#include "rules/step.h"

typedef struct RateLimit
{
	int64 max_calls;
	int64 per;
	int64 cost; /* at most max_calls */
} RateLimit;

extern int64 counter_add(Call *call, Bytes key, int64 delta, int64 ttl);
extern int64 counter_rate_limit(Call *call, Bytes key, const RateLimit *limit);

#endif
