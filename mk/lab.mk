REFIT_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/refit
LAB ?= $(REFIT_CACHE)/lab
PKG ?= ./test/e2e
export RUN

# The lock stays with flock, so that the lab's processes do not inherit it.
locked = mkdir -p "$(dir $(1))" && flock -o "$(1).lock"

.PHONY: e2e test-windows lab-up lab-install lab-test lab-bench lab-chaos lab-shell lab-down

e2e:
	$(call locked,$(LAB)-e2e) test/lab/lab.sh fresh "$(LAB)-e2e" -run "$$RUN" ./test/e2e

test-windows:
	test/windows/packages.sh
	$(call locked,$(LAB)-e2e) test/lab/lab.sh fresh "$(LAB)-e2e" -run "$$RUN" ./test/windows

lab-up:
	$(call locked,$(LAB)) test/lab/cluster.sh up "$(LAB)" 2

lab-install:
	$(call locked,$(LAB)) test/lab/lab.sh install "$(LAB)"

lab-test:
	$(call locked,$(LAB)) test/lab/lab.sh test "$(LAB)" -v -run "$$RUN" $(PKG)

lab-bench:
	$(call locked,$(LAB)) test/lab/lab.sh test "$(LAB)" -run '^$$' -bench "$${RUN:-.}" $(BENCH_FLAGS) ./test/e2e

lab-chaos:
	$(call locked,$(LAB)) test/lab/lab.sh test "$(LAB)" -v -timeout 0 -run UnderFaults ./test/e2e -faults $(FAULTS) -seed $(SEED)

lab-shell:
	test/lab/cluster.sh run "$(LAB)" bash

lab-down:
	$(call locked,$(LAB)) test/lab/cluster.sh down "$(LAB)"
