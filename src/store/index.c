/*
 * Linear hashing with chains. An insertion splits at most one bucket and a removal merges at most
 * three, so no call ever pays for a resize.
 */
#include "postgres.h"

#include "store/index.h"

#define MIN_BUCKETS 256
#define MAX_BUCKETS (BUCKETS_PER_PAGE * BUCKETS_PER_PAGE)
#define MERGES_PER_REMOVAL 3

#define PREFETCH_DEPTH 8
#define PREFETCH_BUCKETS 16
#define CACHE_LINE_BYTES 64

/* Entries are 8-byte aligned, and so is this. */
static Ref *
link_in(Entry *entry)
{
	return (Ref *) ((char *) entry + offsetof(Entry, next));
}

/* Start loading the first entries of some chains, so that their cache misses overlap. */
void
hindex_prefetch_chains(const Ref **links, int count)
{
	for (int depth = 0; depth < PREFETCH_DEPTH; depth++)
	{
		int longer = 0;

		for (int i = 0; i < count; i++)
		{
			Entry *entry = entry_at(*links[i]);

			if (entry == NULL)
				continue;
			__builtin_prefetch(entry);
			__builtin_prefetch((char *) entry + CACHE_LINE_BYTES);
			links[longer++] = link_in(entry);
		}
		count = longer;
	}

	/* GCC drops a call whose only effect is to prefetch. */
	pg_compiler_barrier();
}

static void
prefetch_buckets(const HashIndex *index, uint32 first)
{
	const Ref *links[PREFETCH_BUCKETS];

	for (int i = 0; i < PREFETCH_BUCKETS; i++)
		links[i] = hindex_bucket(index, first + i);
	hindex_prefetch_chains(links, PREFETCH_BUCKETS);
}

static bool
is_overloaded(const HashIndex *index, uint32 entries)
{
	return entries > index->buckets + index->buckets / 2 && index->buckets < MAX_BUCKETS;
}

/* Return the pages that some more entries, fewer than BUCKETS_PER_PAGE, may need. */
uint32
hindex_pages_needed(const HashIndex *index, uint32 more_entries)
{
	if (index->buckets == 0)
		return 2;
	return (index->buckets - 1) % BUCKETS_PER_PAGE + more_entries >= BUCKETS_PER_PAGE;
}

static void
create_index(HashIndex *index)
{
	index->directory = pool_take();
	*(PageId *) page_address(index->directory) = pool_take();
	index->buckets = MIN_BUCKETS;
	memset(hindex_bucket(index, 0), 0, MIN_BUCKETS * sizeof(Ref));
}

/* Link a chain's entries into the buckets where they now belong. */
static void
redistribute(HashIndex *index, Ref chain)
{
	while (chain != 0)
	{
		Entry *entry = entry_at(chain);
		Ref *bucket = hindex_bucket(index, hindex_bucket_number(index, entry_hash(entry)));
		Ref rest = entry->next;

		entry->next = *bucket;
		*bucket = chain;
		chain = rest;
	}
}

static void
split_bucket(HashIndex *index)
{
	uint32 added = index->buckets;
	Ref *source = hindex_bucket(index, added - pg_prevpower2_32(added));
	Ref chain = *source;

	if (added % PREFETCH_BUCKETS == 0)
		prefetch_buckets(index, added - pg_prevpower2_32(added));
	if (added % BUCKETS_PER_PAGE == 0)
		((PageId *) page_address(index->directory))[added / BUCKETS_PER_PAGE] = pool_take();
	index->buckets++;
	*source = 0;
	*hindex_bucket(index, added) = 0;
	redistribute(index, chain);
}

static void
merge_bucket(HashIndex *index)
{
	uint32 last = --index->buckets;
	Ref chain = *hindex_bucket(index, last);

	if (last % BUCKETS_PER_PAGE == 0)
		pool_give(((PageId *) page_address(index->directory))[last / BUCKETS_PER_PAGE]);
	redistribute(index, chain);
}

void
hindex_add(HashIndex *index, uint32 hash, Ref ref)
{
	Ref *bucket;

	if (index->buckets == 0)
		create_index(index);
	if (is_overloaded(index, ++index->entries))
		split_bucket(index);
	bucket = hindex_bucket(index, hindex_bucket_number(index, hash));
	entry_at(ref)->next = *bucket;
	*bucket = ref;
}

/* Return the reference that leads to an entry. */
static Ref *
link_to(const HashIndex *index, Entry *entry)
{
	Ref *link = hindex_bucket(index, hindex_bucket_number(index, entry_hash(entry)));

	while (entry_at(*link) != entry)
		link = link_in(entry_at(*link));
	return link;
}

Ref
hindex_ref_of(const HashIndex *index, Entry *entry)
{
	return *link_to(index, entry);
}

/* Make the link to an entry lead to its copy. */
void
hindex_repoint(HashIndex *index, Entry *entry, Ref to)
{
	*link_to(index, entry) = to;
}

void
hindex_remove(HashIndex *index, Entry *entry)
{
	hindex_repoint(index, entry, entry->next);
	index->entries--;
	for (int i = 0; i < MERGES_PER_REMOVAL; i++)
	{
		if (index->buckets > MIN_BUCKETS && index->entries < index->buckets / 2)
			merge_bucket(index);
	}
}

/* Free the pages of an empty index. */
void
hindex_trim(HashIndex *index)
{
	if (index->entries > 0 || index->buckets == 0)
		return;
	Assert(index->buckets <= BUCKETS_PER_PAGE);
	pool_give(*(PageId *) page_address(index->directory));
	pool_give(index->directory);
	*index = (HashIndex){0};
}

/*
 * A scan goes by the hash with its bits reversed. In that order each bucket is one range, which a
 * split halves and a merge doubles. So a position means the same however the index changes, and
 * a scan meets a key exactly once.
 */
static uint32
reversed(uint32 bits)
{
	bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
	bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
	bits = (bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f);
	return __builtin_bswap32(bits);
}

static uint64
range_width(const HashIndex *index, uint64 position)
{
	uint32 mask = hindex_mask(index->buckets);
	uint32 upper_half = reversed(position) & mask;

	upper_half |= (mask >> 1) + 1;
	return (SCAN_END / (mask + 1)) << (upper_half >= index->buckets);
}

/* Return the first or next entry of the bucket at a position, less those before the position. */
Entry *
hindex_scan_next(const HashIndex *index, uint64 position, Entry *after)
{
	Entry *entry = after != NULL ? entry_at(after->next) : hindex_first(index, reversed(position));

	if (entry == NULL || (position & (range_width(index, position) - 1)) == 0)
		return entry;
	while (entry != NULL && reversed(entry_hash(entry)) < position)
		entry = entry_at(entry->next);
	return entry;
}

/* Return the position of the next bucket. */
uint64
hindex_scan_advance(const HashIndex *index, uint64 position)
{
	return index->buckets == 0 ? SCAN_END : (position | (range_width(index, position) - 1)) + 1;
}
