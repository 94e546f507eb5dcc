/*
 * Replay ignores the memory limits: it brings back only what was acknowledged. It trusts no length
 * or number in a record, whatever the row's checksum says.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "mb/pg_wchar.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "journal/horizon.h"
#include "journal/rows.h"
#include "rules/call.h"
#include "rules/holder.h"
#include "rules/namespace.h"
#include "rules/reclaim.h"
#include "rules/value.h"
#include "worker/replay.h"

/* A role that nobody is a member of. */
#define MISSING_ROLE PG_UINT32_MAX

/* A record of one entry, checked and in this database's encoding. */
typedef struct Replayed
{
	EntryName name;
	bool removal;
	LeaseRecord lease;
	Bytes owner;
	Value value;
} Replayed;

static int loads;

static void
require(bool condition)
{
	if (!condition)
		rows_raise_damage("has an invalid record");
}

/* Take the next bytes of a record's body. */
static Bytes
take(Bytes *body, size_t len)
{
	Bytes taken = {body->data, (int) len};

	require(len <= (size_t) body->len);
	*body = (Bytes){body->data + len, body->len - (int) len};
	return taken;
}

#define take_struct(body, target) memcpy(&(target), take(body, sizeof(target)).data, sizeof(target))

/* Convert text from the encoding of a dumped database. */
static Bytes
converted(Bytes bytes, const RowHeader *row, int min_len, int max_len)
{
	if (row->encoding != GetDatabaseEncoding())
	{
		char *result;

		require(PG_VALID_BE_ENCODING(row->encoding));
		result =
			(char *) pg_do_encoding_conversion((unsigned char *) unconstify(char *, bytes.data),
											   bytes.len, row->encoding, GetDatabaseEncoding());
		if (result != bytes.data)
			bytes = bytes_of(result);
		if (bytes.len > max_len)
			rows_raise_damage("has text that is too long in this database's encoding");
	}
	require(bytes.len >= min_len && bytes.len <= max_len);
	return bytes;
}

static void
convert_name(NameData *name, const RowHeader *row)
{
	Bytes old = {NameStr(*name), (int) strnlen(NameStr(*name), NAMEDATALEN)};
	Bytes new = converted(old, row, 0, NAMEDATALEN - 1);

	namestrcpy(name, pnstrdup(new.data, new.len));
}

static void
replay_namespace(int slot, Bytes body, const RowHeader *row)
{
	Namespace *ns = &store->namespaces[slot];
	NamespaceRecord record;
	NamespaceDef *def = &record.def;

	take_struct(&body, record);
	require(def->max_ttl >= 0 && def->max_ttl <= MAX_TTL && record.cover >= 0 &&
			record.cover < NEVER && def->paused_until < NEVER && record.longest_ttl >= 0 &&
			record.longest_ttl <= BRIEF_TTL);
	convert_name(&def->name, row);
	convert_name(&def->notify, row);
	convert_name(&record.role_name, row);
	if (OidIsValid(def->role) && row->system != GetSystemIdentifier())
	{
		Oid role = get_role_oid(NameStr(record.role_name), true);

		def->role = OidIsValid(role) ? role : MISSING_ROLE;
	}
	namespace_install(slot, def);
	atomic_raise(&ns->cover.wanted, record.cover);
	atomic_raise(&ns->longest_ttl.wanted, record.longest_ttl);
	(void) sweep_if_wanted();
}

static Step
lease_step(Call *call, void *state)
{
	Replayed *replayed = state;
	const EntryName *name = &replayed->name;
	const LeaseRecord *record = &replayed->lease;
	Entry *old = holder_find(name, record->token);
	Holder holder = {.token = record->token,
					 .shared = (record->flags & LEASE_RECORD_SHARED) != 0,
					 .granted_ms = record->granted_ms,
					 .brief_ttl_ms = record->brief_ttl_ms,
					 .released = (record->flags & LEASE_RECORD_RELEASED) != 0,
					 .recorded = true,
					 .loaded = (record->flags & LEASE_RECORD_LOADED) != 0};
	Shape shape;

	name->partition->last_token = Max(name->partition->last_token, record->token);
	if (old != NULL)
		holder_discard(name->partition, old);
	if (replayed->removal)
		return STEP_DONE;
	shape = holder_shape(name, replayed->owner);
	if (room_reserve(name->partition, NULL, &(Room){.shape = &shape}) != STEP_DONE)
		return STEP_NO_PAGES;
	(void) holder_create(name, replayed->owner, &holder, record->deadline);
	return STEP_DONE;
}

