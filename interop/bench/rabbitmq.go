//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const loopback = "127.0.0.1"

// rabbitDefinitions declares the quorum queue, and the user that SASL ANONYMOUS stands for.
const rabbitDefinitions = `{
  "vhosts": [{"name": "/"}],
  "users": [{"name": "guest", "password": "guest", "tags": []}],
  "permissions": [{"user": "guest", "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"}],
  "queues": [{"name": "bench", "vhost": "/", "durable": true, "auto_delete": false,
              "arguments": {"x-queue-type": "quorum"}}]
}`

const rabbitConfig = `listeners.tcp.1 = %s
definitions.import_backend = local_filesystem
definitions.local.path = %s
`

// startRabbitMQ runs a node with default tuning, its files in dir and all its listeners on loopback.
// It gets a port mapper of its own, since the one that Erlang would start is a daemon that stays.
func startRabbitMQ(ctx context.Context, dir string) (*broker, error) {
	bin, err := filepath.Abs(filepath.Join(*rabbitHome, "bin"))
	if err != nil {
		return nil, err
	}
	ports, err := freePorts(3)
	if err != nil {
		return nil, err
	}
	amqpPort, distributionPort, epmdPort := ports[0], ports[1], ports[2]

	in := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(
		os.Mkdir(dir, 0o700),
		os.WriteFile(in("definitions.json"), []byte(rabbitDefinitions), 0o600),
		os.WriteFile(in("rabbitmq.conf"),
			fmt.Appendf(nil, rabbitConfig, net.JoinHostPort(loopback, amqpPort), in("definitions.json")), 0o600),
	); err != nil {
		return nil, err
	}
	env := []string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + dir, // for the Erlang cookie
		"LANG=C.UTF-8",
		"ERL_EPMD_ADDRESS=" + loopback,
		"ERL_EPMD_PORT=" + epmdPort,
		"ERL_AFLAGS=-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
		"RABBITMQ_NODENAME=bench@localhost",
		"RABBITMQ_DIST_PORT=" + distributionPort,
		"RABBITMQ_CONFIG_FILE=" + in("rabbitmq.conf"),
		"RABBITMQ_ADVANCED_CONFIG_FILE=" + in("advanced.config"),
		"RABBITMQ_CONF_ENV_FILE=" + in("rabbitmq-env.conf"),
		"RABBITMQ_ENABLED_PLUGINS_FILE=" + in("enabled_plugins"),
		"RABBITMQ_MNESIA_BASE=" + in("data"),
		"RABBITMQ_LOG_BASE=" + in("log"),
		"RABBITMQ_PID_FILE=" + in("pid"),
	}

	stopEpmd, err := startListener(ctx, filepath.Join(bin, "epmd"), env, epmdPort)
	if err != nil {
		return nil, err
	}
	stopNode, err := startListener(ctx, filepath.Join(bin, "rabbitmq-server"), env, amqpPort)
	if err != nil {
		return nil, errors.Join(err, stopEpmd())
	}
	stop := func() error { return errors.Join(stopNode(), stopEpmd()) }

	// rabbitmq-server is a script; the CPU is spent by the Erlang VM that it starts.
	pid, err := readPid(in("pid"))
	if err != nil {
		return nil, errors.Join(err, stop())
	}
	find := func(context.Context, contender) (endpoint, error) { return endpoint{amqpPort, []int{pid}}, nil }
	return &broker{find, stop}, nil
}

// startListener runs a program and returns once it listens on the port. stop ends it and waits.
func startListener(ctx context.Context, program string, env []string, port string) (stop func() error, err error) {
	var output bytes.Buffer
	cmd := exec.Command(program)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, &output, &output
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the outcome is in cmd.ProcessState
		close(exited)
	}()
	stop = func() error {
		err := cmd.Process.Signal(syscall.SIGTERM)
		<-exited
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for poll := time.Tick(50 * time.Millisecond); ; {
		select {
		case <-exited:
			return nil, fmt.Errorf("%s ended before it listened (%v):\n%s", program, cmd.ProcessState, &output)
		case <-ctx.Done():
			return nil, errors.Join(fmt.Errorf("wait for %s: %w", program, ctx.Err()), stop())
		case <-poll:
			if conn, err := net.Dial("tcp", net.JoinHostPort(loopback, port)); err == nil {
				conn.Close()
				return stop, nil
			}
		}
	}
}

// freePorts returns n different loopback ports that nothing listens on.
func freePorts(n int) ([]string, error) {
	ports := make([]string, n)
	for i := range ports {
		listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports[i] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

func readPid(file string) (int, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}
