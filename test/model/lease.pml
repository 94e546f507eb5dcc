/*
 * One key and two owners: grants, unwritten renewals, releases, the horizon, crashes and
 * promotions. Each time is a countdown in ticks, so a run can last for ever.
 *
 * DURABLE and SYNCHRONOUS are 0 or 1. A macro NO_... removes one protection; see ./run.
 */
#define TTL 2
#define WINDOW 1
#define SKEW 1
#define MAX_TOKEN 3
#define MAX_FAILURES 2

#define MAX(a, b) ((a) > (b) -> (a) : (b))
#define COUNT_DOWN(timer, floor) timer = MAX(timer - 1, floor)

/* What a load would find. The owner is 1 or 2, or 0 if there is no lease. */
typedef Journal {
	byte owner;
	byte token;
	short deadline = -SKEW;
	bool loaded;
	short window = -SKEW - TTL; /* until the horizon no longer covers a renewal */
	short cover = -SKEW;        /* no lease that is not durable lasts longer */
	byte pause;
	byte ceiling;
	bool incomplete /* its last row is from before an asynchronous promotion */
}

/* A change moves from queued to disk, and then to the standby. */
Journal queued, disk, standby;
bool committing;

/* Shared memory. A wait is the number of commits that have yet to be acknowledged. */
byte owner, token, deadline, last_token;
short window, cover;
byte ceiling;
byte change_wait;
byte load_wait = 1;

/* The clients, by owner - 1: the call in progress, and what they may rely on. */
byte call_token[2], call_wait[2], call_left[2];
byte held_token[2], held_left[2];

byte highest_token, highest_owner, failures;
bool jumped;

#define NEXT_COMMIT (committing -> 2 : 1)

inline copy(to, from) {
	to.owner = from.owner; to.token = from.token; to.deadline = from.deadline;
	to.loaded = from.loaded; to.window = from.window; to.cover = from.cover;
	to.pause = from.pause; to.ceiling = from.ceiling; to.incomplete = from.incomplete
}

inline age(journal) {
	COUNT_DOWN(journal.deadline, -SKEW); COUNT_DOWN(journal.window, -SKEW - TTL);
	COUNT_DOWN(journal.cover, -SKEW); COUNT_DOWN(journal.pause, 0)
}

inline tick() {
	age(queued); age(disk); age(standby);
	COUNT_DOWN(deadline, 0); COUNT_DOWN(window, -1); COUNT_DOWN(cover, 0);
	COUNT_DOWN(call_left[0], 0); COUNT_DOWN(call_left[1], 0);
	COUNT_DOWN(held_left[0], 0); COUNT_DOWN(held_left[1], 0);
	held_token[0] = (held_left[0] -> held_token[0] : 0);
	held_token[1] = (held_left[1] -> held_token[1] : 0)
}

inline record() {
	queued.owner = owner; queued.token = token; queued.loaded = false;
	queued.deadline = (owner -> deadline : -SKEW)
}

inline wait_if(c, condition) {
	call_wait[c] = ((condition) -> NEXT_COMMIT : call_wait[c])
}

/* Ask for the bounds that an answer needs, and wait for those that are not yet committed. */
inline require_bounds(c) {
	queued.ceiling = (queued.ceiling < token -> token + !DURABLE : queued.ceiling);
#if !DURABLE
	queued.cover = (queued.cover < deadline -> deadline + WINDOW : queued.cover);
#ifndef NO_COVER
	wait_if(c, cover < deadline);
#endif
#endif
#ifndef NO_CEILING
	wait_if(c, ceiling < token)
#endif
}

inline write(c) {
#if DURABLE
	record();
	change_wait = NEXT_COMMIT;
	call_wait[c] = change_wait
#else
	skip
#endif
}

#define CAN_RENEW(c) (owner == c + 1 && deadline > 0)

/* The owners are alike, so the first grant may as well go to the first. */
#define CAN_GRANT(c) \
	(deadline == 0 && queued.pause == 0 && last_token < MAX_TOKEN && (c == 0 || last_token > 0))

inline acquire_or_renew(c) {
#ifndef NO_DEPENDENCY
	call_wait[c] = change_wait;
#endif
	if
	:: CAN_RENEW(c) ->
		deadline = TTL;
		if
#ifndef NO_REWRITE
		:: queued.loaded -> write(c)
#endif
		:: else ->
#ifndef NO_HORIZON
			wait_if(c, window < 0)
#else
			skip
#endif
		fi
	:: else ->
		last_token++; owner = c + 1; token = last_token; deadline = TTL;
		write(c)
	fi;
	require_bounds(c);
	call_token[c] = token; call_left[c] = TTL
}

inline end_call(c) {
	call_token[c] = 0; call_wait[c] = 0; call_left[c] = 0
}