static Step
key_step(Call *call, void *state)
{
	Replayed *replayed = state;
	const EntryName *name = &replayed->name;
	Value *value = &replayed->value;
	Entry *old = entry_next(name, KIND_KEY, NULL);
	Shape shape;

	if (replayed->removal || (value->lease.len == 0 && value->deadline <= call->now))
	{
		if (old != NULL)
			entry_remove(name->partition, old);
		return STEP_DONE;
	}
	shape = value_shape(name, value);
	if (!pool_reserve(entry_pages_needed(name->partition, &shape), HEADROOM_FOR_LEASES))
		return STEP_NO_PAGES;
	(void) value_store(name, old, value, &shape);
	return STEP_DONE;
}

static void
read_lease(Replayed *replayed, Bytes body, const RowHeader *row)
{
	LeaseRecord *record = &replayed->lease;

	if (replayed->removal)
		memcpy(record, take(&body, sizeof(int64)).data, sizeof(int64));
	else
	{
		take_struct(&body, *record);
		replayed->owner = converted(body, row, 1, MAX_OWNER_BYTES);
	}
	require(record->token > 0 && record->token <= MAX_TOKEN && record->deadline >= 0 &&
			record->deadline < NEVER - MAX_TTL);
}

static void
read_key(Replayed *replayed, Bytes body, const RowHeader *row)
{
	Value *value = &replayed->value;
	KeyRecord record;

	if (replayed->removal)
		return;
	take_struct(&body, record);
	value->lease = converted(take(&body, record.lease_len), row, 0, MAX_KEY_BYTES);
	value->binary = record.binary != 0;
	value->bytes = value->binary ? body : converted(body, row, 0, MAX_VALUE_BYTES);
	require(value->bytes.len <= MAX_VALUE_BYTES && record.until > 0);
	if (value->lease.len > 0)
		value->token = record.until;
	else
		value->deadline = Min(record.until, NEVER);
}

static void
replay_entry(const Record *record, const RowHeader *row, Kind kind, bool removal)
{
	const NamespaceDef *def = &store->namespaces[record->header.slot].def;
	Replayed replayed = {.removal = removal};
	Call call = {0};

	if (def->id == 0 || def->stamp != record->header.stamp)
		return;
	replayed.name =
		name_of(record->header.slot, kind, converted(record->key, row, 1, MAX_KEY_BYTES));
	if (kind == KIND_LEASE)
		read_lease(&replayed, record->body, row);
	else
		read_key(&replayed, record->body, row);
	if (step_run(&call, partition_bit(replayed.name.partition), LW_EXCLUSIVE,
				 kind == KIND_LEASE ? lease_step : key_step, &replayed) != STEP_DONE)
		call_refuse(&call, STEP_NO_PAGES);
}

/* Extend a lease by what may have gone unwritten, once. */
static Step
visit_lease(Call *call, Scan *scan, Partition *partition, Entry *entry)
{
	const LoadRecord *load = scan->state;
	Holder *holder = holder_of(entry);
	Moment deadline = entry_deadline(entry);

	if (holder->brief_ttl_ms != 0 && load->voids_brief_leases)
	{
		holder_discard(partition, entry);
		return STEP_DONE;
	}
	if (holder->loaded)
		return STEP_DONE;
	if (holder->brief_ttl_ms != 0)
		deadline =
			Max(deadline, load->horizon + HORIZON_WINDOW + holder->brief_ttl_ms * USECS_PER_MSEC);
	entry_set_deadline(partition, entry, deadline + load->skew);
	holder->loaded = true;
	return STEP_DONE;
}

/* Apply a load, this one or an earlier one, to the leases so far. */
void
replay_load(const LoadRecord *load)
{
	Scan scan = {.kinds = 1 << KIND_LEASE,
				 .mode = LW_EXCLUSIVE,
				 .visit = visit_lease,
				 .state = unconstify(LoadRecord *, load)};
	Call call = {0};

	require(load->horizon >= 0 && load->horizon < NEVER - MAX_TTL && load->skew >= 0 &&
			load->skew <= USECS_PER_DAY);
	while (!scan_is_done(&scan))
		(void) scan_slice(&call, &scan);
	loads++;
}

/* Return how many loads this process has applied. Each takes a scan. */
int
replay_load_count(void)
{
	return loads;
}

void
replay_record(const Record *record, const RowHeader *row)
{
	RecordType type = record->header.type;
	Bytes body = record->body;
	LoadRecord load;

	require(record->header.slot < MAX_NAMESPACES);
	if (type == RECORD_LEASE || type == RECORD_LEASE_END)
		replay_entry(record, row, KIND_LEASE, type == RECORD_LEASE_END);
	else if (type == RECORD_KEY || type == RECORD_KEY_END)
		replay_entry(record, row, KIND_KEY, type == RECORD_KEY_END);
	else if (type == RECORD_NAMESPACE)
		replay_namespace(record->header.slot, body, row);
	else
	{
		require(type == RECORD_LOAD);
		take_struct(&body, load);
		replay_load(&load);
	}
}
