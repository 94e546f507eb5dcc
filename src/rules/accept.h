/*
 * Accept caches. They are hints, so nothing here is journalled or waits for a commit.
 */
#ifndef TENURE_ACCEPT_H
#define TENURE_ACCEPT_H

#include "rules/step.h"

typedef struct Ids
{
	int64 *ids; /* in a result, NULL if the cache was empty or expired */
	int count;
} Ids;

extern int accept_add(Call *call, Bytes name, Ids ids, int64 ttl);
extern Ids accept_consume(Call *call, Bytes name);
extern Ids accept_take_matching(Call *call, Bytes name, Ids candidates);

#endif
