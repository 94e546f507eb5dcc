/*
 * Taking leases.
 */
#ifndef TENURE_ACQUIRE_H
#define TENURE_ACQUIRE_H

#include "rules/holder.h"

#define NO_LIMIT PG_INT64_MAX

typedef struct Terms
{
	Grant grant;
	int64 max_holders; /* if shared */
	int64 wait;
	bool renews; /* a lease that the owner already holds */
} Terms;

/* Each gives a token, or 0, for each key. */
extern bool acquire_all(Call *call, const Bytes *keys, int count, const Terms *terms,
						int64 *tokens);
extern void acquire_each(Call *call, const Bytes *keys, int count, const Terms *terms,
						 int64 max_count, int64 *tokens);

#endif
