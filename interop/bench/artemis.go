//go:build linux

package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"text/template"
)

var artemisAddresses = addresses{queue: "bench", stompHost: "localhost", stompQueue: "bench", topic: "fan", subscription: "fan::s"}

//go:embed artemis.xml
var artemisConfig string

// The manual advises a large heap of a fixed size. On few cores the parallel collector is much faster than
// the G1 of the profile that Artemis creates, and pauses less. The last two options are that profile's own.
const artemisJVM = "-Xms4G -Xmx4G -XX:+UseParallelGC -XX:AutoBoxCacheMax=20000 --add-opens java.base/jdk.internal.misc=ALL-UNNAMED"

// startArtemis has Artemis create an instance with no web console, replaces its broker.xml, and runs it.
func startArtemis(ctx context.Context, dir string, l load) (*broker, error) {
	ports, err := freePorts(2)
	if err != nil {
		return nil, err
	}
	amqpPort, stompPort := ports[0], ports[1]

	create := exec.CommandContext(ctx, filepath.Join(*artemisHome, "bin", "artemis"), "create", dir,
		"--silent", "--no-web", "--allow-anonymous", "--user", "bench", "--password", "bench")
	if output, err := create.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("artemis create: %w\n%s", err, output)
	}
	file := filepath.Join(dir, "etc", "broker.xml")
	tuned, err := findInFile(file, `<journal-buffer-timeout>(\d+)`) // create timed the disk for it
	if err != nil {
		return nil, err
	}
	var config bytes.Buffer
	err = template.Must(template.New("").Parse(artemisConfig)).Execute(&config, map[string]any{
		"AMQPPort": amqpPort, "STOMPPort": stompPort, "BufferTimeout": tuned[0], "Subscriptions": l.subscriptions,
		"DirectDeliver": l.unconfirmed == 1 || l.offered > 0,
	})
	if err := errors.Join(err, os.WriteFile(file, config.Bytes(), 0o600)); err != nil {
		return nil, err
	}

	cmd := exec.Command(filepath.Join(dir, "bin", "artemis"), "run") // the script becomes the JVM
	cmd.Env = append(os.Environ(), "JAVA_ARGS="+artemisJVM)
	jvm, err := startProcess(ctx, cmd, filepath.Join(dir, "artemis.out"), amqpPort, stompPort)
	if err != nil {
		return nil, err
	}
	// Without libaio it falls back to NIO, so the journal's type is the one that it logs.
	found, err := findInFile(jvm.log, `Artemis (\d\S+)`, `Using (\w+) Journal`)
	if err != nil {
		return nil, errors.Join(err, jvm.stop())
	}
	about := fmt.Sprintf("Artemis %s, with the %s journal", found[0], found[1])
	return &broker{about, at(endpoint{amqpPort, stompPort, artemisAddresses, []int{cmd.Process.Pid}}), jvm.stop}, nil
}
