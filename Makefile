EXTENSION = pg_tenure
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)

MODULE_big = pg_tenure
OBJS = $(patsubst %.c,%.o,$(wildcard src/*.c src/*/*.c))
DATA_built = sql/pg_tenure--$(EXTVERSION).sql
PG_CPPFLAGS = -Isrc
PG_CFLAGS = -fvisibility=hidden

REGRESS = $(filter-out pg_tenure pg_tenure--%,$(basename $(notdir $(sort $(wildcard sql/*.sql)))))
REGRESS_OPTS = --load-extension=pg_tenure
ISOLATION = $(basename $(notdir $(sort $(wildcard test/isolation/specs/*.spec))))
ISOLATION_OPTS = --load-extension=pg_tenure --inputdir=test/isolation

# The functions keep state in the library, so the JIT has nothing to inline.
override with_llvm = no

PG_CONFIG ?= pg_config

# These targets install what they need, so they must work before PGXS is there.
STANDALONE = demo psql test integration torture bench model

ifneq ($(filter-out $(STANDALONE),$(or $(MAKECMDGOALS),all)),)
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
endif

$(OBJS): $(wildcard src/*.h src/*/*.h)

$(DATA_built): sql/pg_tenure.sql
	cp $< $@

.PHONY: $(STANDALONE)

stage = test/bin/stage --pg $(or $(PG),$(PG_CONFIG)) $(STAGE)
run_tests = test/bin/run-tests $(PROVE_FLAGS)

test:
	@$(stage) --needs test $(run_tests) $(TESTS)

integration:
	@$(stage) --needs integration --pg 18 $(run_tests) $(or $(TESTS),test/integration/*.pl)

torture bench:
	@$(stage) --needs $@ perl test/$@/run.pl $(ARGS)

model:
	@test/bin/install-packages model
	@test/model/run $(ARGS)
