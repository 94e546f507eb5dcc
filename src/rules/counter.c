#include "postgres.h"

#include <ctype.h>

#include "common/int.h"
#include "utils/builtins.h"

#include "rules/call.h"
#include "rules/counter.h"
#include "rules/value.h"

/* A rate limit's value is this, and its theoretical arrival time in nanoseconds. */
#define RATE_PREFIX "gcra:"
#define NSECS_PER_USEC 1000
#define NSECS_PER_MSEC 1000000
#define MAX_NUMBER_BYTES 63

typedef struct Count
{
	EntryName name;
	int64 delta;
	int64 ttl;
	const RateLimit *limit;
	int64 result;
} Count;

/* Read a number, with a sign and surrounding space if it has them, that follows a prefix. */
static bool
read_number(Entry *entry, const char *prefix, int64 *number)
{
	Payload *payload = entry_payload(entry);
	char text[MAX_NUMBER_BYTES + 1];
	char *digits = text + strlen(prefix);
	char *end;

	if (payload->size > MAX_NUMBER_BYTES)
		return false;
	memcpy(text, payload_at(payload, 0), payload->size);
	text[payload->size] = '\0';
	if (strncmp(text, prefix, strlen(prefix)) != 0)
		return false;
	errno = 0;
	*number = strtoll(digits, &end, 10);
	if (errno != 0 || end == digits)
		return false;
	while (isspace((unsigned char) *end))
		end++;
	return end == text + payload->size;
}

static void
raise_wrong_value(const EntryName *name, const char *expected)
{
	partitions_unlock();
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("the value of key %s is not %s", bytes_quoted(name->key), expected));
}

static void
raise_overflow(const EntryName *name)
{
	partitions_unlock();
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("counter %s would be out of range for type bigint", bytes_quoted(name->key)));
}

static Step
add_step(Call *call, void *state)
{
	Count *count = state;
	Value value = {.deadline = call->now + count->ttl};
	char digits[MAXINT8LEN + 1];
	char lease[MAX_KEY_BYTES];
	Found found;
	Step step = value_find(call, &count->name, &found);

	if (step != STEP_DONE)
		return step;
	count->result = 0;
	if (found.live)
	{
		if (!read_number(found.entry, "", &count->result))
			raise_wrong_value(&count->name, "a bigint");

		/* The deadline or attachment stays, though the entry may not. */
		value = value_describe(found.entry);
		if (value.lease.len > 0)
			value.lease.data = memcpy(lease, value.lease.data, value.lease.len);
	}
	if (pg_add_s64_overflow(count->result, count->delta, &count->result))
		raise_overflow(&count->name);
	value.bytes = (Bytes){digits, pg_lltoa(count->result, digits)};
	value.binary = false;
	return value_put(call, &count->name, found.entry, &value);
}

/* Add to a counter, which starts at 0 with a TTL, and return its new value. */
int64
counter_add(Call *call, Bytes key, int64 delta, int64 ttl)
{
	Count count = {.name = call_name(call, KIND_KEY, key), .delta = delta, .ttl = ttl};

	call_change(call, &count.name, add_step, &count);
	(void) call_finish(call);
	return count.result;
}

/* The key expires at the theoretical arrival time, from when on it would change nothing. */
static Step
limit_step(Call *call, void *state)
{
	Count *count = state;
	int64 now = call->now * NSECS_PER_USEC;
	int64 per = count->limit->per * NSECS_PER_USEC;
	int64 arrival = 0;
	char text[sizeof(RATE_PREFIX) + MAXINT8LEN] = RATE_PREFIX;
	Value value = {.bytes = {text, sizeof(RATE_PREFIX) - 1}};
	Found found;
	Step step = value_find(call, &count->name, &found);

	if (step != STEP_DONE)
		return step;
	if (found.live &&
		(!read_number(found.entry, RATE_PREFIX, &arrival) || arrival / NSECS_PER_USEC > NEVER))
		raise_wrong_value(&count->name, "a rate limit");
	arrival =
		Max(arrival, now) + (int64) ((int128) per * count->limit->cost / count->limit->max_calls);
	count->result = (Max(arrival - per - now, 0) + NSECS_PER_MSEC - 1) / NSECS_PER_MSEC;
	if (count->result > 0)
		return STEP_DONE;
	value.bytes.len += pg_lltoa(arrival, text + value.bytes.len);
	value.deadline = (arrival + NSECS_PER_USEC - 1) / NSECS_PER_USEC;
	return value_put(call, &count->name, found.entry, &value);
}

/* Apply the generic cell rate algorithm. Return 0 if allowed, or the milliseconds to wait. */
int64
counter_rate_limit(Call *call, Bytes key, const RateLimit *limit)
{
	Count count = {.name = call_name(call, KIND_KEY, key), .limit = limit};

	call_change(call, &count.name, limit_step, &count);
	(void) call_finish(call);
	return count.result;
}
