/*
 * Doing the same to each of many lease keys, where no key's result depends on another's.
 */
#ifndef TENURE_EACH_H
#define TENURE_EACH_H

#include "rules/step.h"

/* A step for one key, with its place in the batch. */
typedef Step (*KeyStep)(Call *call, const EntryName *name, int i, void *state);

extern void each_key(Call *call, const Bytes *keys, int start, int end, KeyStep function,
					 void *state);
extern bool each_confirm(Call *call, const Bytes *keys, int count, int64 *tokens);

#endif
