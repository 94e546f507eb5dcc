/*
 * Replay gives back what was written. The rest of a load makes up for what was not: renewals from
 * memory, leases that are not durable, and commits that a promoted standby never received.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "journal/horizon.h"
#include "journal/rows.h"
#include "rules/namespace.h"
#include "worker/load.h"
#include "worker/replay.h"

/* Where a new store's clock starts. It only has to stay clear of zero. */
#define FIRST_MOMENT (10 * USECS_PER_SEC)

/* Carry the store's clock on by what the wall clock says has passed, and never back. */
static void
resume_clock(const RowHeader *last)
{
	Moment now = last != NULL ? last->clock + Max(clock_wall() - last->wall, 0) : FIRST_MOMENT;

	if (now < 0 || now > NEVER - 2 * MAX_TTL)
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("the wall clock is decades past the last row of tenure.journal"));
	store->clock_offset = now - system_clock(CLOCK_MONOTONIC);
	for (int i = 0; i < PARTITIONS; i++)
		store->partitions[i].wheel.cursor = now;
}

static void
create_default_namespace(void)
{
	NamespaceDef def = {.id = 1, .stamp = 1, .durable = true, .max_ttl = DEFAULT_MAX_TTL};

	namestrcpy(&def.name, DEFAULT_NAMESPACE);
	namespace_install(0, &def);
}

/* Keep a namespace from granting while a lease that nobody knows of may be held. */
static void
pause_namespace(Namespace *ns, const LoadRecord *load)
{
	Moment now = clock_now();
	Moment cover = atomic_get(&ns->cover.wanted);
	int64 longest_ttl = atomic_get(&ns->longest_ttl.wanted);
	Moment *until = &ns->def.paused_until;

	if (cover != 0)
		*until = Max(*until, cover + load->skew);
	if (load->voids_brief_leases)
		*until = Max(*until, now + longest_ttl + HORIZON_WINDOW + load->skew);
	if (*until > now)
		ereport(
			LOG,
			errmsg("pg_tenure: namespace %s grants no leases for " INT64_FORMAT " ms",
				   bytes_quoted(bytes_of(NameStr(ns->def.name))), whole_msecs(*until - now)),
			load->voids_brief_leases
				? errdetail("The timeline has changed, and \"tenure.synchronous_failover\" is off.")
				: errdetail("Leases from before the restart may still be held."));
}

/*
 * Start the tokens above every earlier one. Nothing tells a restart from the start of an old copy,
 * whose journal lacks the last token, and only the wall clock bounds that.
 */
static void
raise_tokens(int64 ceiling)
{
	int64 floor = Max(ceiling, token_at(clock_wall()) + HORIZON_WINDOW +
								   tenure_max_clock_skew_ms * USECS_PER_MSEC);

	for (int i = 0; i < PARTITIONS; i++)
		store->partitions[i].last_token = Max(store->partitions[i].last_token, floor);
	atomic_raise(&store->journal.ceiling.wanted, floor);
}

static void
recover(const RowHeader *last, LoadRecord *load)
{
	bool same_database = last->system == GetSystemIdentifier() && last->database == MyDatabaseId;
	bool same_timeline = last->timeline == GetWALInsertionTimeLine();

	*load = (LoadRecord){last->clock, tenure_max_clock_skew_ms * USECS_PER_MSEC,
						 same_database && !same_timeline && !tenure_synchronous_failover};

	rows_replay(last->first_row, replay_record);
	if (store->namespaces[0].def.id == 0)
		rows_raise_damage("is missing");
	replay_load(load);
	for (uint32 slot = 0; slot < store->namespace_slots; slot++)
	{
		if (store->namespaces[slot].def.id != 0)
			pause_namespace(&store->namespaces[slot], load);
	}
}

/* Load the journal that ends with a row, if any. Return the record that must mark this load. */
const LoadRecord *
load_store(const RowHeader *last)
{
	static LoadRecord load;

	store_clear();
	resume_clock(last);
	if (last != NULL)
		recover(last, &load);
	else
		create_default_namespace();
	raise_tokens(last != NULL ? last->ceiling : 0);
	store->loaded_at = GetCurrentTimestamp();
	return last != NULL ? &load : NULL;
}
