#include "postgres.h"

#include "rules/accept.h"
#include "rules/call.h"
#include "rules/idset.h"

typedef struct Match
{
	uint32 position;
	int64 id;
} Match;

typedef struct CacheCall
{
	EntryName name;
	Ids given;
	int64 ttl;
	Ids result;
	Match *matches;
} CacheCall;

#define ST_SORT sort_matches
#define ST_ELEMENT_TYPE Match
#define ST_COMPARE(a, b) ((int) (a)->position - (int) (b)->position)
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static Entry *
find_fresh(const Call *call, const EntryName *name)
{
	Entry *entry = entry_next(name, KIND_CACHE, NULL);

	return entry != NULL && entry_deadline(entry) > call->now ? entry : NULL;
}

static void
add_all(const IdSet *set, Ids ids)
{
	for (int i = 0; i < ids.count; i++)
		(void) idset_add(set, ids.ids[i]);
}

/* Make a new entry, with the fresh ids of the old one and room to grow. */
static Step
rebuild(Call *call, CacheCall *cache, const IdSet *fresh, uint32 count)
{
	EntryName *name = &cache->name;
	Entry *old = entry_next(name, KIND_CACHE, NULL);
	uint32 capacity = idset_capacity_for(count);
	Shape shape = entry_shape(KIND_CACHE, name->key.len, idset_bytes(capacity), sizeof(IdSetSize));
	Room room = {.shape = &shape, .growth = shape.cost - entry_cost(old)};
	Ids kept = fresh != NULL ? (Ids){idset_list(fresh), (int) fresh->size->count} : (Ids){0};
	Step step = room_reserve(name->partition, call->ns, &room);

	if (step == STEP_DONE)
	{
		IdSet set = idset_of(entry_replace(name, old, &shape, call->now + cache->ttl));

		idset_clear(&set, capacity);
		add_all(&set, kept);
		add_all(&set, cache->given);
	}
	if (kept.ids != NULL)
		pfree(kept.ids);
	return step;
}

static void
raise_too_many_ids(const EntryName *name)
{
	partitions_unlock();
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("accept cache %s would have more than %d ids", bytes_quoted(name->key),
				   MAX_CACHE_IDS));
}

static Step
add_step(Call *call, void *state)
{
	CacheCall *cache = state;
	Entry *entry = find_fresh(call, &cache->name);
	int *added = &cache->result.count;
	IdSet set;

	*added = cache->given.count;
	if (entry == NULL)
		return rebuild(call, cache, NULL, *added);
	set = idset_of(entry);
	for (int i = 0; i < cache->given.count; i++)
		*added -= idset_contains(&set, cache->given.ids[i]);
	if (set.size->count + *added > MAX_CACHE_IDS)
		raise_too_many_ids(&cache->name);
	if (set.size->used + *added > set.size->capacity)
		return rebuild(call, cache, &set, set.size->count + *added);
	add_all(&set, cache->given);
	entry_set_deadline(cache->name.partition, entry, call->now + cache->ttl);
	return STEP_DONE;
}

/* Drop repeated ids before the lock is taken, so that the step can count the new ones. */
static Ids
distinct(Ids ids)
{
	uint32 capacity = idset_capacity_for(ids.count);
	IdSetSize size;
	IdSet set = {&size, NULL, palloc(idset_bytes(capacity))};

	idset_clear(&set, capacity);
	add_all(&set, ids);
	return (Ids){idset_list(&set), (int) size.count};
}

/* Append ids, restart the deadline, and return how many were new. */
int
accept_add(Call *call, Bytes name, Ids ids, int64 ttl)
{
	CacheCall cache = {.name = call_name(call, KIND_CACHE, name), .ttl = ttl};

	if (ids.count == 0)
		return 0;
	cache.given = distinct(ids);
	call_change(call, &cache.name, add_step, &cache);
	return cache.result.count;
}

static Step
consume_step(Call *call, void *state)
{
	CacheCall *cache = state;
	Entry *entry = find_fresh(call, &cache->name);

	if (entry != NULL)
	{
		IdSet set = idset_of(entry);

		cache->result = (Ids){idset_list(&set), (int) set.size->count};
		entry_remove(cache->name.partition, entry);
	}
	return STEP_DONE;
}

Ids
accept_consume(Call *call, Bytes name)
{
	CacheCall cache = {.name = call_name(call, KIND_CACHE, name)};

	call_change(call, &cache.name, consume_step, &cache);
	return cache.result;
}

static Step
take_step(Call *call, void *state)
{
	CacheCall *cache = state;
	Entry *entry = find_fresh(call, &cache->name);
	IdSet set;

	if (entry == NULL)
		return STEP_DONE;
	cache->result.ids = palloc(cache->given.count * sizeof(int64));
	set = idset_of(entry);
	for (int i = 0; i < cache->given.count; i++)
	{
		Match *match = &cache->matches[cache->result.count];

		match->id = cache->given.ids[i];
		cache->result.count += idset_remove(&set, match->id, &match->position);
	}
	if (set.size->count == 0)
		entry_remove(cache->name.partition, entry);
	return STEP_DONE;
}

Ids
accept_take_matching(Call *call, Bytes name, Ids candidates)
{
	CacheCall cache = {.name = call_name(call, KIND_CACHE, name),
					   .given = candidates,
					   .matches = palloc(candidates.count * sizeof(Match))};

	call_change(call, &cache.name, take_step, &cache);
	sort_matches(cache.matches, cache.result.count);
	for (int i = 0; i < cache.result.count; i++)
		cache.result.ids[i] = cache.matches[i].id;
	return cache.result;
}
