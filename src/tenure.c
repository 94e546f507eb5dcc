/*
 * The library's entry point and its settings.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/guc.h"
#include "utils/json.h"

#include "tenure.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

int tenure_max_memory_kb = 256 * 1024;
int tenure_cleanup_interval_ms = 1000;
int tenure_max_clock_skew_ms = 1000;
bool tenure_synchronous_failover = false;

void
_PG_init(void)
{
	DefineCustomIntVariable("tenure.max_memory",
							"Limits the memory for the entries of each database's store.", NULL,
							&tenure_max_memory_kb, tenure_max_memory_kb, 64, 16 * 1024 * 1024,
							PGC_SIGHUP, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable("tenure.cleanup_interval",
							"Sets how often expired entries are reclaimed.", NULL,
							&tenure_cleanup_interval_ms, tenure_cleanup_interval_ms, 10,
							3600 * 1000, PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomIntVariable("tenure.max_clock_skew",
							"Sets how far the wall clock may differ across a restart or failover.",
							NULL, &tenure_max_clock_skew_ms, tenure_max_clock_skew_ms, 0,
							3600 * 1000, PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		"tenure.synchronous_failover", "Declares that only synchronous standbys are promoted.",
		"Leases then carry over a failover with no pause.", &tenure_synchronous_failover,
		tenure_synchronous_failover, PGC_SIGHUP, 0, NULL, NULL, NULL);
	MarkGUCPrefixReserved("tenure");
}

/* Quote a user's text as a JSON string, which also keeps it on one line of a message. */
char *
bytes_quoted(Bytes bytes)
{
	StringInfoData quoted;

	initStringInfo(&quoted);
	escape_json(&quoted, pnstrdup(bytes.data, bytes.len));
	return quoted.data;
}
