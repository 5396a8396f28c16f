package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// varzSubject is answered by every server, if the account imports it from the system account.
	varzSubject = "$SYS.REQ.SERVER.PING.VARZ"
	// varzTimeout is how long each way of asking may take, and maxVarz how long an answer may be.
	varzTimeout = 2 * time.Second
	maxVarz     = 4 << 20
)

// syncCheck finds out whether external servers fsync before they confirm. Neither a stream's
// nor an account's information tells: only a server's varz does.
type syncCheck struct {
	monitors []*url.URL

	mu sync.Mutex
	// told has the servers, streams and flags that the log has spoken of, which it does once.
	told []string
}

// varz is the part of a server's report that matters.
type varz struct {
	Name      string `json:"server_name"`
	JetStream struct {
		Config struct {
			SyncAlways bool `json:"sync_always"`
		} `json:"config"`
	} `json:"jetstream"`
}

// warnOfRisks says where a journal on external servers is less safe than one on the embedded server.
func (s *Substrate) warnOfRisks(ctx context.Context, journal *jetstream.StreamInfo) {
	s.sync.mu.Lock()
	defer s.sync.mu.Unlock()
	known := func(name string) bool {
		told := slices.Contains(s.sync.told, name)
		if !told {
			s.sync.told = append(s.sync.told, name)
		}
		return told
	}
	if !s.single.Load() && journal.Config.Replicas == 1 && !known("stream "+journal.Config.Name) {
		s.log.Warn().Str("stream", journal.Config.Name).
			Msg("the journal has one replica, though NATS is a cluster: it is away or lost with that one server; set --nats-replicas 3")
	}
	if s.single.Load() && len(s.streams.Tags) > 0 && !known("--nats-tag") {
		s.log.Warn().Msg("--nats-tag has no effect, since the NATS server is not in a cluster")
	}
	if servers := slices.DeleteFunc(holders(journal.Cluster), known); len(servers) > 0 {
		s.checkSync(ctx, servers)
	}
}

// holders names the servers that have a stream.
func holders(cluster *jetstream.ClusterInfo) (names []string) {
	if cluster.Leader != "" {
		names = append(names, cluster.Leader)
	}
	for _, peer := range cluster.Replicas {
		names = append(names, peer.Name)
	}
	return names
}

func (s *Substrate) checkSync(ctx context.Context, servers []string) {
	syncs := map[string]bool{}
	failure := s.sync.askMonitors(ctx, syncs)
	s.askServers(ctx, servers, syncs)
	var off, unseen []string
	for _, name := range slices.Sorted(slices.Values(servers)) {
		if always, seen := syncs[name]; !seen {
			unseen = append(unseen, name)
		} else if !always {
			off = append(off, name)
		}
	}
	const (
		promise = "what jetbus confirms outlives a crash of jetbus or of NATS, but a power cut or a crash of the system can lose the last two minutes of it"
		remedy  = "set `sync_interval: always` in their jetstream block, or keep the journal in jetbus with --nats-leaf"
	)
	switch {
	case off != nil:
		s.log.Warn().Err(failure).Strs("servers", off).Msg("NATS servers that hold the journal do not sync each write: " + promise + "; " + remedy)
	case unseen != nil:
		s.log.Warn().Err(failure).Strs("servers", unseen).Msg("cannot see whether the NATS servers that hold the journal sync each write; if they do not, " +
			promise + "; " + remedy + "; --nats-monitor lets jetbus check")
	default:
		s.log.Info().Strs("servers", servers).Msg("the NATS servers that hold the journal sync each write")
	}
}

// askMonitors notes what --nats-monitor shows. A monitor that is down must not keep jetbus from starting.
func (c *syncCheck) askMonitors(ctx context.Context, syncs map[string]bool) error {
	reports, failures := make([]varz, len(c.monitors)), make([]error, len(c.monitors))
	var asking sync.WaitGroup
	for i, monitor := range c.monitors {
		asking.Go(func() {
			if err := reports[i].get(ctx, monitor); err != nil {
				failures[i] = fmt.Errorf("--nats-monitor %s: %w", monitor.Host, err)
			}
		})
	}
	asking.Wait()
	for i, report := range reports {
		if failures[i] == nil {
			syncs[report.Name] = report.JetStream.Config.SyncAlways
		}
	}
	return errors.Join(failures...)
}

func (v *varz) get(ctx context.Context, monitor *url.URL) error {
	if !strings.HasSuffix(monitor.Path, "/varz") {
		monitor = monitor.JoinPath("varz")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, monitor.String(), nil)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := (&http.Client{Timeout: varzTimeout}).Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may have a token
	}
	defer response.Body.Close()
	if json.NewDecoder(io.LimitReader(response.Body, maxVarz)).Decode(v) != nil || v.Name == "" {
		return fmt.Errorf("the answer (%s) is not a NATS server's /varz", response.Status)
	}
	return nil
}

// askServers notes what the servers that are still unseen say themselves. Most accounts may not ask,
// which is no error, so it uses a connection whose denials are neither logged nor taken for the journal's.
func (s *Substrate) askServers(ctx context.Context, servers []string, syncs map[string]bool) {
	unseen := func(name string) bool { _, seen := syncs[name]; return !seen }
	if !slices.ContainsFunc(servers, unseen) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, varzTimeout)
	defer cancel()
	conn, err := s.dial("sync check", append(slices.Clip(s.own), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) { cancel() }))...)
	if err != nil {
		return
	}
	defer conn.Close()
	replies, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil || conn.PublishRequest(varzSubject, replies.Subject, nil) != nil {
		return
	}
	for slices.ContainsFunc(servers, unseen) {
		reply, err := replies.NextMsgWithContext(ctx)
		if err != nil {
			return
		}
		var report struct{ Data varz }
		if json.Unmarshal(reply.Data, &report) == nil {
			syncs[report.Data.Name] = report.Data.JetStream.Config.SyncAlways
		}
	}
}
