//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

var rabbitAddresses = addresses{
	queue: "/queues/bench", stompHost: "/", stompQueue: "/amq/queue/bench", topic: "/exchanges/fan", subscription: "/queues/s",
}

// A quorum queue always syncs before it confirms.
const rabbitConfig = `listeners.tcp.1 = 127.0.0.1:%s
stomp.listeners.tcp.1 = 127.0.0.1:%s
stomp.default_user = guest
stomp.default_pass = guest
definitions.import_backend = local_filesystem
definitions.local.path = %s
`

// rabbitTuning returns advanced.config. The guide to quorum queues advises longer segments for messages under 8 KiB,
// and more credit lets all of a client's sends be in flight. Together they speed up one queue a little, but slow a fanout.
func rabbitTuning(l load) []byte {
	if l.body >= 8<<10 || l.subscriptions > 0 {
		return []byte("[].\n")
	}
	return []byte(`[
  {ra, [{segment_max_entries, 32768}]},
  {rabbit, [{quorum_commands_soft_limit, 512}, {max_link_credit, 1000}, {max_queue_credit, 1000}, {max_incoming_window, 2000}]}
].
`)
}

// rabbitDefinitions declares the quorum queues, and the user that a client with no login stands for.
func rabbitDefinitions(l load) ([]byte, error) {
	type object = map[string]any
	queue := func(name string) object {
		return object{"name": name, "vhost": "/", "durable": true, "auto_delete": false, "arguments": object{"x-queue-type": "quorum"}}
	}
	queues, bindings := []object{queue("bench")}, []object{}
	for i := range l.subscriptions {
		name := "s" + strconv.Itoa(i)
		queues = append(queues, queue(name))
		bindings = append(bindings, object{
			"vhost": "/", "source": "fan", "destination": name, "destination_type": "queue", "routing_key": "", "arguments": object{},
		})
	}
	return json.Marshal(map[string][]object{
		"vhosts":      {{"name": "/"}},
		"users":       {{"name": "guest", "password": "guest", "tags": []string{}}},
		"permissions": {{"user": "guest", "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"}},
		"exchanges":   {{"name": "fan", "vhost": "/", "type": "fanout", "durable": true, "auto_delete": false, "arguments": object{}}},
		"queues":      queues,
		"bindings":    bindings,
	})
}

// startRabbitMQ runs one node. It gets a port mapper of its own, since the one that Erlang would start is a daemon that stays.
func startRabbitMQ(ctx context.Context, dir string, l load) (*broker, error) {
	bin, err := filepath.Abs(filepath.Join(*rabbitHome, "bin"))
	if err != nil {
		return nil, err
	}
	ports, err := freePorts(4)
	if err != nil {
		return nil, err
	}
	amqpPort, stompPort, distributionPort, epmdPort := ports[0], ports[1], ports[2], ports[3]

	in := func(name string) string { return filepath.Join(dir, name) }
	definitions, err := rabbitDefinitions(l)
	config := fmt.Sprintf(rabbitConfig, amqpPort, stompPort, in("definitions.json"))
	if err := errors.Join(err,
		os.WriteFile(in("definitions.json"), definitions, 0o600),
		os.WriteFile(in("rabbitmq.conf"), []byte(config), 0o600),
		os.WriteFile(in("advanced.config"), rabbitTuning(l), 0o600),
		os.WriteFile(in("enabled_plugins"), []byte("[rabbitmq_stomp].\n"), 0o600),
	); err != nil {
		return nil, err
	}
	start := func(program string, ports ...string) (*process, error) {
		cmd := exec.Command(filepath.Join(bin, program))
		cmd.Env = []string{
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
		return startProcess(ctx, cmd, in(program+".out"), ports...)
	}

	epmd, err := start("epmd", epmdPort)
	if err != nil {
		return nil, err
	}
	node, err := start("rabbitmq-server", amqpPort, stompPort)
	if err != nil {
		return nil, errors.Join(err, epmd.stop())
	}
	stop := func() error { return errors.Join(node.stop(), epmd.stop()) }

	// rabbitmq-server is a script; the CPU is spent by the Erlang VM that it starts.
	pid, err := readPid(in("pid"))
	if err != nil {
		return nil, errors.Join(err, stop())
	}
	found, err := findInFile(node.log, `RabbitMQ (\d\S+)`, `Erlang: +(\S+)`)
	if err != nil {
		return nil, errors.Join(err, stop())
	}
	about := fmt.Sprintf("RabbitMQ %s on Erlang %s, with quorum queues", found[0], found[1])
	return &broker{about, at(endpoint{amqpPort, stompPort, rabbitAddresses, []int{pid}}), stop}, nil
}

func readPid(file string) (int, error) {
	found, err := findInFile(file, `(\d+)`)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(found[0])
}
