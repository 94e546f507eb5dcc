/*
 * A partition's hash index. The partition must be locked, exclusively for changes.
 */
#ifndef TENURE_INDEX_H
#define TENURE_INDEX_H

#include "port/pg_bitutils.h"

#include "store/layout.h"

#define BUCKETS_PER_PAGE ((uint32) (PAGE_BYTES / sizeof(Ref)))

/* What the index takes for each entry at its full load, rounded up. */
#define INDEX_BYTES_PER_ENTRY 3

/* A scan's position runs from 0 to this. */
#define SCAN_END (UINT64CONST(1) << 32)

extern uint32 hindex_pages_needed(const HashIndex *index, uint32 more_entries);
extern void hindex_add(HashIndex *index, uint32 hash, Ref ref);
extern void hindex_remove(HashIndex *index, Entry *entry);
extern void hindex_repoint(HashIndex *index, Entry *entry, Ref to);
extern Ref hindex_ref_of(const HashIndex *index, Entry *entry);
extern void hindex_prefetch_chains(const Ref **links, int count);
extern void hindex_trim(HashIndex *index);
extern Entry *hindex_scan_next(const HashIndex *index, uint64 position, Entry *after);
extern uint64 hindex_scan_advance(const HashIndex *index, uint64 position);

static inline uint32
hindex_mask(uint32 buckets)
{
	return pg_nextpower2_32(buckets) - 1;
}

static inline uint32
hindex_bucket_number(const HashIndex *index, uint32 hash)
{
	uint32 mask = hindex_mask(index->buckets);

	return (hash & mask) < index->buckets ? hash & mask : hash & (mask >> 1);
}

static inline Ref *
hindex_bucket(const HashIndex *index, uint32 number)
{
	PageId *directory = page_address(index->directory);

	return (Ref *) page_address(directory[number / BUCKETS_PER_PAGE]) + number % BUCKETS_PER_PAGE;
}

/* Return the first entry in a hash's bucket. */
static inline Entry *
hindex_first(const HashIndex *index, uint32 hash)
{
	if (index->buckets == 0)
		return NULL;
	return entry_at(*hindex_bucket(index, hindex_bucket_number(index, hash)));
}

#endif
