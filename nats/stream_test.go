package nats

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus/internal/natstest"
)

const mib = 1 << 20

func journalNamed(namespace string) jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: "JETBUS_" + namespace, Subjects: []string{"$JETBUS.journal." + namespace}, Discard: jetstream.DiscardNew, AllowDirect: true}
}

// ensure opens one of shares journals.
func ensure(t *testing.T, s *Substrate, namespace string, maxDisk int64, shares int) (*jetstream.StreamInfo, error) {
	j, err := s.OpenJournal(t.Context(), namespace, maxDisk, shares)
	if err != nil {
		return nil, err
	}
	return j.stream.CachedInfo(), nil
}

func ensured(t *testing.T, s *Substrate, namespace string, maxDisk int64, shares int) *jetstream.StreamInfo {
	t.Helper()
	info, err := ensure(t, s, namespace, maxDisk, shares)
	must(t, err)
	return info
}

func makeStream(t *testing.T, s *Substrate, config jetstream.StreamConfig) jetstream.Stream {
	t.Helper()
	stream, err := s.js.CreateStream(t.Context(), config)
	must(t, err)
	return stream
}

func TestAStreamThatWouldLoseRecordsIsRefusedAndLeftAlone(t *testing.T) {
	s, _ := connected(t, External{URL: natstest.Start(t, "").ClientURL()})
	type config = jetstream.StreamConfig
	for words, change := range map[string]func(*config){
		"retention must be limits, not workqueue": func(c *config) { c.Retention = jetstream.WorkQueuePolicy },
		"storage must be file, not memory":        func(c *config) { c.Storage = jetstream.MemoryStorage },
		"max_age must be 0s, not 1h":              func(c *config) { c.MaxAge = time.Hour },
		"max_msgs must be -1, not 9":              func(c *config) { c.MaxMsgs = 9 },
		"max_msgs_per_subject must be -1":         func(c *config) { c.MaxMsgsPerSubject = 9 },
		"max_msg_size must be 1048576 or more":    func(c *config) { c.MaxMsgSize = 1000 },
		"discard must be new, not old":            func(c *config) { c.Discard = jetstream.DiscardOld },
		"allow_direct must be true":               func(c *config) { c.AllowDirect = false },
		"persist_mode async":                      func(c *config) { c.PersistMode = jetstream.AsyncPersistMode },
		"sealed":                                  func(c *config) { c.Sealed = true },
		"deny_purge":                              func(c *config) { c.DenyPurge = true },
		"no_ack":                                  func(c *config) { c.NoAck = true },
		"first_seq":                               func(c *config) { c.FirstSeq = 7 },
		"sources":                                 func(c *config) { c.Sources = []*jetstream.StreamSource{{Name: "OTHER"}} },
		"subject_transform": func(c *config) {
			c.SubjectTransform = &jetstream.SubjectTransformConfig{Source: ">", Destination: "x.>"}
		},
		"is a mirror of OTHER":  func(c *config) { c.Subjects, c.Mirror = nil, &jetstream.StreamSource{Name: "OTHER"} },
		"so it is not jetbus's": func(c *config) { c.Subjects = append(c.Subjects, "orders") },
	} {
		made := journalNamed("test")
		change(&made)
		unsealed := made // a stream is sealed only by an update
		unsealed.Sealed = false
		makeStream(t, s, unsealed)
		stream, err := s.js.UpdateStream(t.Context(), made)
		must(t, err)
		_, err = ensure(t, s, "test", 64*mib, 1)
		mistaken(t, err, words)
		if info, err := stream.Info(t.Context()); err != nil || info.Config.MaxBytes != -1 {
			t.Errorf("with %s, the stream became %+v, %v", words, info, err)
		}
		must(t, s.js.DeleteStream(t.Context(), made.Name))
	}
}

