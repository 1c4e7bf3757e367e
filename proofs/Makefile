# make        checks every proof, and that no theorem rests on an assumption
# make check  also fails unless testdata/cases.txt is what the Coq planner computes
# make cases  writes that file anew
# make clean  removes what was built

FLAGS   := $(shell cat _CoqProject)
SOURCES := $(sort $(wildcard *.v))

.PHONY: all check cases clean build/Theorems.v
.DELETE_ON_ERROR:

all: build/assumptions.txt

check: all build/cases.txt
	@diff testdata/cases.txt build/cases.txt || { echo 'proofs: testdata/cases.txt is stale; run make cases' >&2; exit 1; }

cases: build/cases.txt
	cp $< testdata/cases.txt

%.vo: %.v
	coqc $(FLAGS) $<

# Print Assumptions sees all that a Theorem rests on. The search for words covers the lemmas that none uses.
build/assumptions.txt: build/Theorems.v $(SOURCES:.v=.vo)
	@if grep -nwE 'Admitted|Admit|admit|Axioms?|Parameters?|Conjectures?' $(SOURCES); then \
		echo 'proofs: the lines above assume what they should prove' >&2; exit 1; fi
	coqc $(FLAGS) $< > $@
	@cat $@; test "$$(cat $@)" = 'Closed under the global context'

# One term holds every Theorem, so that what they share is searched once.
build/Theorems.v: | build
	@awk 'BEGIN { print "From Rangefuse Require $(SOURCES:.v=).\nDefinition theorems :=" } \
		$$1 == "Theorem" { file = FILENAME; sub(/v$$/, "", file); print "  let checked := @" file $$2 " in" } \
		END { print "  tt.\nPrint Assumptions theorems." }' $(SOURCES) > $@

build/cases.txt: Cases.vo | build
	echo 'From Rangefuse Require Import Cases. Goal True. print_cases. Abort.' > build/PrintCases.v
	coqc $(FLAGS) build/PrintCases.v > build/quoted.txt
	sed 's/^"//; s/".*//' build/quoted.txt > $@

build/depend.mk: $(SOURCES) | build
	coqdep $(FLAGS) $(SOURCES) > $@

build:
	mkdir $@

clean:
	rm -rf build *.vo *.vok *.vos *.glob .*.aux .lia.cache .nia.cache

ifneq ($(MAKECMDGOALS),clean)
-include build/depend.mk
endif
