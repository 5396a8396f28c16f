//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// jmsClient runs all its rounds in one JVM, which keeps the endpoint and the load of the first.
type jmsClient struct {
	jvm      *exec.Cmd
	requests io.WriteCloser
	reports  *json.Decoder
}

func (c *jmsClient) run(ctx context.Context, e endpoint, l load, length time.Duration) (round, error) {
	if c.jvm == nil {
		if err := c.start(ctx, e, l); err != nil {
			return round{}, fmt.Errorf("start the JMS client: %w", err)
		}
	}
	var report struct {
		round
		Refused bool
	}
	_, err := fmt.Fprintln(c.requests, length.Seconds())
	if err := errors.Join(err, c.reports.Decode(&report)); err != nil {
		return round{}, fmt.Errorf("the JMS client gave no report: %w", err)
	}
	if report.Refused {
		return round{}, errRefused
	}
	return report.round, nil
}

func (c *jmsClient) start(ctx context.Context, e endpoint, l load) error {
	jars, err := os.ReadFile(*jmsClasspath)
	if err != nil {
		return err
	}
	classes := filepath.Join(filepath.Dir(*jmsClasspath), "test-classes")
	// The parallel collector has the least overhead, which leaves the most for the broker.
	jvm := exec.CommandContext(ctx, "java", "-Xms1g", "-Xmx1g", "-XX:+UseParallelGC",
		"-cp", classes+string(os.PathListSeparator)+strings.TrimSpace(string(jars)), "jetbus.interop.bench.Load",
		"amqp://"+net.JoinHostPort(loopback, e.amqpPort), e.queue, strconv.Itoa(l.jmsPairs), strconv.Itoa(l.jmsBatch))
	for _, pid := range e.pids {
		jvm.Args = append(jvm.Args, strconv.Itoa(pid))
	}
	jvm.Stderr = os.Stderr
	requests, err := jvm.StdinPipe()
	if err != nil {
		return err
	}
	reports, err := jvm.StdoutPipe()
	if err != nil {
		return err
	}
	if err := jvm.Start(); err != nil {
		return err
	}
	*c = jmsClient{jvm, requests, json.NewDecoder(reports)}
	return nil
}

func (c *jmsClient) close() error {
	if c.jvm == nil {
		return nil
	}
	if err := errors.Join(c.requests.Close(), c.jvm.Wait()); err != nil {
		return fmt.Errorf("the JMS client failed: %w", err)
	}
	return nil
}
