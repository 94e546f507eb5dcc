/*
 * Three arrays: the ids in order of insertion, an open-addressing table of their positions, and a
 * bit for each position whose id has been removed. No element straddles a page.
 */
#include "postgres.h"

#include "rules/idset.h"

#define CAPACITY_STEP 8

/* The most whose list of pages fits an entry. What exceeds MAX_CACHE_IDS spreads out rebuilds. */
#define MAX_CAPACITY 1020000

uint32
idset_capacity_for(uint32 count)
{
	return Min(TYPEALIGN(CAPACITY_STEP, count + count / 2), MAX_CAPACITY);
}

static uint32
table_slots(uint32 capacity)
{
	return capacity + capacity / 2;
}

static uint32
table_offset(uint32 capacity)
{
	return capacity * sizeof(int64);
}

static uint32
bitmap_offset(uint32 capacity)
{
	return table_offset(capacity) + table_slots(capacity) * sizeof(uint32);
}

uint32
idset_bytes(uint32 capacity)
{
	return bitmap_offset(capacity) + capacity / BITS_PER_BYTE;
}

static inline char *
byte_at(const IdSet *set, uint32 offset)
{
	return set->payload != NULL ? payload_at(set->payload, offset) : set->memory + offset;
}

void
idset_clear(const IdSet *set, uint32 capacity)
{
	uint32 end = idset_bytes(capacity);

	*set->size = (IdSetSize){.capacity = capacity};
	for (uint32 at = table_offset(capacity); at < end; at = TYPEALIGN(PAGE_BYTES, at + 1))
		memset(byte_at(set, at), 0, Min(end, TYPEALIGN(PAGE_BYTES, at + 1)) - at);
}

static inline int64
id_at(const IdSet *set, uint32 position)
{
	int64 id;

	memcpy(&id, byte_at(set, position * sizeof(int64)), sizeof(id));
	return id;
}

static inline uint8 *
removed_bits(const IdSet *set, uint32 position)
{
	return (uint8 *) byte_at(set, bitmap_offset(set->size->capacity) + position / BITS_PER_BYTE);
}

static inline bool
is_removed(const IdSet *set, uint32 position)
{
	return (*removed_bits(set, position) & 1 << position % BITS_PER_BYTE) != 0;
}

/* Find an id's slot, or the empty one where it belongs. Return whether the id is in the set. */
static bool
probe(const IdSet *set, int64 id, char **slot, uint32 *position)
{
	uint32 slots = table_slots(set->size->capacity);
	uint32 hash = hash_bytes_extended((unsigned char *) &id, sizeof(id), store->seed);

	for (uint32 i = ((uint64) hash * slots) >> 32;; i = i + 1 < slots ? i + 1 : 0)
	{
		*slot = byte_at(set, table_offset(set->size->capacity) + i * sizeof(uint32));
		memcpy(position, *slot, sizeof(uint32));
		if (*position == 0)
			return false;
		if (id_at(set, --*position) == id)
			return !is_removed(set, *position);
	}
}

bool
idset_contains(const IdSet *set, int64 id)
{
	char *slot;
	uint32 position;

	return probe(set, id, &slot, &position);
}

/* Append an id unless it is there, and return whether it was new. There must be a position left. */
bool
idset_add(const IdSet *set, int64 id)
{
	char *slot;
	uint32 position;

	if (probe(set, id, &slot, &position))
		return false;
	position = ++set->size->used;
	set->size->count++;
	memcpy(byte_at(set, (position - 1) * sizeof(int64)), &id, sizeof(id));
	memcpy(slot, &position, sizeof(position));
	return true;
}

bool
idset_remove(const IdSet *set, int64 id, uint32 *position)
{
	char *slot;

	if (!probe(set, id, &slot, position))
		return false;
	*removed_bits(set, *position) |= 1 << *position % BITS_PER_BYTE;
	set->size->count--;
	return true;
}

/* Copy the ids, in order, to private memory. */
int64 *
idset_list(const IdSet *set)
{
	int64 *ids = palloc(set->size->count * sizeof(int64));
	uint32 count = 0;

	for (uint32 position = 0; position < set->size->used; position++)
	{
		if (!is_removed(set, position))
			ids[count++] = id_at(set, position);
	}
	return ids;
}
