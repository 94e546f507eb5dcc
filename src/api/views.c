/*
 * The SQL functions that list entries and namespaces.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "api/access.h"
#include "api/rowset.h"
#include "rules/listing.h"

typedef struct View
{
	RowSet rows;
	Kind kind;
	int64 rows_left;
	int slots;
	NamespaceDef *defs;
	uint32 ns_ids[MAX_NAMESPACES]; /* 0 for those that the caller may not use */
} View;

static View *
open_view(FunctionCallInfo fcinfo)
{
	View *view = palloc0(sizeof(View));

	access_store(TO_READ);
	rowset_begin(&view->rows, fcinfo);
	partitions_lock_any(LW_SHARED);
	view->slots = (int) store->namespace_slots;
	view->defs = palloc(view->slots * sizeof(NamespaceDef));
	for (int slot = 0; slot < view->slots; slot++)
		view->defs[slot] = store->namespaces[slot].def;
	partitions_unlock();
	for (int slot = 0; slot < view->slots; slot++)
		view->ns_ids[slot] = access_allows(&view->defs[slot]) ? view->defs[slot].id : 0;
	return view;
}

static void
put_lease(RowSet *rows, const Listed *item)
{
	put_text(rows, item->owner);
	put_number(rows, item->token);
	put(rows, BoolGetDatum(item->shared));
	put(rows, BoolGetDatum(item->released));
	put_deadline(rows, item->deadline);
}

static void
put_waiter(RowSet *rows, const Listed *item)
{
	put_text(rows, item->owner);
	put(rows, Int32GetDatum(item->pid));
	put(rows, BoolGetDatum(item->shared));
	put_number(rows, item->token);
	put_moment(rows, item->since);
	put_moment(rows, item->deadline);
}

static void
put_size(RowSet *rows, const Listed *item)
{
	put_number(rows, item->size);
	put_deadline(rows, item->deadline);
}

static void
put_key(RowSet *rows, const Listed *item)
{
	put_size(rows, item);
	put_text(rows, item->lease);
	put_optional(rows, Int64GetDatum(item->token), item->lease != NULL);
}

static bool
emit_entry(const Listed *item, void *state)
{
	static void (*const put_rest[KINDS])(RowSet *, const Listed *) = {
		[KIND_LEASE] = put_lease,
		[KIND_KEY] = put_key,
		[KIND_CACHE] = put_size,
		[KIND_WAITER] = put_waiter,
	};
	View *view = state;

	put_string(&view->rows, NameStr(view->defs[item->slot].name));
	put_text(&view->rows, item->key);
	put_rest[view->kind](&view->rows, item);
	end_row(&view->rows);
	return true;
}

static Datum
read_entries(FunctionCallInfo fcinfo, Kind kind)
{
	View *view = open_view(fcinfo);
	Call call = {0};

	view->kind = kind;
	list_entries(&call, &(Listing){.kind = kind,
								   .ns_ids = view->ns_ids,
								   .prefix = bytes_of(""),
								   .with_values = false,
								   .emit = emit_entry,
								   .state = view});
	return 0;
}

SQL_FUNCTION(read_leases)
{
	return read_entries(fcinfo, KIND_LEASE);
}

SQL_FUNCTION(read_waiters)
{
	return read_entries(fcinfo, KIND_WAITER);
}

SQL_FUNCTION(read_keys)
{
	return read_entries(fcinfo, KIND_KEY);
}

SQL_FUNCTION(read_accept_caches)
{
	return read_entries(fcinfo, KIND_CACHE);
}

SQL_FUNCTION(read_namespaces)
{
	View *view = open_view(fcinfo);
	RowSet *rows = &view->rows;

	for (int slot = 0; slot < view->slots; slot++)
	{
		const NamespaceDef *def = &view->defs[slot];
		const char *role = OidIsValid(def->role) ? GetUserNameFromId(def->role, true) : "";

		if (view->ns_ids[slot] == 0)
			continue;
		put_string(rows, NameStr(def->name));
		put(rows, BoolGetDatum(def->durable != 0));
		put_string(rows, role != NULL ? role : "(missing role)");
		put(rows, result_interval(def->max_ttl));
		put_optional(rows, Int64GetDatum(def->max_memory), def->max_memory != 0);
		put_string(rows, NameStr(def->notify));
		put_number(rows, atomic_get(&store->namespaces[slot].used_bytes));
		put_moment(rows, def->paused_until > rows->now ? def->paused_until : 0);
		end_row(rows);
	}
	return 0;
}

static bool
emit_scanned(const Listed *item, void *state)
{
	View *view = state;

	put_text(&view->rows, item->key);
	put_text(&view->rows, item->value);
	put_moment(&view->rows, item->deadline);
	end_row(&view->rows);
	return --view->rows_left > 0;
}

SQL_FUNCTION(key_scan)
{
	Call call = access_call(fcinfo, TO_READ);
	Bytes prefix = arg_bytes(fcinfo, 0, "prefix", 0, MAX_KEY_BYTES);
	View view = {.rows_left = arg_limit(fcinfo, 1, "max_count", 0)};

	rowset_begin(&view.rows, fcinfo);
	view.ns_ids[namespace_slot(call.ns)] = call.ns_id;
	if (view.rows_left > 0)
		list_entries(&call, &(Listing){.kind = KIND_KEY,
									   .ns_ids = view.ns_ids,
									   .prefix = prefix,
									   .with_values = true,
									   .emit = emit_scanned,
									   .state = &view});
	return 0;
}

static int
by_token(const ListCell *a, const ListCell *b)
{
	return ((Listed *) lfirst(a))->token < ((Listed *) lfirst(b))->token ? -1 : 1;
}

static Datum
inspect(FunctionCallInfo fcinfo, Kind kind)
{
	Call call = access_call(fcinfo, TO_READ);
	List *items = list_name(&call, kind, arg_key(fcinfo, 0, "key"));
	ListCell *cell;
	RowSet rows;

	rowset_begin(&rows, fcinfo);
	list_sort(items, by_token);
	foreach (cell, items)
	{
		Listed *item = lfirst(cell);

		if (item->deadline <= rows.now)
			continue;
		if (kind == KIND_LEASE)
			put_text(&rows, item->owner);
		put_number(&rows, kind == KIND_LEASE ? item->token : item->size);
		put_deadline(&rows, item->deadline);
		end_row(&rows);
	}
	return 0;
}

SQL_FUNCTION(inspect)
{
	return inspect(fcinfo, KIND_LEASE);
}

SQL_FUNCTION(key_inspect)
{
	return inspect(fcinfo, KIND_KEY);
}
