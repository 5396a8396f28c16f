package main

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/Azure/go-amqp"

	"jetbus"
	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/exit"
)

// The exit codes, as run returns them.
const (
	exitFailure = int(exit.Failure)
	exitUsage   = int(exit.Usage)
)

// operator runs commands against a broker of its own.
type operator struct {
	shell
	httpURL string
	// typed is what a person answers. With none, there is no terminal.
	typed string
}

func newOperator(t *testing.T, configure func(*jetbus.Config)) operator {
	cfg := jetbus.DefaultConfig()
	cfg.Data, cfg.AMQP, cfg.STOMP, cfg.HTTP = t.TempDir(), "127.0.0.1:0", "127.0.0.1:0", "127.0.0.1:0"
	if configure != nil {
		configure(&cfg)
	}
	b, err := jetbus.Start(context.Background(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { b.Close() })
	return operator{shell: shell{T: t, broker: b}.over("amqp"), httpURL: "http://" + b.HTTPAddr()}
}

// call runs the words of a command line, and then arguments that may have spaces.
func (o operator) call(ctx context.Context, line string, more ...string) (code exit.Code, stdout, stderr string) {
	args, url := append(strings.Fields(line), more...), o.httpURL
	if args[0] == "send" || args[0] == "receive" {
		url = o.url
	}
	var out, err strings.Builder
	stdio := &streams{in: strings.NewReader(o.typed), out: &out, err: &err, attended: o.typed != ""}
	return exit.Code(run(ctx, append(args, "--url="+url), stdio)), out.String(), err.String()
}

func (o operator) do(line string, more ...string) (stdout string) {
	o.Helper()
	code, stdout, stderr := o.call(o.Context(), line, more...)
	if code != 0 {
		o.Fatalf("%s %q ended with %d: %s", line, more, code, stderr)
	}
	return stdout
}

// prints checks the output against a regular expression.
func (o operator) prints(pattern, line string) {
	o.Helper()
	if stdout := o.do(line); !regexp.MustCompile(`(?m)` + pattern).MatchString(stdout) {
		o.Errorf("%s does not match %s:\n%s", line, pattern, stdout)
	}
}

func (o operator) refuses(want exit.Code, says, line string, more ...string) {
	o.Helper()
	code, _, stderr := o.call(o.Context(), line, more...)
	if code != want || !strings.Contains(stderr, says) || strings.Contains(stderr, "secret") {
		o.Errorf("%s %q ended with %d and said %q; want %d, %q and no password", line, more, code, stderr, want, says)
	}
}

func decoded[T any](o operator, line string, more ...string) (value T) {
	o.Helper()
	if err := json.Unmarshal([]byte(o.do(line+" --json", more...)), &value); err != nil {
		o.Fatal(line, err)
	}
	return value
}

// bodies returns those of the messages that a command lists.
func (o operator) bodies(line string) string {
	o.Helper()
	var all []string
	for _, m := range decoded[[]api.Message](o, line) {
		all = append(all, bodyText(&m))
	}
	return strings.Join(all, " ")
}

// hold connects a consumer that takes one message and never settles it.
func (o operator) hold(address string) *amqp.Conn {
	conn, err := amqp.Dial(o.Context(), o.url, nil)
	o.equal(err, nil)
	o.Cleanup(func() { conn.Close() })
	session, err := conn.NewSession(o.Context(), nil)
	o.equal(err, nil)
	receiver, err := session.NewReceiver(o.Context(), address, &amqp.ReceiverOptions{Credit: -1})
	o.equal(err, nil)
	o.equal(receiver.IssueCredit(1), nil)
	_, err = receiver.Receive(o.Context(), nil)
	o.equal(err, nil)
	return conn
}
