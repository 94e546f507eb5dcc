/*
 * Each bound is asked for ahead of need, so that under steady traffic nobody waits for one.
 */
#include "postgres.h"

#include "journal/append.h"
#include "journal/await.h"
#include "journal/horizon.h"

#define SPARE_TOKENS 100000

/* Ask for a commit of the bounds as they are wanted now, and of the namespaces. */
Epoch
horizon_request(void)
{
	Epoch epoch;

	(void) pg_atomic_exchange_u64(&store->journal.horizon_wanted, true);
	epoch = journal_open_epoch();
	journal_hurry(epoch);
	return epoch;
}

/* Require a bound to reach a value. Once less than half the lead is left, ask for all of it. */
static Epoch
require(Bound *bound, int64 value, int64 lead)
{
	int64 committed = atomic_get(&bound->committed);

	if (likely(committed >= value + lead / 2))
		return 0;
	if (atomic_get(&bound->wanted) < value + lead / 2 && atomic_raise(&bound->wanted, value + lead))
		(void) horizon_request();
	return committed >= value ? 0 : horizon_request();
}

Epoch
horizon_for_time(Moment now)
{
	return require(&store->journal.horizon, now - HORIZON_WINDOW, HORIZON_WINDOW);
}

Epoch
horizon_for_token(int64 token)
{
	return require(&store->journal.ceiling, token, SPARE_TOKENS);
}

/* Require the TTL to be known to a standby, which pauses for the longest when it is promoted. */
Epoch
horizon_for_ttl(Namespace *ns, int64 ttl)
{
	int64 seconds = (Min(ttl, BRIEF_TTL) + USECS_PER_SEC - 1) / USECS_PER_SEC;

	return require(&ns->longest_ttl, seconds * USECS_PER_SEC, 0);
}

/* Require the pause after a crash to outlast a lease that is not durable. */
Epoch
horizon_for_deadline(Namespace *ns, Moment deadline)
{
	return require(&ns->cover, deadline, HORIZON_WINDOW);
}
