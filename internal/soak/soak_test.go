package main

import (
	"testing"
	"time"
)

func TestAShortSoakGivesRightResultsAndLeaksNoGoroutine(t *testing.T) {
	if _, err := soak(2*time.Second, 1, t.Output()); err != nil {
		t.Error(err)
	}
}

func TestMemoryThatKeepsGrowingIsNoticed(t *testing.T) {
	if flat([]sample{{10, 4}, {12, 8}, {11, 5}, {13, 9}}) != nil || flat([]sample{{10, 1}, {10, 2}, {10, 3}, {10, 5}}) == nil {
		t.Error("a swing was taken for growth, or growth for a swing")
	}
}
