//go:build linux

package main

import (
	"fmt"
	"time"

	"jetbus/interop/internal/server"
)

func besideScheduled(r *rig, size int) []figure {
	return r.slowdown(size, func(i int) string {
		due := time.Hour + time.Duration(i*7919%size)*time.Millisecond // in no order
		return fmt.Sprint("destination:/queue/hot\nx-delay:", due.Milliseconds())
	})
}

// The messages expire at once, and only their ids stay.
func besideDuplicateIDs(r *rig, size int) []figure {
	return r.slowdown(size, func(i int) string { return fmt.Sprint("destination:/queue/hot\nexpires:1\n_AMQ_DUPL_ID:id-", i) })
}

// slowdown compares the queue "hot" of a broker that was sent some messages with that of an empty one.
// Reclaiming comes in bursts, which a median would hide, so it takes the rate of all rounds together.
func (r *rig) slowdown(size int, headers func(i int) string) []figure {
	store := r.newStore()
	loaded, empty := r.start(store), r.start(r.newStore())
	r.sendEach(loaded, size, headers)
	var with, without traffic
	for round := 0; round < 8 || !reclaimed(store, with); round++ {
		without.add(r.pass(empty, 2))
		with.add(r.pass(loaded, 2))
	}
	return []figure{
		{name: "Other sends to their queue, of the rate without them", value: 100 * with.rate() / without.rate(), unit: "%", atLeast: 80},
		{name: "Resident, at the most", value: peakMiB(loaded), unit: " MiB"},
	}
}

func besideUnread(r *rig, size int) []figure {
	store := r.newStore()
	s := r.start(store)
	r.fill(s, "unread", size/hotBody, hotBody)
	var (
		hot    traffic
		onDisk int64
	)
	for !reclaimed(store, hot) {
		hot.add(r.pass(s, 1))
		onDisk = max(onDisk, must(server.DiskUsage(store)))
	}
	r.drain(s, "unread", 0, size/hotBody, hotBody)
	return []figure{
		{name: "The longest wait of a send", value: 1000 * hot.LongestConfirm, unit: " ms", under: 100},
		{name: "The hot queue's rate", value: hot.rate(), unit: "/s"},
		{name: "On disk, at the most", value: float64(onDisk) / (1 << 20), unit: " MiB"},
	}
}

// maxUnreclaimed is the traffic after which a store that has not shrunk counts as a failure.
const maxUnreclaimed = 16 << 30

// reclaimed reports whether the store is smaller than the traffic that went through it. The
// journal is cut only at its old end, so all that was there before has then been copied forward.
func reclaimed(store string, through traffic) bool {
	bytes := int64(through.Messages) * hotBody
	done := must(server.DiskUsage(store)) < bytes
	if !done && bytes > maxUnreclaimed {
		check(fmt.Errorf("%d MiB went through, and none of it was reclaimed", bytes>>20))
	}
	return done
}
