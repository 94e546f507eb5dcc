/*
 * The hash index against an array of flags. It grows and shrinks between random sizes, while a
 * scan goes round and round.
 */
#include "postgres.h"

#include "arena.h"
#include "store/index.h"

#define PHASES 40

typedef struct Item
{
	uint32 key;
	bool present;
	bool throughout; /* present since the scan began */
	bool scanned;
} Item;

typedef struct Model
{
	HashIndex index;
	uint64 position;
	int scans_across_resize;
	uint32 buckets_at_scan_start;
	int count;
	int order[MAX_ITEMS]; /* the first count are present */
	Item items[MAX_ITEMS];
} Model;

static uint32
hash_of(const Item *item)
{
	return key_hash(0, (Bytes){(const char *) &item->key, sizeof(item->key)});
}

static void
check_lookup(const Model *model, int item)
{
	int found = 0;
	int length = 0;

	for (Entry *entry = hindex_first(&model->index, hash_of(&model->items[item])); entry != NULL;
		 entry = entry_at(entry->next))
	{
		EXPECT(model->items[item_of(entry)].present && ++length <= model->count);
		found += item_of(entry) == item;
	}
	EXPECT(found == model->items[item].present);
	if (found)
		EXPECT(hindex_ref_of(&model->index, entry_at(item_ref(item))) == item_ref(item));
}

static int
swap_with_boundary(Model *model, int place)
{
	int item = model->order[place];

	model->order[place] = model->order[model->count];
	model->order[model->count] = item;
	return item;
}

/* Some keys have many entries, as a shared lease has. */
static void
add_item(Model *model)
{
	int item = swap_with_boundary(model, model->count + random_below(MAX_ITEMS - model->count));
	uint32 key = random_below(random_below(20) == 0 ? 30 : PG_UINT32_MAX);
	int pages_allowed = pages_in_use + hindex_pages_needed(&model->index, 1);
	uint32 buckets = model->index.buckets;

	model->items[item] = (Item){.key = key, .present = true};
	model->count++;
	hindex_add(&model->index, hash_of(&model->items[item]), item_create(item, key));
	EXPECT(pages_in_use <= pages_allowed);
	EXPECT(buckets == 0 || model->index.buckets - buckets <= 1);
	check_lookup(model, item);
}

static void
remove_item(Model *model)
{
	int item = swap_with_boundary(model, random_below(model->count--));
	Entry *entry = entry_at(item_ref(item));
	uint32 buckets = model->index.buckets;

	hindex_remove(&model->index, entry);
	poison_entry(entry);
	model->items[item].present = model->items[item].throughout = false;
	EXPECT(buckets - model->index.buckets <= 3);
	check_lookup(model, item);
}

static void
move_item(Model *model)
{
	int item = model->order[random_below(model->count)];
	Entry *old = item_move(item);

	hindex_repoint(&model->index, old, item_ref(item));
	poison_entry(old);
	check_lookup(model, item);
}

static void
restart_scan(Model *model)
{
	for (Item *item = model->items; item < model->items + MAX_ITEMS; item++)
	{
		EXPECT(item->scanned || !item->throughout);
		item->throughout = item->present;
		item->scanned = false;
	}
	model->scans_across_resize += model->index.buckets != model->buckets_at_scan_start;
	model->buckets_at_scan_start = model->index.buckets;
	model->position = 0;
}

static void
scan_bucket(Model *model)
{
	uint64 position = model->position;

	for (Entry *entry = hindex_scan_next(&model->index, position, NULL); entry != NULL;
		 entry = hindex_scan_next(&model->index, position, entry))
	{
		Item *item = &model->items[item_of(entry)];

		EXPECT(item->present && !item->scanned);
		item->scanned = true;
	}
	model->position = hindex_scan_advance(&model->index, position);
	EXPECT(model->position > position && model->position <= SCAN_END);
	if (model->position == SCAN_END)
		restart_scan(model);
}

/* Chains stay short, and pages go back as the index shrinks. */
static void
check_size(const Model *model)
{
	uint32 buckets = model->index.buckets;

	EXPECT(model->index.entries == model->count);
	EXPECT(model->count <= 2 * buckets);
	EXPECT(buckets <= Max(BUCKETS_PER_PAGE, 3 * model->count));
	EXPECT(pages_in_use == (buckets == 0 ? 0 : 2 + (buckets - 1) / BUCKETS_PER_PAGE));
}

static void
drift_to(Model *model, int target)
{
	int64 scan_every = 1 << random_below(5);

	while (model->count != target)
	{
		bool grow = (model->count < target) == (random_below(4) != 0);

		if (model->count == 0 || (grow && model->count < MAX_ITEMS))
			add_item(model);
		else
			remove_item(model);
		if (model->count > 0 && random_below(4) == 0)
			move_item(model);
		if (random_below(scan_every) == 0)
			scan_bucket(model);
		check_size(model);
	}
	hindex_trim(&model->index);
	EXPECT(target > 0 || pages_in_use == 0);
	for (int item = 0; item < MAX_ITEMS; item++)
		check_lookup(model, item);
}

PG_FUNCTION_INFO_V1(check_index);

/* Take a seed, and return how many scans ended at another size of the index than they began. */
Datum
check_index(PG_FUNCTION_ARGS)
{
	Model *model = palloc0(sizeof(Model));

	arena_start(PG_GETARG_INT32(0));
	for (int item = 0; item < MAX_ITEMS; item++)
		model->order[item] = item;
	for (int phase = 0; phase < PHASES; phase++)
		drift_to(model, random_below(8) == 0 ? 0 : random_below(MAX_ITEMS >> random_below(6)));
	drift_to(model, 0);
	PG_RETURN_INT32(model->scans_across_resize);
}
