package main

import (
	"reflect"
	"strings"
	"testing"

	"jetbus"
)

// These tests only read the configuration: nothing listens, and nothing is dialled.
const (
	// hush stands for every password, token and secret.
	hush      = "hush-hush-hush-hush"
	onServers = "nats-url: nats://n.example\n"
	asLeaf    = "nats-leaf: nats://n.example\n"
	asNode    = "node: a\ncluster-listen: :6222\ncluster-secret: " + hush + "\n"
	inCluster = asNode + "cluster-peers: a:6222,b:6222,c:6222\n"
)

func TestTheNATSAndClusterKeysReachTheConfig(t *testing.T) {
	for file, want := range map[string]jetbus.Config{
		"nats-listen: off": {},
		"nats-url: [nats://a.example:4222, 'wss://b.example/nats']\nnats-user: u\nnats-password: 007\nnats-tls-ca: ca\nnats-tls-cert: cert\nnats-tls-key: key\n" +
			"nats-domain: hub\nnats-replicas: 5\nnats-tag: ssd, region:eu\nnats-stream-prefix: BUS-2\nnats-subject-prefix: acme.bus\nadvertise: off": {
			NATS: jetbus.NATS{
				URL: "nats://a.example:4222,wss://b.example/nats", User: "u", Password: "007", TLSCA: "ca", TLSCert: "cert", TLSKey: "key",
				Domain: "hub", Replicas: 5, Tags: []string{"ssd", "region:eu"}, StreamPrefix: "BUS-2", SubjectPrefix: "acme.bus",
			},
			Cluster: jetbus.Cluster{NoFailover: true},
		},
		onServers + "nats-token: 'a,b #c'":                                    {NATS: jetbus.NATS{URL: "nats://n.example", Token: "a,b #c"}},
		onServers + "nats-nkey: seed":                                         {NATS: jetbus.NATS{URL: "nats://n.example", NKey: "seed"}},
		asLeaf + "nats-creds: jwt\nnats-listen: :4222\nallow-anonymous: true": {NATS: jetbus.NATS{Leaf: "nats://n.example", Creds: "jwt", Listen: ":4222"}},
		asNode + "cluster-peers:\n- a:6222\n- 192.0.2.2:6222\n- '[2001:db8::3]:6222'\ncluster-advertise: a:1\nadvertise: amqp://a:5672, amqps://a:5671": {
			Cluster: jetbus.Cluster{
				Node: "a", Listen: ":6222", Advertise: "a:1", Peers: []string{"a:6222", "192.0.2.2:6222", "[2001:db8::3]:6222"},
				Secret: hush, Failover: []string{"amqp://a:5672", "amqps://a:5671"},
			},
		},
	} {
		if got, err := serveConfig(t, file); err != nil || !reflect.DeepEqual(got.NATS, want.NATS) || !reflect.DeepEqual(got.Cluster, want.Cluster) {
			t.Errorf("%q: got %+v and %+v, %v", file, got.NATS, got.Cluster, err)
		}
	}
}