func TestAStreamMadeBeforehandChangesOnlyAsAFlagAsks(t *testing.T) {
	s, _ := connected(t, External{URL: natstest.Start(t, "").ClientURL()})
	config := journalNamed("test")
	config.Description, config.Compression = "ours", jetstream.S2Compression
	made := makeStream(t, s, config).CachedInfo().Config
	_, err := s.js.Publish(t.Context(), config.Subjects[0], make([]byte, mib/2))
	must(t, err)
	if got := ensured(t, s, "test", 0, 1); !reflect.DeepEqual(got.Config, made) {
		t.Errorf("without a flag it became %+v", got.Config)
	}
	made.MaxBytes = 32 * mib
	if got := ensured(t, s, "test", 64*mib, 2); !reflect.DeepEqual(got.Config, made) {
		t.Errorf("with --max-disk it became %+v", got.Config)
	}
	_, err = ensure(t, s, "test", mib/4, 1)
	mistaken(t, err, "raise --max-disk")

	again, _ := connected(t, External{URL: s.url})
	if limit, err := again.journalLimit(t.Context(), made.Name, 0, 1); limit != made.MaxBytes || err != nil {
		t.Errorf("the limit is %d, %v", limit, err)
	}
	// Neither the refused cut nor the probes of permissions have touched a record.
	if state := ensured(t, again, "test", 0, 1).State; state.Msgs != 1 || state.LastSeq != 1 {
		t.Errorf("its state is %+v", state)
	}
}

func inAccount(t *testing.T, streams Streams, limit func(*jwt.OperatorLimits), changes ...func(*jwt.UserClaims)) *Substrate {
	account := natstest.NewAccount(limit)
	s, _ := connected(t, External{URL: natstest.Start(t, account.Conf).ClientURL(), Streams: streams, Credentials: Credentials{Creds: account.User(t, changes...)}})
	return s
}

func flat(limits jwt.JetStreamLimits) func(*jwt.OperatorLimits) {
	return func(l *jwt.OperatorLimits) { l.JetStreamLimits = limits }
}

func tiered(tiers jwt.JetStreamTieredLimits) func(*jwt.OperatorLimits) {
	return func(l *jwt.OperatorLimits) { l.JetStreamTieredLimits = tiers }
}

func TestJournalsShareWhatTheAccountHasRoomFor(t *testing.T) {
	for want, limit := range map[int64]func(*jwt.OperatorLimits){
		defaultDisk / 2: unlimited,
		150 * mib:       flat(jwt.JetStreamLimits{DiskStorage: 420 * mib, MaxBytesRequired: true}),
		75 * mib:        tiered(jwt.JetStreamTieredLimits{"R1": {DiskStorage: 220 * mib}}),
		20 * mib:        flat(jwt.JetStreamLimits{DiskStorage: -1, DiskMaxStreamBytes: 20 * mib}),
	} {
		s := inAccount(t, Streams{}, limit)
		makeStream(t, s, jetstream.StreamConfig{Name: "BYSTANDER", MaxBytes: 20 * mib})
		// The first journal's reservation does not shrink the second.
		for _, namespace := range []string{"a", "b"} {
			limit, err := s.journalLimit(t.Context(), "JETBUS_"+namespace, 0, 2)
			if limit != want || err != nil {
				t.Errorf("%s gets %d, %v, want %d", namespace, limit, err, want)
			}
			if want < defaultDisk/2 { // which this machine's disk may not have
				ensured(t, s, namespace, 0, 2)
			}
		}
	}
}

func TestEachLimitHasItsOwnMessage(t *testing.T) {
	for words, c := range map[string]struct {
		limit     func(*jwt.OperatorLimits)
		replicas  int
		maxDisk   int64
		bystander string
	}{
		"raise its max_streams":            {limit: flat(jwt.JetStreamLimits{DiskStorage: 99 * mib, Streams: 1})},
		"has room for only 6.0 MiB":        {limit: flat(jwt.JetStreamLimits{DiskStorage: 8 * mib})},
		"has no room for 1 × 32 MiB":       {limit: flat(jwt.JetStreamLimits{DiskStorage: 8 * mib}), maxDisk: 32 * mib},
		"has no room for 1 × 1.0 EiB":      {limit: unlimited, maxDisk: 1 << 60},
		"allows no stream of 32 MiB":       {limit: flat(jwt.JetStreamLimits{DiskStorage: -1, DiskMaxStreamBytes: mib}), maxDisk: 32 * mib},
		"is not in a cluster":              {limit: unlimited, replicas: 3},
		"another stream takes its subject": {limit: unlimited, maxDisk: 32 * mib, bystander: "$JETBUS.journal.*"},
	} {
		s := inAccount(t, Streams{Replicas: c.replicas}, c.limit)
		makeStream(t, s, jetstream.StreamConfig{Name: "BYSTANDER", Subjects: []string{cmp.Or(c.bystander, "orders")}, MaxBytes: 1})
		_, err := ensure(t, s, "test", c.maxDisk, 1)
		mistaken(t, err, words)
	}
}

