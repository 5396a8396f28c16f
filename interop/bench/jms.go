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
	"strings"
	"time"
)

// jmsClient keeps one JVM for all its rounds, so that every broker meets it equally warm. A failure ends the JVM.
type jmsClient struct {
	jvm      *exec.Cmd
	requests io.WriteCloser
	reports  *json.Decoder
}

func (c *jmsClient) warmUps() int {
	if c.jvm == nil {
		return jvmWarmUps
	}
	return 0
}

func (c *jmsClient) run(ctx context.Context, e endpoint, l load, length time.Duration) (round, error) {
	if c.jvm == nil {
		if err := c.start(ctx); err != nil {
			return round{}, fmt.Errorf("start the JMS client: %w", err)
		}
	}
	var report struct {
		round
		Refused bool
	}
	request := []any{"amqp://" + net.JoinHostPort(loopback, e.amqpPort), e.queue, l.jmsPairs, l.jmsBatch, length.Seconds()}
	for _, pid := range e.pids {
		request = append(request, pid)
	}
	_, err := fmt.Fprintln(c.requests, request...)
	if err := errors.Join(err, c.reports.Decode(&report)); err != nil {
		return round{}, fmt.Errorf("the JMS client gave no report: %w", errors.Join(err, c.close()))
	}
	if report.Refused {
		return round{}, errRefused
	}
	return report.round, nil
}

func (c *jmsClient) start(ctx context.Context) error {
	jars, err := os.ReadFile(*jmsClasspath)
	if err != nil {
		return err
	}
	classes := filepath.Join(filepath.Dir(*jmsClasspath), "test-classes")
	// The parallel collector has the least overhead, which leaves the most for the broker.
	jvm := exec.CommandContext(ctx, "java", "-Xms1g", "-Xmx1g", "-XX:+UseParallelGC",
		"-cp", classes+string(os.PathListSeparator)+strings.TrimSpace(string(jars)), "jetbus.interop.bench.Load")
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
	err := errors.Join(c.requests.Close(), c.jvm.Wait())
	c.jvm = nil
	return err
}