func TestAMistakeInTheNATSAndClusterKeysNamesItsLineAndNoSecret(t *testing.T) {
	const badURL = "line 1: --nats-url must be nats://HOST[:PORT]"
	for _, test := range [][2]string{
		{onServers + "nats-listen: 127.0.0.1:0", "line 2: --nats-listen is for the embedded server, which --nats-url replaces"},
		{onServers + asLeaf, "line 2: --nats-leaf is for the embedded server"},
		{onServers + inCluster, "line 3: --cluster-listen is for the embedded server"},
		{"nats-listen: 4222", "line 1: --nats-listen must be HOST:PORT"},
		{"nats-listen: 0.0.0.0:4222", "line 1: --nats-listen 0.0.0.0:4222 can be reached from other machines"},
		{"nats-url: n.example:4222", badURL},
		{"nats-url: http://u:" + hush + "@n.example", badURL},
		{"nats-url: nats://u:" + hush + "/@n.example", badURL},
		{"nats-url: nats://u:" + hush + ",x@n.example", badURL},
		{"nats-url: nats://n.example:65536", badURL},
		{"nats-url: nats://n.example/path", badURL},
		{"nats-url: nats://a.example,,nats://b.example", badURL},
		{"nats-leaf: nats://", "line 1: --nats-leaf must be nats://"},

		{"nats-token: " + hush, "line 1: --nats-token needs --nats-url or --nats-leaf"},
		{"nats-listen: 127.0.0.1:0\nnats-user: u", "line 2: --nats-user needs --nats-url or --nats-leaf, where it signs in"},
		{onServers + "nats-password: " + hush, "line 2: --nats-password needs --nats-user"},
		{onServers + "nats-password: [" + hush + "]", "line 2: nats-password needs one plain value"},
		{onServers + "nats-password: *" + hush, "line 2: it is not YAML: put a name or a value in quotes"},
		{onServers + "nats-token: " + hush + "\nnats-creds: f", "line 3: --nats-creds cannot stand beside --nats-token"},
		{"nats-url: nats://" + hush + "@n.example\nnats-nkey: f", "line 2: --nats-nkey cannot stand beside the credentials in --nats-url"},
		{"nats-tls-ca: f", "line 1: --nats-tls-ca needs --nats-url or --nats-leaf"},
		{onServers + "nats-tls-cert: f", "line 2: --nats-tls-cert needs --nats-tls-key"},
		{asLeaf + "nats-tls-key: f", "line 2: --nats-tls-key needs --nats-tls-cert"},

		{"nats-domain: hub", "line 1: --nats-domain needs --nats-url or --nats-leaf"},
		{onServers + "nats-domain: a.b", "line 2: --nats-domain must be 1 to 63"},
		{asLeaf + "nats-domain: jetbus", "line 2: --nats-domain jetbus is the embedded server's own"},
		{onServers + "nats-stream-prefix: MY_BUS", "line 2: --nats-stream-prefix must be 1 to 32 upper-case"},
		{onServers + "nats-subject-prefix: bus.>", "line 2: --nats-subject-prefix cannot be used"},
		{"nats-subject-prefix: bus", "line 1: --nats-subject-prefix needs --nats-listen, --nats-url or --nats-leaf"},
		{onServers + "nats-replicas: 6", "line 2: --nats-replicas must be from 1 to 5"},
		{onServers + "nats-replicas: three", `line 2: nats-replicas "three" is not a whole number`},
		{asLeaf + "nats-replicas: 3", "line 2: --nats-replicas above 1 needs"},
		{inCluster + "nats-replicas: 5", "line 5: --nats-replicas must be at most the 3 nodes"},
		{inCluster + "nats-tag: ssd", "line 5: --nats-tag needs --nats-url"},
		{onServers + "nats-tag: ssd fast", `line 2: --nats-tag "ssd fast" is not a tag`},

		{"cluster-secret: " + hush, "line 1: --cluster-secret needs --cluster-listen"},
		{"cluster-peers: a:1", "line 1: --cluster-peers needs --cluster-listen"},
		{"node: a", "line 1: --node needs --cluster-listen"},
		{onServers + "node: a.example", "line 2: --node must be 1 to 63"},
		{"cluster-listen: 127.0.0.1:0", "line 1: --cluster-listen must be HOST:PORT with a port that the peers know"},
		{"cluster-listen: :6222", "line 1: --cluster-listen needs --node"},
		{asNode, "line 2: --cluster-listen needs --cluster-peers"},
		{strings.Replace(inCluster, "cluster-secret", "#", 1), "line 2: --cluster-listen needs --cluster-secret"},
		{strings.Replace(inCluster, hush, "hush", 1), "line 3: --cluster-secret must have at least 16 characters"},
		{asNode + "cluster-peers: a:1,b:1", "line 4: --cluster-peers must list at least 3 nodes"},
		{asNode + "cluster-peers: a:1,b,c:1", `line 4: --cluster-peers "b" is not the HOST:PORT of a node`},
		{asNode + "cluster-peers: a:1 b:1 c:1", `line 4: --cluster-peers "a:1 b:1 c:1" is not the HOST:PORT`},
		{asNode + "cluster-peers: a:1,b:1,A:1", "line 4: --cluster-peers lists A:1 twice"},
		{asNode + "cluster-peers: nats://u:" + hush + "@a:1", "line 4: --cluster-peers takes HOST:PORT, with no scheme"},
		{inCluster + "cluster-advertise: 0.0.0.0:6222", "line 5: --cluster-advertise must be HOST:PORT as the peers reach"},
		{"advertise: amqp://a:5672", "line 1: --advertise needs --cluster-listen or --nats-url"},
		{inCluster + "advertise: a:5672", "line 5: --advertise must be amqp://HOST:PORT"},
		{inCluster + "advertise: amqp://u:" + hush + "@a:5672", "line 5: --advertise must be amqp://HOST:PORT"},
	} {
		file, want := test[0], test[1]
		_, err := serveConfig(t, file)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v, want an error that says %q and no secret", file, err, want)
		}
	}
}

func TestASecretThatBeginsWithADashIsNotQuoted(t *testing.T) {
	if _, err := serveConfig(t, asNode, "--cluster-secret", "--"+hush); err == nil || strings.Contains(err.Error(), "hush") {
		t.Errorf("got %v, want an error without the secret", err)
	}
	if got, err := serveConfig(t, inCluster, "--cluster-secret=-"+hush); err != nil || got.Cluster.Secret != "-"+hush {
		t.Errorf("got %q, %v", got.Cluster.Secret, err)
	}
}

func TestHelpShowsNoSecret(t *testing.T) {
	t.Setenv("JETBUS_NATS_URL", "nats://u:"+hush+"@n.example")
	t.Setenv("JETBUS_CLUSTER_SECRET", hush)
	var help strings.Builder
	parser := newParser(&commandLine{}, &streams{out: &help, err: &help})
	parser.Exit = func(int) {}
	_, _ = parser.Parse([]string{"serve", "--nats-token", hush, "--help"}) // only what it prints matters
	if text := help.String(); !strings.Contains(text, "--cluster-secret") || strings.Contains(text, "hush") {
		t.Errorf("the help is:\n%s", text)
	}
}
