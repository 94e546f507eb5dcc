/*
 * The pool's segments, their mappings and their free pages.
 *
 * DSA is not used here. It maps and creates segments wherever a pointer happens to be followed,
 * which can raise an error halfway through a change, and its pointers take 8 bytes. Here all
 * segments are mapped before a partition is locked, pages are reserved before anything changes,
 * and a reference takes 4 bytes.
 *
 * Each segment covers a fixed range of 1 MB chunks, an eighth as many as come before it. Chunk 0
 * is never mapped, so small numbers are not references.
 */
#include "postgres.h"

#include "utils/resowner.h"

#include "store/pool.h"

char *pool_chunks[POOL_CHUNKS];
int64 pool_mapped_version = -1;
uint32 pool_reserved;
uint32 pool_shortage;

static uint32 first_chunk[POOL_SEGMENTS + 1];
static uint8 chunk_segment[POOL_CHUNKS];
static dsm_segment *mappings[POOL_SEGMENTS];

static void
lay_out_segments(void)
{
	first_chunk[0] = 1;
	for (int i = 0; i < POOL_SEGMENTS; i++)
		first_chunk[i + 1] = Min(first_chunk[i] + Max(first_chunk[i] / 8, 1), POOL_CHUNKS);
}

static uint32
segment_pages(int number)
{
	return (first_chunk[number + 1] - first_chunk[number]) * CHUNK_PAGES;
}

static void
adopt_mapping(int number, dsm_segment *segment)
{
	char *address = dsm_segment_address(segment);

	dsm_pin_mapping(segment);
	mappings[number] = segment;
	for (uint32 chunk = first_chunk[number]; chunk < first_chunk[number + 1]; chunk++)
	{
		pool_chunks[chunk] = address;
		chunk_segment[chunk] = number;
		address += (size_t) CHUNK_PAGES * PAGE_BYTES;
	}
}

static void
drop_mapping(int number)
{
	if (mappings[number] != NULL)
		dsm_detach(mappings[number]);
	mappings[number] = NULL;
}

/* Bring this process's mappings up to date. No lock may be held. */
void
pool_map(void)
{
	Pool *pool = &store->pool;
	dsm_handle handles[POOL_SEGMENTS];
	int64 version;

	lay_out_segments();
	LWLockAcquire(&pool->lock, LW_SHARED);
	version = atomic_get(&pool->version);
	for (int i = 0; i < POOL_SEGMENTS; i++)
		handles[i] = pool->segments[i].handle;
	LWLockRelease(&pool->lock);

	for (int i = 0; i < POOL_SEGMENTS; i++)
	{
		dsm_segment *segment;

		if (mappings[i] != NULL && dsm_segment_handle(mappings[i]) == handles[i])
			continue;
		drop_mapping(i);

		/* If the segment has just gone, the version has moved on or the store is retired. */
		if (handles[i] != DSM_HANDLE_INVALID && (segment = dsm_attach(handles[i])) != NULL)
			adopt_mapping(i, segment);
	}
	pool_mapped_version = version;
}

void
pool_unmap(void)
{
	for (int i = 0; i < POOL_SEGMENTS; i++)
		drop_mapping(i);
	pool_mapped_version = -1;
}

/* Let go of the segments of a retired store. */
void
pool_unpin_segments(Pool *pool)
{
	for (int i = 0; i < POOL_SEGMENTS; i++)
	{
		if (pool->segments[i].handle != DSM_HANDLE_INVALID)
			dsm_unpin_segment(pool->segments[i].handle);
	}
}

/* Declare every page free. */
void
pool_clear(void)
{
	Pool *pool = &store->pool;

	pool_map();
	for (int i = 0; i < POOL_SEGMENTS; i++)
	{
		dsm_handle handle = pool->segments[i].handle;

		if (handle != DSM_HANDLE_INVALID)
			pool->segments[i] = (Segment){.handle = handle, .free_pages = segment_pages(i)};
	}
	pg_atomic_write_u64(&pool->available, atomic_get(&pool->pages));
}

/* Make sure that so many pages can be taken. A partition must be locked; unlocking unreserves. */
bool
pool_reserve(uint32 pages, Headroom headroom)
{
	uint64 available;
	uint32 more;

	if (pages <= pool_reserved)
		return true;
	more = pages - pool_reserved;
	available = pg_atomic_read_u64(&store->pool.available);
	while (available >= (uint64) more + headroom)
	{
		if (pg_atomic_compare_exchange_u64(&store->pool.available, &available, available - more))
		{
			pool_reserved = pages;
			return true;
		}
	}
	pool_shortage = pages + headroom;
	return false;
}

void
pool_unreserve(void)
{
	pg_atomic_fetch_add_u64(&store->pool.available, pool_reserved);
	pool_reserved = 0;
}

