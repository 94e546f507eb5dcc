/*
 * An ordered set of ids with a fixed capacity, in an entry's payload or in private memory.
 */
#ifndef TENURE_IDSET_H
#define TENURE_IDSET_H

#include "store/layout.h"

typedef struct __attribute__((packed)) IdSetSize
{
	uint32 capacity;
	uint32 used; /* positions, with those of removed ids */
	uint32 count;
} IdSetSize;

typedef struct IdSet
{
	IdSetSize *size;
	Payload *payload; /* NULL if it is in private memory */
	char *memory;
} IdSet;

extern uint32 idset_capacity_for(uint32 count);
extern uint32 idset_bytes(uint32 capacity);
extern void idset_clear(const IdSet *set, uint32 capacity);
extern bool idset_contains(const IdSet *set, int64 id);
extern bool idset_add(const IdSet *set, int64 id);
extern bool idset_remove(const IdSet *set, int64 id, uint32 *position);
extern int64 *idset_list(const IdSet *set);

static inline IdSet
idset_of(Entry *entry)
{
	return (IdSet){.size = entry_body(entry), .payload = entry_payload(entry)};
}

#endif
