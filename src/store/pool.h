/*
 * Pages of shared memory. Everything that grows is built from pages of one size, so whatever is
 * freed can be reused for anything.
 */
#ifndef TENURE_POOL_H
#define TENURE_POOL_H

#include "store/store.h"

#define PAGE_BYTES 8192
#define CHUNK_PAGES 128
#define REFS_PER_PAGE (PAGE_BYTES / 8)
#define REFS_PER_CHUNK (CHUNK_PAGES * REFS_PER_PAGE)
#define POOL_CHUNKS 32768

/* Free pages that a reservation must leave, so that the more vital work still finds some. */
typedef enum Headroom
{
	HEADROOM_FOR_REMOVALS = 0,
	HEADROOM_FOR_LEASES = 64,
	HEADROOM_FOR_KEYS = 320,
} Headroom;

extern char *pool_chunks[POOL_CHUNKS];
extern int64 pool_mapped_version;
extern uint32 pool_reserved;
extern uint32 pool_shortage; /* the free pages that the last failed reservation needed */

extern void pool_map(void);
extern void pool_unmap(void);
extern void pool_unpin_segments(Pool *pool);
extern void pool_clear(void);

extern bool pool_reserve(uint32 pages, Headroom headroom);
extern void pool_unreserve(void);
extern PageId pool_take(void);
extern void pool_give(PageId page);

extern int pool_absent_segment(void);
extern dsm_segment *pool_create_segment(int number);
extern void pool_add_segment(int number, dsm_segment *segment);
extern int pool_spare_segment(uint32 keep_pages);
extern dsm_handle pool_remove_segment(int number);

static inline void *
ref_address(Ref ref)
{
	return pool_chunks[ref / REFS_PER_CHUNK] + (size_t) (ref % REFS_PER_CHUNK) * 8;
}

static inline void *
page_address(PageId page)
{
	return ref_address(page * REFS_PER_PAGE);
}

/* Tell whether this process has mapped every segment. It holds while a partition is locked. */
static inline bool
pool_is_mapped(void)
{
	return pool_mapped_version == atomic_get(&store->pool.version);
}

#endif
