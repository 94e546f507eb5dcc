#include "postgres.h"

#include "rules/call.h"
#include "rules/holder.h"
#include "rules/key.h"

typedef struct Operation Operation;

/* An action on a key, which is taken if a condition holds. */
struct Operation
{
	Condition condition;
	Step (*act)(Call *call, Operation *operation, Entry *entry);
	KeyWrite write;
	Value attachment;
	bool as_text;
	EntryName name;
	bool done;
	struct varlena *result;
};

static bool
condition_holds(const Operation *operation, const Found *found)
{
	if (operation->condition == IF_EXPECTED)
		return found->live && value_equals(found->entry, operation->write.expected);
	return operation->condition == ALWAYS || found->live == (operation->condition == IF_PRESENT);
}

static Step
operation_step(Call *call, void *state)
{
	Operation *operation = state;
	Found found = {0};
	Step step = STEP_DONE;

	if (operation->condition == ALWAYS)
		found.entry = entry_next(&operation->name, KIND_KEY, NULL);
	else
		step = value_find(call, &operation->name, &found);
	operation->result = NULL;
	operation->done = step == STEP_DONE && condition_holds(operation, &found);
	return operation->done ? operation->act(call, operation, found.entry) : step;
}

static bool
operate(Call *call, Bytes key, Operation *operation, LWLockMode mode)
{
	operation->name = call_name(call, KIND_KEY, key);
	call_run(call, partition_bit(operation->name.partition), mode, operation_step, operation);
	(void) call_finish(call);
	return operation->done;
}

static Step
act_write(Call *call, Operation *operation, Entry *entry)
{
	const KeyWrite *write = &operation->write;
	Value value = {
		.bytes = write->bytes, .binary = write->binary, .deadline = call->now + write->ttl};

	return value_put(call, &operation->name, entry, &value);
}

bool
key_write(Call *call, Bytes key, const KeyWrite *write)
{
	Operation operation = {.condition = write->condition, .act = act_write, .write = *write};

	return operate(call, key, &operation, LW_EXCLUSIVE);
}

static Step
act_read(Call *call, Operation *operation, Entry *entry)
{
	operation->result = operation->as_text ? value_copy_text(entry) : value_copy(entry);
	return STEP_DONE;
}

/* Return a key's value, or NULL. */
struct varlena *
key_read(Call *call, Bytes key, bool as_text)
{
	Operation operation = {.condition = IF_PRESENT, .act = act_read, .as_text = as_text};

	(void) operate(call, key, &operation, LW_SHARED);
	return operation.result;
}

static Step
act_delete(Call *call, Operation *operation, Entry *entry)
{
	if (operation->as_text)
		operation->result = value_copy_text(entry);
	return value_delete(call, &operation->name, entry);
}

/* Delete a key and return its value, or NULL. One that is not text stays. */
text *
key_take(Call *call, Bytes key)
{
	Operation operation = {.condition = IF_PRESENT, .act = act_delete, .as_text = true};

	(void) operate(call, key, &operation, LW_EXCLUSIVE);
	return operation.result;
}

bool
key_delete(Call *call, Bytes key, const Bytes *expected)
{
	Operation operation = {.condition = expected != NULL ? IF_EXPECTED : IF_PRESENT,
						   .act = act_delete};

	if (expected != NULL)
		operation.write.expected = *expected;
	return operate(call, key, &operation, LW_EXCLUSIVE);
}

static Step
act_expire(Call *call, Operation *operation, Entry *entry)
{
	Moment deadline = Min(call->now + operation->write.ttl, NEVER);

	return value_set_deadline(call, &operation->name, entry, deadline);
}

/* Give a key a new TTL, which may be NEVER. */
bool
key_expire(Call *call, Bytes key, int64 ttl)
{
	Operation operation = {.condition = IF_PRESENT, .act = act_expire, .write = {.ttl = ttl}};

	return operate(call, key, &operation, LW_EXCLUSIVE);
}

static Step
act_attach(Call *call, Operation *operation, Entry *entry)
{
	Value value = operation->attachment;
	Entry *holder;
	Step step = value_find_lease(call, operation->name.slot, value.lease, value.token, &holder);

	operation->done = step == STEP_DONE && holder != NULL;
	if (!operation->done)
		return step;
	value.bytes = bytes_in(value_copy(entry));
	value.binary = value_describe(entry).binary;
	value.deadline = entry_deadline(holder);
	holder_of(holder)->has_keys = true;
	(void) holder_report(call, holder);
	return value_put(call, &operation->name, entry, &value);
}

bool
key_attach(Call *call, Bytes key, Bytes lease, int64 token)
{
	Operation operation = {
		.condition = IF_PRESENT, .act = act_attach, .attachment = {.lease = lease, .token = token}};

	return operate(call, key, &operation, LW_EXCLUSIVE);
}
