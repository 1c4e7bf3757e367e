# make        checks every proof, and that no theorem rests on an assumption
# make clean  removes what was built

FLAGS   := $(shell cat _CoqProject)
SOURCES := $(sort $(wildcard *.v))

.PHONY: all check clean
.DELETE_ON_ERROR:

all: build/assumptions.txt

check: all

%.vo: %.v
	coqc $(FLAGS) $<

# Print Assumptions sees all that a Theorem rests on. The search for words covers the lemmas that none uses.
build/assumptions.txt: build/Assumptions.v $(SOURCES:.v=.vo)
	@if grep -nwE 'Admitted|Admit|admit|Axioms?|Parameters?|Conjectures?' $(SOURCES); then \
		echo 'proofs: the lines above assume what they should prove' >&2; exit 1; fi
	coqc $(FLAGS) $< > $@
	@theorems=$$(grep -c 'Print Assumptions' $<); closed=$$(grep -c '^Closed under the global context$$' $@); \
		grep -v '^Closed under' $@; echo "proofs: $$closed of $$theorems theorems assume nothing"; \
		test "$$closed" -eq "$$theorems"

build/Assumptions.v: $(SOURCES) Makefile | build
	awk '$$1 == "Theorem" { m = FILENAME; sub(/\.v$$/, "", m); \
		print "From Rangefuse Require " m ". Print Assumptions " m "." $$2 "." }' $(SOURCES) > $@

build/depend.mk: $(SOURCES) | build
	coqdep $(FLAGS) $(SOURCES) > $@

build:
	mkdir $@

clean:
	rm -rf build *.vo *.vok *.vos *.glob .*.aux .lia.cache .nia.cache

ifneq ($(MAKECMDGOALS),clean)
-include build/depend.mk
endif