inline answer(c) {
	if
	:: call_token[c] == token && deadline > 0 ->
		bool exclusion = held_left[1 - c] == 0;
		bool rising_tokens =
			token > highest_token || token == highest_token && owner == highest_owner;
		assert(exclusion);
		assert(rising_tokens);
		highest_token = token; highest_owner = owner;
		held_token[c] = (call_left[c] -> token : 0); held_left[c] = call_left[c];
		exclusion = false; rising_tokens = false
	:: else
	fi;
	end_call(c)
}

/* A release is written behind. */
inline release(c) {
	held_left[c] = 0; held_token[c] = 0;
	owner = 0; token = 0; deadline = 0;
	record()
}

inline acknowledge(batch) {
	window = MAX(batch.window, -1); cover = MAX(batch.cover, 0); ceiling = batch.ceiling;
	COUNT_DOWN(change_wait, 0); COUNT_DOWN(load_wait, 0);
	COUNT_DOWN(call_wait[0], 0); COUNT_DOWN(call_wait[1], 0);
	committing = false
}

inline extend_lease() {
#ifndef NO_EXTENSION
	queued.deadline = MAX(queued.deadline, queued.window + TTL);
#endif
#ifndef NO_SKEW
	queued.deadline = queued.deadline + SKEW;
#endif
	queued.loaded = true
}

/* Without every commit, the lease is void, the namespace pauses, and tokens follow the clock. */
inline distrust_journal() {
	queued.owner = 0; queued.token = 0; queued.deadline = -SKEW; queued.loaded = false;
#ifndef NO_CLOCK_TOKENS
	queued.ceiling = MAX(queued.ceiling, last_token);
#endif
#ifndef NO_FAILOVER_PAUSE
	queued.pause = TTL + WINDOW + SKEW;
#endif
	queued.incomplete = false
}

#define SURVIVES(c) \
	(held_token[c] == 0 || owner == c + 1 && token == held_token[c] && deadline >= held_left[c])

inline load() {
	failures++;
	end_call(0); end_call(1);
	copy(queued, disk);
	if
	:: disk.incomplete -> distrust_journal()
	:: !disk.incomplete && queued.owner && !queued.loaded -> extend_lease()
	:: else
	fi;
#ifndef NO_PAUSE
	queued.pause = MAX(queued.pause, queued.cover + SKEW);
#endif
	owner = queued.owner; token = queued.token; deadline = MAX(queued.deadline, 0);
	last_token = queued.ceiling;
	window = -1; cover = 0; ceiling = 0; change_wait = 0; load_wait = 1; committing = false;
	queued.window = -SKEW - TTL;

	/* A void lease must still keep others out, but need not survive. */
	held_token[0] = (disk.incomplete -> 0 : held_token[0]);
	held_token[1] = (disk.incomplete -> 0 : held_token[1]);
	bool durability = !DURABLE || SURVIVES(0) && SURVIVES(1);
	assert(durability);
	durability = false
}

/* Across a failure the wall clock may run ahead by the skew, which is one tick. */
#ifdef NO_SKEW_LIMIT
#define CAN_JUMP true
#else
#define CAN_JUMP !jumped
#endif
inline jump() {
	jumped = true; age(disk); age(standby)
}

inline promote() {
	copy(disk, standby);
	disk.incomplete = !SYNCHRONOUS;
	load()
}

#define CAN_CALL(c) (load_wait == 0 && call_token[c] == 0)
#define CLIENT(c) \
	:: d_step { CAN_CALL(c) && (CAN_RENEW(c) || CAN_GRANT(c)) -> acquire_or_renew(c) } \
	:: d_step { CAN_CALL(c) && CAN_RENEW(c) -> release(c) } \
	:: d_step { call_token[c] && call_wait[c] == 0 -> answer(c) } \
	:: d_step { call_token[c] && call_wait[c] > 0 -> end_call(c) }

#if SYNCHRONOUS && !defined(NO_STANDBY_WAIT)
#define REPLICATE copy(standby, disk)
#else
#define REPLICATE skip
#endif

active proctype system() {
	do
	CLIENT(0)
	CLIENT(1)
	:: d_step { tick() }

	:: d_step { !committing -> copy(disk, queued); disk.window = WINDOW; committing = true }
	:: d_step { committing -> REPLICATE; acknowledge(disk) }
	:: d_step { copy(standby, disk) }
#ifdef NO_COMMIT_WAIT
	:: d_step { load_wait == 0 -> acknowledge(queued) }
#endif

	:: d_step { failures < MAX_FAILURES -> load() }
	:: d_step { failures < MAX_FAILURES -> promote() }
	:: d_step { failures < MAX_FAILURES && CAN_JUMP -> jump(); load() }
	:: d_step { failures < MAX_FAILURES && CAN_JUMP -> jump(); promote() }
	od
}
