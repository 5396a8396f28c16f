package nats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// checkStream refuses a stream that is somebody else's, or that would lose,
// refuse or change records. It names the settings as JetStream's API does.
func checkStream(have, want jetstream.StreamConfig, maxPayload int64) error {
	if have.Mirror != nil {
		return fmt.Errorf("it is a mirror of %s: choose another --nats-stream-prefix", have.Mirror.Name)
	}
	if !slices.Equal(have.Subjects, want.Subjects) {
		return fmt.Errorf("it has the subjects %v, not %v, so it is not jetbus's: choose another --nats-stream-prefix", have.Subjects, want.Subjects)
	}
	var faults []string
	require := func(setting string, have, want any) {
		if have != want {
			faults = append(faults, strings.ToLower(fmt.Sprintf("%s must be %v, not %v", setting, want, have)))
		}
	}
	forbid := func(setting string, set bool) {
		if set {
			faults = append(faults, setting+" must not be set")
		}
	}
	// Zero and -1 both mean that there is no limit.
	limit := func(n int64) int64 { return cmp.Or(n, -1) }

	require("retention", have.Retention, want.Retention)
	require("storage", have.Storage, want.Storage)
	require("max_age", have.MaxAge, want.MaxAge)
	require("max_msgs", limit(have.MaxMsgs), limit(want.MaxMsgs))
	require("max_msgs_per_subject", limit(have.MaxMsgsPerSubject), limit(want.MaxMsgsPerSubject))
	// A journal is read by direct gets. A lease must not be, since any replica answers those.
	if want.AllowDirect {
		require("allow_direct", have.AllowDirect, true)
	}
	if want.Discard == jetstream.DiscardNew && have.Discard != want.Discard {
		require("discard", "old", "new")
	}
	if least := cmp.Or(int64(want.MaxMsgSize), maxPayload); have.MaxMsgSize > 0 && int64(have.MaxMsgSize) < least {
		faults = append(faults, fmt.Sprintf("max_msg_size must be %d or more, not %d", least, have.MaxMsgSize))
	}
	forbid("persist_mode async", have.PersistMode == jetstream.AsyncPersistMode)
	forbid("discard_new_per_subject", have.DiscardNewPerSubject)
	forbid("sealed", have.Sealed)
	forbid("deny_purge", have.DenyPurge)
	forbid("no_ack", have.NoAck)
	forbid("first_seq", have.FirstSeq > 1)
	forbid("sources", len(have.Sources) > 0)
	forbid("subject_transform", have.SubjectTransform != nil)
	forbid("allow_msg_counter", have.AllowMsgCounter)
	if faults != nil {
		return fmt.Errorf("it cannot keep jetbus's records: %s; correct the stream, or choose another --nats-stream-prefix", strings.Join(faults, "; "))
	}
	return nil
}
