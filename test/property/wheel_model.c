/*
 * The timing wheel against an array of deadlines. Distances run from a microsecond to decades.
 */
#include "postgres.h"

#include "arena.h"
#include "store/wheel.h"

#define ITEMS 300
#define STEPS 100000

typedef struct Item
{
	bool filed;
	Moment deadline;
	Moment due_by; /* the deadline, or when it was filed if that is later */
	int visits;
} Item;

typedef struct Model
{
	Wheel wheel;
	Moment now;
	int expired;
	Item items[ITEMS];
} Model;

/* Each order of magnitude is as likely as any other. */
static int64
random_distance(int max_bits)
{
	return random_below(INT64CONST(1) << random_below(max_bits + 1));
}

static Moment
first_due(const Model *model)
{
	Moment first = NEVER;

	for (int item = 0; item < ITEMS; item++)
	{
		if (model->items[item].filed)
			first = Min(first, model->items[item].due_by);
	}
	return first;
}

static Moment
random_deadline(const Model *model)
{
	Moment ahead = model->now + random_distance(51);

	switch (random_below(10))
	{
		case 0:
			return model->now - random_distance(20);
		case 1:
			return model->items[random_below(ITEMS)].deadline;
		default:
			return Min(ahead, NEVER - 1);
	}
}

static void
file_item(Model *model, int item)
{
	Moment deadline = random_deadline(model);

	model->items[item] = (Item){true, deadline, Max(deadline, model->now), 0};
	wheel_file(&model->wheel, item_ref(item), deadline);
}

static void
unfile_item(Model *model, int item)
{
	Entry *entry = ref_address(item_ref(item));

	EXPECT(wheel_unfile(&model->wheel, entry) == item_ref(item));
	EXPECT(entry->earlier == 0);
	model->items[item].filed = false;
}

static void
move_item(Model *model, int item)
{
	Entry *old = item_move(item);

	wheel_repoint(&model->wheel, old, item_ref(item));
	poison_entry(old);
}

/* Do what cleanup does with one entry, and return whether there was one. */
static bool
visit(Model *model, Moment time)
{
	bool announced = wheel_next_visit(&model->wheel) <= time;
	Entry *entry = wheel_due(&model->wheel, time);
	Item *item;

	EXPECT(announced == (entry != NULL));
	if (entry == NULL)
	{
		EXPECT(first_due(model) > time);
		return false;
	}
	item = &model->items[item_of(entry)];
	EXPECT(item->filed && ++item->visits <= WHEEL_LEVELS);
	unfile_item(model, item_of(entry));
	item->filed = item->deadline > time;
	if (item->filed)
		wheel_file(&model->wheel, item_ref(item_of(entry)), item->deadline);
	model->expired += !item->filed;
	return true;
}

/* A slice can stop anywhere, and can be for a time that has passed. */
static void
clean_up(Model *model)
{
	Moment time = model->now - (random_below(4) == 0 ? random_distance(20) : 0);
	int64 budget = 1 + random_distance(10);

	while (budget > 0 && visit(model, time))
		budget--;
}

/* Now and then, stop on the next deadline or a microsecond before it. */
static void
pass_time(Model *model)
{
	Moment brink = first_due(model) - random_below(2);
	int64 distance = random_distance(random_below(100) == 0 ? 46 : 24);

	if (random_below(2) == 0 && brink >= model->now && brink - model->now <= distance)
		distance = brink - model->now;
	model->now = Min(model->now + distance, NEVER - 1);
}

static void
take_step(Model *model)
{
	int item = random_below(ITEMS);
	int64 choice = random_below(10);

	if (choice == 0)
		pass_time(model);
	else if (choice <= 2)
		clean_up(model);
	else if (choice == 3)
		move_item(model, item);
	else if (!model->items[item].filed)
		file_item(model, item);
	else if (choice <= 5)
		unfile_item(model, item);
	EXPECT(wheel_next_visit(&model->wheel) <= first_due(model));
}

PG_FUNCTION_INFO_V1(check_wheel);

/* Take a seed, and return how many entries expired. */
Datum
check_wheel(PG_FUNCTION_ARGS)
{
	Model *model = palloc0(sizeof(Model));

	arena_start(PG_GETARG_INT32(0));
	model->now = model->wheel.cursor = 10 * USECS_PER_SEC + random_distance(50);
	for (int item = 0; item < ITEMS; item++)
		(void) item_create(item, item);
	for (int step = 0; step < STEPS; step++)
		take_step(model);
	while (visit(model, NEVER - 1))
		continue;
	EXPECT(wheel_next_visit(&model->wheel) == NEVER);
	PG_RETURN_INT32(model->expired);
}
