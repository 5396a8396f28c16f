package main

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressIsOnlyForSomebodyWhoWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for watched, want := range map[bool]string{false: "", true: "\r\rb\\n\r   \r"} {
			var stderr strings.Builder
			progress := (&streams{err: &stderr, watched: watched}).progress()
			progress.set("too soon")
			<-time.After(progressInterval)
			progress.set("b\n")
			progress.set("too soon")
			progress.clear()
			progress.clear()
			shell{T: t}.equal(stderr.String(), want)
		}
	})
}

func TestWorkThatStallsSaysWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for takes, want := range map[time.Duration]string{stallDelay / 2: "", 2 * stallDelay: "\r\rfull"} {
			var stderr strings.Builder
			err := (&streams{err: &stderr, watched: true}).progress().during(func() error { <-time.After(takes); return io.EOF }, "full")
			shell{T: t}.equal([]any{stderr.String(), err}, []any{want, io.EOF})
		}
	})
}

func TestColumnsLineUpAsATerminalShowsThem(t *testing.T) {
	var r report
	r.table("", table{{"NAME", "N", "NOTE"}, {"漢字名", 10, "a\tb"}, {"e\u0301", 2, ""}})
	shell{T: t}.equal(string(r.text), "NAME     N  NOTE\n漢字名  10  a\\tb\ne\u0301        2\n")
}

func TestAges(t *testing.T) {
	now := time.Now()
	for d, want := range map[time.Duration]string{-time.Hour: "0s", 61500 * time.Millisecond: "1m1s", 150 * time.Minute: "2h30m", 50 * time.Hour: "2d2h"} {
		shell{T: t}.equal(age(now.Add(-d), now), want)
	}
}