func TestADeniedPermissionIsNamedAtTheStart(t *testing.T) {
	for _, subject := range []string{
		"$JS.API.STREAM.INFO.JETBUS_test", "$JS.API.STREAM.CREATE.JETBUS_test", "$JS.API.STREAM.PURGE.JETBUS_test",
		"$JS.API.STREAM.MSG.GET.JETBUS_test", "$JS.API.DIRECT.GET.JETBUS_test", "$JETBUS.journal.test",
	} {
		s := inAccount(t, Streams{}, unlimited, func(u *jwt.UserClaims) { u.Pub.Deny.Add(subject) })
		_, err := ensure(t, s, "test", 32*mib, 1)
		mistaken(t, err, fmt.Sprintf("Publish to %q: grant", subject))
	}
}

func TestStreamsOnACluster(t *testing.T) {
	t.Parallel()
	const account = "accounts {A {jetstream {max_file: 1200MiB}, users: [{user: a}]}}, no_auth_user: a\n"
	servers := natstest.Cluster(t, account+"server_tags: [ssd]", account, account)
	with := func(streams Streams) (*Substrate, *logBook) {
		return connected(t, External{URL: servers[1].ClientURL(), Streams: streams})
	}

	var nodes sync.WaitGroup
	for _, server := range servers {
		s, _ := connected(t, External{URL: server.ClientURL()})
		nodes.Go(func() {
			info, err := ensure(t, s, "shared", 0, 1)
			if err != nil || info.Config.Replicas != 3 || info.Config.MaxBytes != 300*mib || info.State.LastSeq != 0 {
				t.Errorf("one of three nodes at once got %+v, %v", info, err)
			}
		})
	}
	nodes.Wait()

	s, log := with(Streams{Replicas: 1, Tags: []string{"ssd"}})
	if info := ensured(t, s, "tagged", 16*mib, 1); info.Cluster.Leader != "n0" || log.count("has one replica") != 1 {
		t.Errorf("it is on %s, and the log has %s", info.Cluster.Leader, log)
	}
	s, _ = with(Streams{})
	if config := ensured(t, s, "tagged", 0, 1).Config; config.Replicas != 1 || !slices.Equal(config.Placement.Tags, []string{"ssd"}) {
		t.Errorf("without flags it became %+v", config)
	}
	s, _ = with(Streams{Replicas: 1})
	ensured(t, s, "growing", 16*mib, 1)
	s, log = with(Streams{Replicas: 3})
	if config := ensured(t, s, "growing", 0, 1).Config; config.Replicas != 3 || log.count("has one replica") != 0 {
		t.Errorf("it has %d replicas, and the log %s", config.Replicas, log)
	}
	for words, streams := range map[string]Streams{"too few servers for 5 replicas": {Replicas: 5}, "tags not matched ['ssd']": {Tags: []string{"ssd"}}} {
		s, _ := with(streams)
		_, err := ensure(t, s, "refused", 16*mib, 1)
		mistaken(t, err, words)
	}
}

func TestAJournalIsKeptBeyondALeafLink(t *testing.T) {
	port := natstest.FreeAddr()
	hub := natstest.Start(t, fmt.Sprintf("server_name: hub, jetstream {domain: hub}, leafnodes {listen: %q}", port))
	leaf := natstest.Start(t, fmt.Sprintf(`server_name: edge, jetstream: false, leafnodes {remotes: [{url: "nats://%s"}]}`, port))
	natstest.Await(t, "the link", func() bool { return leaf.GlobalAccount().SubscriptionInterest("$JS.hub.API.INFO") })
	s, log := connected(t, External{URL: leaf.ClientURL(), Domain: "hub"})
	ensured(t, s, "test", 16*mib, 1)
	_, err := s.js.Publish(t.Context(), "$JETBUS.journal.test", nil)
	must(t, err)
	if report, err := hub.Jsz(nil); err != nil || report.Messages != 1 || !strings.Contains(log.String(), `"servers":["hub"]`) || log.count("one replica") != 0 {
		t.Errorf("the hub has %+v, %v, and the log %s", report, err, log)
	}
}
