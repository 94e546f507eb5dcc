/*
 * A definition changes under all partition locks, which takes the same time at any size. A reset
 * or a drop then only turns the namespace's generation; a sweep frees the entries afterwards.
 * There are two generations, so each such change first finishes any sweep that is left over.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"

#include "journal/horizon.h"
#include "rules/call.h"
#include "rules/fence.h"
#include "rules/namespace.h"
#include "rules/reclaim.h"
#include "store/claim.h"

/* Return the namespace of a name, with a copy of its definition, or NULL. */
Namespace *
namespace_find(Bytes name, NamespaceDef *def)
{
	Namespace *found = NULL;

	partitions_lock_any(LW_SHARED);
	for (uint32 slot = 0; slot < store->namespace_slots && found == NULL; slot++)
	{
		Namespace *ns = &store->namespaces[slot];

		if (ns->def.id != 0 && bytes_equal(bytes_of(NameStr(ns->def.name)), name))
		{
			found = ns;
			*def = ns->def;
		}
	}
	partitions_unlock();
	return found;
}

/* Put a definition in a slot. A new stamp voids what it had. All partitions must be locked. */
void
namespace_install(int slot, const NamespaceDef *def)
{
	Namespace *ns = &store->namespaces[slot];

	if (ns->def.id != 0 && ns->def.stamp != def->stamp)
	{
		ns->generation = !ns->generation;
		pg_atomic_fetch_add_u64(&store->sweeps_wanted, 1);
	}
	if (ns->def.id != def->id)
		ns->cover = ns->longest_ttl = (Bound){0};
	ns->def = *def;
	store->namespace_slots = Max(store->namespace_slots, (uint32) slot + 1);
	store->last_stamp = Max(store->last_stamp, def->stamp);
	pg_atomic_fetch_add_u64(&store->namespaces_version, 1);
}

static void
redefine(Call *call, Namespace *ns, const NamespaceDef *def)
{
	namespace_install(namespace_slot(ns), def);
	ns->changed_in = horizon_request();
	call_needs(call, ns->changed_in);
}

static void
begin_change(void)
{
	claim_take(CLAIM_NAMESPACES);
	(void) sweep_if_wanted();
}

static void
end_change(Call *call)
{
	claim_release(CLAIM_NAMESPACES);
	(void) call_finish(call);
}

void
namespace_create(const NamespaceDef *model)
{
	Bytes name = bytes_of(NameStr(model->name));
	Call call = {0};
	NamespaceDef def;
	int slot = 0;

	begin_change();
	if (namespace_find(name, &def) != NULL)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("namespace %s already exists", bytes_quoted(name)));
	while (slot < MAX_NAMESPACES && store->namespaces[slot].def.id != 0)
		slot++;
	if (slot == MAX_NAMESPACES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a database can have at most %d namespaces", MAX_NAMESPACES));
	def = *model;
	def.id = def.stamp = store->last_stamp + 1;
	partitions_lock(ALL_PARTITIONS, LW_EXCLUSIVE);
	redefine(&call, &store->namespaces[slot], &def);
	partitions_unlock();
	end_change(&call);
}

static Step
redefine_step(Call *call, void *def)
{
	redefine(call, call->ns, def);
	return STEP_DONE;
}

void
namespace_alter(Call *call, NamespaceEditor edit, void *state)
{
	NamespaceDef def;

	begin_change();
	def = call->ns->def;
	edit(&def, state);
	call_run(call, ALL_PARTITIONS, LW_EXCLUSIVE, redefine_step, &def);
	end_change(call);
}

static Step
bar_pins_step(Call *call, void *no_pins)
{
	uint32 pins = 0;

	store->pins_barred = true;
	for (int i = 0; i < PARTITIONS; i++)
		pins += store->partitions[i].pins;
	*(bool *) no_pins = pins == 0;
	return STEP_DONE;
}

static bool
bar_pins(void *call)
{
	bool no_pins;

	call_run(call, ALL_PARTITIONS, LW_EXCLUSIVE, bar_pins_step, &no_pins);
	return no_pins;
}

static void
admit_pins(int code, Datum unused)
{
	store->pins_barred = false;
	ConditionVariableBroadcast(&store->pins_changed);
}

/* Run a step that voids entries once no fenced transaction is committing, and free them. */
static void
void_entries(Call *call, StepFunction function, const char *action)
{
	char *role = bytes_quoted(bytes_of(GetUserNameFromId(GetUserId(), false)));

	begin_change();
	PG_ENSURE_ERROR_CLEANUP(admit_pins, 0);
	fence_await_pins(bar_pins, call);
	call_run(call, ALL_PARTITIONS, LW_EXCLUSIVE, function, NULL);
	PG_END_ENSURE_ERROR_CLEANUP(admit_pins, 0);
	admit_pins(0, 0);
	store_wake_everyone(MyDatabaseId);
	ereport(LOG, errmsg("pg_tenure: role %s %s", role, action));
	(void) sweep_if_wanted();
	end_change(call);
}

static Step
drop_step(Call *call, void *unused)
{
	return redefine_step(call, &(NamespaceDef){.stamp = store->last_stamp + 1});
}

void
namespace_drop(Call *call)
{
	void_entries(call, drop_step,
				 psprintf("dropped namespace %s", bytes_quoted(bytes_of(call->ns_name))));
}

static Step
reset_step(Call *call, void *unused)
{
	Partition *partition = &store->partitions[0];
	EventRecord event = {.event = EVENT_RESET};
	Room room = {.event_bytes = store->namespace_slots * record_bytes(0, sizeof(event))};
	Step step = room_reserve(partition, NULL, &room);

	for (uint32 slot = 0; slot < store->namespace_slots && step == STEP_DONE; slot++)
	{
		NamespaceDef def = store->namespaces[slot].def;

		if (def.id == 0)
			continue;
		def.stamp = store->last_stamp + 1;
		def.paused_until = 0;
		redefine(call, &store->namespaces[slot], &def);
		if (NameStr(def.notify)[0] != '\0')
			queue_append(
				journal_begin(partition, RECORD_EVENT, (int) slot, bytes_of(""), sizeof(event)),
				&event, sizeof(event));
	}
	return step;
}

/* Drop every entry, and end every pause. The namespaces stay. */
void
namespaces_reset(void)
{
	Call call = {0};

	void_entries(&call, reset_step, "reset the store");
}
