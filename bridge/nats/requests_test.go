package nats

import (
	"testing"
	"time"
)

func TestARequestLastsUntilItHasHadNoAnswerForTheLimit(t *testing.T) {
	var rs requests
	start, answered, ignored := time.Now(), &request{}, &request{}
	rs.add(answered, start)
	rs.add(ignored, start)
	rs.noteAnswer(answered, start.Add(time.Minute))
	for _, step := range []struct {
		after time.Duration
		want  *request
	}{{answerLimit - 1, nil}, {answerLimit, ignored}, {answerLimit, nil}, {answerLimit + time.Minute, answered}, {time.Hour, nil}} {
		got := rs.expired(start.Add(step.after))
		if got != step.want {
			t.Fatalf("after %v, %p has expired, want %p", step.after, got, step.want)
		}
		if got != nil {
			got.leave()
			rs.noteAnswer(got, start) // one that was on its way
		}
	}
}

func TestAnAnsweredRequestMakesRoomBeforeOneThatWaits(t *testing.T) {
	var rs requests
	var last *request
	for range maxRequests {
		if rs.surplus() != nil {
			t.Fatal("a request has to go below the limit")
		}
		last = &request{}
		rs.add(last, time.Time{})
	}
	if rs.noteAnswer(last, time.Time{}); rs.surplus() != last {
		t.Error("a request that waits has to go first")
	}
}
