package nats

import (
	"fmt"
	"testing"

	"jetbus/internal/natstest"
)

func TestTheLogSaysOnceWhetherTheServerSyncs(t *testing.T) {
	t.Parallel()
	const (
		always = "jetstream {sync_interval: always}\n"
		// imported is the recipe of the docs.
		imported = `system_account: SYS, no_auth_user: a, accounts {
			SYS {exports: [{service: "$SYS.REQ.SERVER.PING.VARZ", response_type: stream}]}
			A {jetstream: true, users: [{user: a}], imports: [{service: {account: SYS, subject: "$SYS.REQ.SERVER.PING.VARZ"}}]}}`
		denied = `no_auth_user: a, authorization {users: [{user: a, permissions: {publish: {deny: "$SYS.>"}}}]}`

		on     = `"info","servers":["n0"],"message":"the NATS servers that hold the journal sync`
		off    = `"servers":["n0"],"message":"NATS servers that hold the journal do not sync`
		unseen = `"servers":["n0"],"message":"cannot see`
	)
	other := natstest.Start(t, always+`server_name: other, http: "127.0.0.1:-1"`)
	for name, c := range map[string]struct{ conf, monitor, want string }{
		"an ordinary account":  {conf: always, want: unseen},
		"a denied request":     {conf: always + denied, want: unseen},
		"a monitor, on":        {conf: always, monitor: "http://%s", want: on},
		"a monitor, off":       {monitor: "http://%s/varz", want: off},
		"an import, on":        {conf: always + imported, want: on},
		"an import, off":       {conf: imported, want: off},
		"another's monitor":    {monitor: "http://" + other.MonitorAddr().String() + "%.0s", want: unseen},
		"a monitor that's off": {monitor: "http://" + secret + "@" + natstest.FreeAddr() + "%.0s", want: `"error":"--nats-monitor 127.0.0.1`},
		"another page":         {monitor: "http://%s/nothing", want: "(404 Not Found) is not a NATS server's /varz"},
	} {
		estate := natstest.Start(t, "server_name: n0, http: \"127.0.0.1:-1\"\n"+c.conf)
		if c.monitor != "" {
			c.monitor = fmt.Sprintf(c.monitor, estate.MonitorAddr())
		}
		s, log := connected(t, External{URL: estate.ClientURL(), Monitor: c.monitor})
		ensured(t, s, "a", 32*mib, 2)
		ensured(t, s, "b", 32*mib, 2)
		if log.count("\n") != 1 || log.count(c.want) != 1 || log.count(secret) != 0 {
			t.Errorf("with %s the log has %s", name, log)
		}
	}
}

func TestTagsOnALoneServerDrawAWarning(t *testing.T) {
	s, log := connected(t, External{URL: natstest.Start(t, "").ClientURL(), Streams: Streams{Tags: []string{"ssd"}}})
	if ensured(t, s, "test", 16*mib, 1); log.count("--nats-tag has no effect") != 1 {
		t.Errorf("the log has %s", log)
	}
}

func TestOneServerOfAClusterThatDoesNotSyncIsNamed(t *testing.T) {
	t.Parallel()
	const monitored = "http: \"127.0.0.1:-1\"\n"
	const always = monitored + "jetstream {sync_interval: always}"
	servers, monitors := natstest.Cluster(t, always, monitored, always), ""
	for _, server := range servers {
		monitors += fmt.Sprintf("http://%s,", server.MonitorAddr())
	}
	s, log := connected(t, External{URL: servers[0].ClientURL(), Monitor: monitors})
	ensured(t, s, "test", 16*mib, 1)
	if log.count(`"servers":["n1"],"message":"NATS servers that hold the journal do not sync`) != 1 {
		t.Errorf("the log has %s", log)
	}
}
