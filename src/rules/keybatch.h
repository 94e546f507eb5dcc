/*
 * Setting and getting many keys. Each slice of up to MAX_ATOMIC_KEYS keys and ATOMIC_BYTES of
 * values is atomic. One step for any larger batch would hold up all other callers for too long.
 */
#ifndef TENURE_KEYBATCH_H
#define TENURE_KEYBATCH_H

#include "rules/value.h"

#define ATOMIC_BYTES (INT64CONST(4) * 1024 * 1024)

extern void keys_set(Call *call, const Bytes *keys, const Bytes *values, int count, int64 ttl);
extern void keys_get(Call *call, const Bytes *keys, int count, text **values);

#endif
