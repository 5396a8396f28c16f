package nats

import (
	"time"

	"github.com/rs/zerolog"
)

// sampled lets through ten entries a minute.
func sampled(log zerolog.Logger) zerolog.Logger {
	return log.Sample(&zerolog.BurstSampler{Burst: 10, Period: time.Minute})
}

// trouble logs each cause of a failure that is retried once a minute, and its end.
type trouble struct {
	log          zerolog.Logger
	begins, ends string
	// cause is empty while all is well.
	cause  string
	logged time.Time
}

func newTrouble(log zerolog.Logger, begins, ends string) *trouble {
	return &trouble{log: sampled(log), begins: begins, ends: ends}
}

func (t *trouble) note(err error) {
	if err.Error() != t.cause || time.Since(t.logged) > time.Minute {
		t.cause, t.logged = err.Error(), time.Now()
		t.log.Warn().Err(err).Msg(t.begins)
	}
}

func (t *trouble) over() {
	if t.cause != "" {
		t.cause = ""
		t.log.Info().Msg(t.ends)
	}
}
