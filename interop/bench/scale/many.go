//go:build linux

package main

import (
	"fmt"
	"io"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"jetbus/interop/internal/server"
)

func manyQueues(r *rig, size int) []figure {
	store := r.newStore()
	s := r.start(store)
	began := time.Now()
	r.sendEach(s, size, func(i int) string { return fmt.Sprint("destination:/queue/q", i) })
	created := time.Since(began)
	r.pass(s, 3) // so that the peak includes the garbage that traffic leaves
	resident := peakMiB(s)
	check(s.Kill())

	began = time.Now()
	s = r.start(store)
	restarted := time.Since(began)
	last := r.dialSTOMP(s) // a restart that had lost them would be quick
	defer last.Close()
	last.ask(fmt.Sprint("SUBSCRIBE\nid:0\ndestination:/queue/q", size-1, "\n\n\x00"), frame.MESSAGE)
	return []figure{
		{name: "Resident, at the most", value: max(resident, peakMiB(s)), unit: " MiB", under: 512},
		{name: "Creating them", value: created.Seconds(), unit: " s"},
		{name: "A restart after `kill -9`", value: restarted.Seconds(), unit: " s"},
	}
}

func idleConnections(r *rig, size int) (figures []figure) {
	for _, protocol := range []struct {
		name    string
		consume func(s *server.Server, queue string) io.Closer
	}{{"AMQP", r.consumeAMQP}, {"STOMP", r.consumeSTOMP}} {
		s, connections := r.start(r.newStore()), make([]io.Closer, size)
		for i := range connections {
			connections[i] = protocol.consume(s, fmt.Sprint("q", i))
		}
		idle := r.idleCPU(s)
		r.pass(s, 3)
		figures = append(figures,
			figure{name: "Resident, over " + protocol.name, value: peakMiB(s), unit: " MiB", under: 512},
			figure{name: "Of a core, when idle", value: idle, unit: "%"})
		check(s.Stop())
		for _, c := range connections {
			c.Close()
		}
	}
	return figures
}

func (r *rig) consumeAMQP(s *server.Server, queue string) io.Closer {
	c := must(server.Connect(r.ctx, s.AMQP))
	must(c.Receiver(r.ctx, queue, 10))
	return c
}

func (r *rig) consumeSTOMP(s *server.Server, queue string) io.Closer {
	c := r.dialSTOMP(s)
	c.ask("SUBSCRIBE\nid:0\ndestination:/queue/"+queue+"\nack:client-individual\nreceipt:0\n\n\x00", frame.RECEIPT)
	return c
}
