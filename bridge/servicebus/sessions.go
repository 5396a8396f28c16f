package servicebus

import (
	"bytes"
	"time"

	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message/codec"
)

func renewSessionLock(r *request) (broker.Request, result) {
	return broker.RenewSession{Address: r.entity, Session: r.text("session-id")}, func(a *broker.Answer) codec.Map {
		return field("expiration", codec.Timestamp(a.Times[0]))
	}
}

func getSessionState(r *request) (broker.Request, result) {
	return broker.GetSessionState{Address: r.entity, Session: r.text("session-id")}, func(a *broker.Answer) codec.Map {
		if a.State == nil {
			return field("session-state", nil)
		}
		return field("session-state", a.State)
	}
}

func setSessionState(r *request) (broker.Request, result) {
	set := broker.SetSessionState{Address: r.entity, Session: r.text("session-id")}
	// An empty state clears too: that is how the Go SDK sends nil.
	if r.has("session-state") && len(r.bytes("session-state")) > 0 {
		set.State = bytes.Clone(r.bytes("session-state"))
	}
	return set, nothing
}

func getMessageSessions(r *request) (broker.Request, result) {
	list := broker.ListSessions{Address: r.entity, Page: r.page()}
	// The end of time, which the SDKs round differently, asks for all sessions.
	if since := r.time("last-updated-time"); since < jms.Time(jms.EndOfTime).Add(-24*time.Hour) {
		list.Since = max(since, 1)
	}
	return list, func(a *broker.Answer) codec.Map {
		if len(a.Sessions) == 0 {
			return nil
		}
		return codec.Map{
			{Key: "skip", Value: int32(list.Skip + len(a.Sessions))},
			{Key: "sessions-ids", Value: codec.Raw(codec.AppendStrings(nil, a.Sessions))},
		}
	}
}
