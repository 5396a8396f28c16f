package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/cmd/jetbus/internal/move"
)

type moveCommand struct {
	From string `arg:"" help:"The queue to drain: amqp://[USER@]HOST[:PORT]/QUEUE, or amqps:// likewise."`
	To   string `arg:"" help:"The queue to fill, in the same form."`

	Count   uint          `placeholder:"N" help:"Stop after so many messages."`
	Follow  bool          `help:"Go on when the source is empty, until interrupted."`
	Wait    time.Duration `default:"2s" placeholder:"TIME" help:"How long the source must be silent to count as empty (default ${default})."`
	Timeout time.Duration `default:"2m" placeholder:"TIME" help:"How long a broker may take over one message (default ${default})."`
	Window  uint16        `default:"256" placeholder:"N" help:"How many messages may be under way. With 1, none can overtake one that is refused (default ${default})."`
	outputFlags

	Source endFlags `embed:"" prefix:"from-" envprefix:"JETBUS_FROM_" group:"Source"`
	Target endFlags `embed:"" prefix:"to-" envprefix:"JETBUS_TO_" group:"Target"`
}

// endFlags are [loginFlags] for one of two brokers, neither of which may get the other's password.
type endFlags struct {
	Namespace  string `env:"NAMESPACE" placeholder:"NAME" help:"The namespace or virtual host (default: the URL's host)."`
	User       string `env:"USER" placeholder:"NAME" help:"Log in as this user (default: the URL's)."`
	Password   secret `env:"PASSWORD" placeholder:"TEXT" help:"The password. Prefer the variable: others can read a command line."`
	TLSCA      string `env:"TLS_CA" name:"tls-ca" placeholder:"FILE" help:"The authority to trust, in PEM form (default: the system's)."`
	ClientCert string `env:"CLIENT_CERT" placeholder:"FILE" help:"Log in with this certificate, in PEM form."`
	ClientKey  string `env:"CLIENT_KEY" placeholder:"FILE" help:"Its private key (default: in the same file)."`
}

func (f *endFlags) end(role, url string) (move.End, error) {
	config, err := (&loginFlags{TLSCA: f.TLSCA, ClientCert: f.ClientCert, ClientKey: f.ClientKey}).tlsConfig()
	if err != nil {
		return move.End{}, fmt.Errorf("the %s: %w", role, err)
	}
	return move.End{URL: url, Namespace: f.Namespace, User: f.User, Password: string(f.Password), TLS: config}, nil
}

func (c *moveCommand) Run(ctx context.Context, stdio *streams) error {
	if c.Wait <= 0 || c.Timeout <= 0 || c.Window == 0 {
		return exit.Errorf(exit.Usage, "--wait, --timeout and --window must be above zero")
	}
	from, err := c.Source.end("source", c.From)
	if err != nil {
		return err
	}
	to, err := c.Target.end("target", c.To)
	if err != nil {
		return err
	}
	m, err := move.Open(ctx, from, to)
	if err != nil {
		return err
	}
	progress := stdio.progress()
	result, err := m.Run(ctx, move.Options{
		Count: int(c.Count), Follow: c.Follow, Wait: c.Wait, Timeout: c.Timeout, Window: int(c.Window),
		Progress: func(r move.Result) { progress.set("%s", amount(r)) },
	})
	progress.clear()
	printed := c.print(stdio, result, func(r *report) {
		if err == nil {
			r.line("Moved %s.", amount(result))
		}
	})
	if err != nil {
		err = fmt.Errorf("%w. Moved %s; the rest are still at the source. %s", err, amount(result), aftermath(result))
	}
	return cmp.Or(err, printed)
}

func amount(r move.Result) string {
	return fmt.Sprintf("%s (%s)", plural(r.Moved, "message"), humanize.IBytes(uint64(r.Bytes)))
}

func aftermath(r move.Result) string {
	text := "Another run repeats none"
	if r.MayRepeat > 0 {
		text = fmt.Sprintf("Up to %s may be at both ends, which another run would repeat", plural(r.MayRepeat, "message"))
	}
	if r.Overtook > 0 {
		text += fmt.Sprintf(". %s overtook one that was refused", plural(r.Overtook, "later message"))
	}
	return text
}
