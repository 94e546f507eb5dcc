/*
 * The owners of grants. Many grants usually have few owners, so a partition keeps a small table of
 * them. An owner that is too long for it, or whose place there is taken, stays in its entry.
 * The partition must be locked, exclusively for changes.
 */
#ifndef TENURE_OWNER_H
#define TENURE_OWNER_H

#include "store/store.h"

/* Nine bits: up to MAX_OWNER_BYTES, the length of an owner in its entry; above, a place. */
typedef uint32 OwnerCode;

extern OwnerCode owner_code(const Partition *partition, Bytes owner);
extern void owner_store(Partition *partition, OwnerCode code, Bytes owner, char *in_entry);
extern void owner_forget(Partition *partition, OwnerCode code);

static inline bool
owner_is_in_entry(OwnerCode code)
{
	return code <= MAX_OWNER_BYTES;
}

static inline int
owner_place(OwnerCode code)
{
	return (int) code - MAX_OWNER_BYTES - 1;
}

static inline Bytes
owner_bytes(const Partition *partition, OwnerCode code, const char *in_entry)
{
	const KnownOwner *known;

	if (owner_is_in_entry(code))
		return (Bytes){in_entry, (int) code};
	known = &partition->owners[owner_place(code)];
	return (Bytes){known->bytes, known->len};
}

#endif
