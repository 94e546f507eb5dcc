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
STANDALONE = demo psql test integration test-package sanitize coverage torture bench model \
	lint format dist deb

ifneq ($(filter-out $(STANDALONE),$(or $(MAKECMDGOALS),all)),)
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
endif

$(OBJS): $(wildcard src/*.h src/*/*.h)

$(DATA_built): sql/pg_tenure.sql
	cp $< $@

.PHONY: $(STANDALONE)

# Trying and testing; see test/README.md.

stage = test/bin/stage --pg $(or $(PG),$(PG_CONFIG)) $(STAGE)
run_tests = test/bin/run-tests $(PROVE_FLAGS)

demo:
	@$(stage) perl test/demo/election.pl

psql:
	@$(stage) test/demo/psql $(ARGS)

test:
	@$(stage) --needs test $(run_tests) $(TESTS)

integration:
	@$(stage) --needs integration --pg 18 $(run_tests) $(or $(TESTS),test/integration/*.pl)

test-package:
	@$(stage) --needs deb --needs test-package $(run_tests) test/package/*.pl

sanitize:
	@$(stage) --needs test --cflags '-fsanitize=address,undefined -DUSE_ASSERT_CHECKING' \
		test/bin/sanitize $(run_tests) $(TESTS)

coverage:
	@$(stage) --needs test --needs coverage --cflags '--coverage -O0' \
		test/bin/coverage $(run_tests) $(TESTS)

torture bench:
	@$(stage) --needs $@ perl test/$@/run.pl $(ARGS)

model:
	@test/bin/install-packages model
	@test/model/run $(ARGS)

lint:
	@test/bin/lint check $(ONLY)

format:
	@test/bin/lint format $(ONLY)

# Packaging, from the last commit; see docs/install.md.

DIST = $(EXTENSION)-$(EXTVERSION)
fill_in = sed -e 's/@VERSION@/$(EXTVERSION)/' -e "s/@DATE@/$$(git log -1 --format=%cD)/"

dist:
	mkdir -p build
	$(fill_in) META.json.in >build/META.json
	git archive --prefix=$(DIST)/ --add-file=build/META.json --output=build/$(DIST).tar.gz HEAD

deb:
	@test/bin/install-packages deb
	$(MAKE) dist
	rm -rf build/$(DIST)
	tar -xf build/$(DIST).tar.gz -C build
	$(fill_in) debian/changelog.in >build/$(DIST)/debian/changelog
	cd build/$(DIST) && cp LICENSE debian/copyright && pg_buildext updatecontrol && \
		dpkg-buildpackage --build=binary --no-sign
