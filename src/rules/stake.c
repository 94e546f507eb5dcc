#include "postgres.h"

#include "rules/holder.h"
#include "rules/stake.h"

typedef struct StakeSlot
{
	Stake *stake;
	uint32 hash;
	char status;
} StakeSlot;

static inline uint32
stake_hash(const Stake *stake)
{
	return hash_combine(
		hash_bytes((const unsigned char *) stake->name.key.data, stake->name.key.len),
		murmurhash32((uint32) stake->token));
}

static inline bool
stake_equal(const Stake *a, const Stake *b)
{
	return a->token == b->token && bytes_equal(a->name.key, b->name.key) &&
		   strcmp(a->ns_name, b->ns_name) == 0;
}

#define SH_PREFIX stakes
#define SH_ELEMENT_TYPE StakeSlot
#define SH_KEY_TYPE Stake *
#define SH_KEY stake
#define SH_HASH_KEY(table, key) stake_hash(key)
#define SH_EQUAL(table, a, b) stake_equal(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) ((slot)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

Stake *all_stakes;

static stakes_hash *table;

Stake *
stake_find(const char *ns_name, Bytes key, int64 token)
{
	Stake wanted = {.ns_name = ns_name, .name.key = key, .token = token};
	StakeSlot *slot = table != NULL ? stakes_lookup(table, &wanted) : NULL;

	return slot != NULL ? slot->stake : NULL;
}

static Stake *
add_stake(const Stake *model)
{
	Stake *stake = MemoryContextAlloc(TopTransactionContext, sizeof(Stake));
	bool found;

	*stake = *model;
	stakes_insert(table, stake, &found);
	stake->next = all_stakes;
	all_stakes = stake;
	return stake;
}

static Stake *
add_key(const Call *call, const EntryName *name)
{
	char *key = MemoryContextAlloc(TopTransactionContext, name->key.len);
	Stake model = {.ns_name = MemoryContextStrdup(TopTransactionContext, call->ns_name),
				   .name = *name,
				   .token = ANY_TOKEN};

	model.name.key.data = memcpy(key, name->key.data, name->key.len);
	if (table == NULL)
		table = stakes_create(TopTransactionContext, 4, NULL);
	return add_stake(&model);
}

/* Find or add the stake in a grant. This allocates, so it comes before any change. */
Stake *
stake_make(const Call *call, const EntryName *name, int64 token)
{
	Stake *stake = stake_find(call->ns_name, name->key, token);
	Stake model = {.name = *name, .token = token, .store_serial = store_serial};

	if (stake != NULL)
		return stake;
	model.key = stake_find(call->ns_name, name->key, ANY_TOKEN);
	if (model.key == NULL)
		model.key = add_key(call, name);
	model.ns_name = model.key->ns_name;
	model.name.key = model.key->name.key;
	return add_stake(&model);
}

/* Forget everything. The memory goes with the transaction. */
void
stakes_forget(void)
{
	all_stakes = NULL;
	table = NULL;
}