/* Take a reserved page. Preferring low segments lets the high ones drain. */
PageId
pool_take(void)
{
	Pool *pool = &store->pool;
	int number = 0;
	Segment *segment;
	PageId page;

	if (pool_reserved == 0)
		elog(PANIC, "pg_tenure needs a page that it has not reserved");
	pool_reserved--;

	LWLockAcquire(&pool->lock, LW_EXCLUSIVE);
	while (pool->segments[number].free_pages == 0)
		number++;
	segment = &pool->segments[number];
	segment->free_pages--;
	page = segment->free_list;
	if (page != 0)
		segment->free_list = *(PageId *) page_address(page);
	else
		page = first_chunk[number] * CHUNK_PAGES + segment->touched_pages++;
	LWLockRelease(&pool->lock);
	return page;
}

/* Free a page. A partition must be locked. */
void
pool_give(PageId page)
{
	Pool *pool = &store->pool;
	Segment *segment = &pool->segments[chunk_segment[page / CHUNK_PAGES]];

	LWLockAcquire(&pool->lock, LW_EXCLUSIVE);
	*(PageId *) page_address(page) = segment->free_list;
	segment->free_list = page;
	segment->free_pages++;
	LWLockRelease(&pool->lock);
	pg_atomic_fetch_add_u64(&pool->available, 1);
}

/* Return the segment to create next, or -1. CLAIM_GROWTH must be held. */
int
pool_absent_segment(void)
{
	for (int i = 0; i < POOL_SEGMENTS; i++)
	{
		if (store->pool.segments[i].handle == DSM_HANDLE_INVALID && segment_pages(i) > 0)
			return i;
	}
	return -1;
}

/* Get a segment's memory, or NULL if the system refuses. No LWLock may be held. */
dsm_segment *
pool_create_segment(int number)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner outer = CurrentResourceOwner;
	ResourceOwner attempt = ResourceOwnerCreate(outer, "pg_tenure segment");
	dsm_segment *volatile segment = NULL;

	CurrentResourceOwner = attempt;
	PG_TRY();
	{
		segment = dsm_create((size_t) segment_pages(number) * PAGE_BYTES, 0);
		dsm_pin_mapping(segment);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		CurrentResourceOwner = outer;
		if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_INSUFFICIENT_RESOURCES)
			PG_RE_THROW();
		FlushErrorState();
	}
	PG_END_TRY();
	CurrentResourceOwner = outer;
	ResourceOwnerRelease(attempt, RESOURCE_RELEASE_BEFORE_LOCKS, false, false);
	ResourceOwnerDelete(attempt);
	return segment;
}

/* Put a new segment to use. All partitions must be locked. */
void
pool_add_segment(int number, dsm_segment *segment)
{
	Pool *pool = &store->pool;
	uint32 pages = segment_pages(number);

	Assert(mappings[number] == NULL);
	adopt_mapping(number, segment);
	LWLockAcquire(&pool->lock, LW_EXCLUSIVE);
	if (!store->retired)
	{
		dsm_pin_segment(segment);
		pool->segments[number] =
			(Segment){.handle = dsm_segment_handle(segment), .free_pages = pages};
		pg_atomic_fetch_add_u64(&pool->available, pages);
		pg_atomic_fetch_add_u64(&pool->pages, pages);
		pg_atomic_fetch_add_u64(&pool->version, 1);
	}
	LWLockRelease(&pool->lock);
}

/* Return an unused segment that leaves so many pages free, or -1. A hint unless all is locked. */
int
pool_spare_segment(uint32 keep_pages)
{
	int64 available = atomic_get(&store->pool.available);

	for (int i = POOL_SEGMENTS - 1; i >= 0; i--)
	{
		uint32 pages = segment_pages(i);

		if (pages > 0 && store->pool.segments[i].free_pages == pages &&
			available >= (int64) pages + keep_pages)
			return i;
	}
	return -1;
}

/* Withdraw an unused segment, for the caller to unpin. All partitions must be locked. */
dsm_handle
pool_remove_segment(int number)
{
	Pool *pool = &store->pool;
	dsm_handle handle = DSM_HANDLE_INVALID;

	LWLockAcquire(&pool->lock, LW_EXCLUSIVE);
	if (!store->retired)
	{
		handle = pool->segments[number].handle;
		pool->segments[number] = (Segment){0};
		pg_atomic_fetch_sub_u64(&pool->available, segment_pages(number));
		pg_atomic_fetch_sub_u64(&pool->pages, segment_pages(number));
		pg_atomic_fetch_add_u64(&pool->version, 1);
	}
	LWLockRelease(&pool->lock);
	return handle;
}
