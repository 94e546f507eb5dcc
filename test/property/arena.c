/*
 * Whatever is freed here is overwritten, so a stale link leads to nonsense.
 */
#include "postgres.h"

#include "common/pg_prng.h"

#include "arena.h"

PG_MODULE_MAGIC;

/* Chunk 1 has the pages. Each item has two slots in the chunks after it, and uses one at a time. */
#define SLOT_BYTES 32
#define ITEM_CHUNKS (2 * MAX_ITEMS * SLOT_BYTES / (CHUNK_PAGES * PAGE_BYTES) + 1)
#define POISON 0x7f

Store *store;
char *pool_chunks[POOL_CHUNKS];
int pages_in_use;

static pg_prng_state generator;
static bool page_is_taken[CHUNK_PAGES];
static bool in_second_slot[MAX_ITEMS];

void
expectation_failed(const char *condition, const char *where)
{
	elog(ERROR, "%s expects %s", where, condition);
}

/* The memory lasts for the current call. */
void
arena_start(int seed)
{
	static Store private_store;

	pg_prng_seed(&generator, seed);
	store = &private_store;
	store->seed = pg_prng_uint64(&generator);
	for (int chunk = 1; chunk <= 1 + ITEM_CHUNKS; chunk++)
		pool_chunks[chunk] = palloc((size_t) CHUNK_PAGES * PAGE_BYTES);
	memset(page_is_taken, 0, sizeof(page_is_taken));
	pages_in_use = 0;
}

int64
random_below(int64 limit)
{
	return (int64) pg_prng_uint64_range(&generator, 0, limit - 1);
}

PageId
pool_take(void)
{
	PageId number = 0;

	EXPECT(pages_in_use < CHUNK_PAGES);
	while (page_is_taken[number])
		number++;
	page_is_taken[number] = true;
	pages_in_use++;
	memset(page_address(CHUNK_PAGES + number), POISON, PAGE_BYTES);
	return CHUNK_PAGES + number;
}

void
pool_give(PageId page)
{
	EXPECT(page / CHUNK_PAGES == 1 && page_is_taken[page % CHUNK_PAGES]);
	page_is_taken[page % CHUNK_PAGES] = false;
	pages_in_use--;
	memset(page_address(page), POISON, PAGE_BYTES);
}

Ref
item_ref(int item)
{
	return 2 * REFS_PER_CHUNK + (2 * item + in_second_slot[item]) * (SLOT_BYTES / 8);
}

Ref
item_create(int item, uint32 key)
{
	Entry *entry = ref_address(item_ref(item));

	StaticAssertStmt(offsetof(Entry, key) + sizeof(key) + sizeof(item) <= SLOT_BYTES,
					 "an item must fit its slot");
	*entry = (Entry){.key_last = sizeof(key) - 1};
	memcpy(entry->key, &key, sizeof(key));
	memcpy(entry_after_key(entry), &item, sizeof(item));
	return item_ref(item);
}

int
item_of(Entry *entry)
{
	int item;

	EXPECT(entry_key(entry).len == sizeof(uint32));
	memcpy(&item, entry_after_key(entry), sizeof(item));
	EXPECT(item >= 0 && item < MAX_ITEMS && entry == entry_at(item_ref(item)));
	return item;
}

/* Copy an item to its other slot, as a slab does to fill a hole, and return the old entry. */
Entry *
item_move(int item)
{
	Entry *old = ref_address(item_ref(item));

	in_second_slot[item] = !in_second_slot[item];
	memcpy(ref_address(item_ref(item)), old, SLOT_BYTES);
	return old;
}

void
poison_entry(Entry *entry)
{
	memset(entry, POISON, SLOT_BYTES);
}
