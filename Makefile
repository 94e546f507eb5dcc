EXTENSION = pg_tenure
VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(dir $(firstword $(MAKEFILE_LIST)))pg_tenure.control)

MODULE_big = pg_tenure
OBJS = $(patsubst %.c,%.o,$(wildcard src/*.c src/*/*.c))
DATA_built = sql/pg_tenure--$(VERSION).sql
PG_CPPFLAGS = -Isrc
PG_CFLAGS = -fvisibility=hidden

# The functions keep state in the library, so the JIT has nothing to inline.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(wildcard src/*.h src/*/*.h)

sql/pg_tenure--$(VERSION).sql: sql/pg_tenure.sql
	cp $< $@
