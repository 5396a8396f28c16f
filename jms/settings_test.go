package jms_test

import (
	"testing"
	"time"

	"jetbus/jms"
)

func TestSettingsOr(t *testing.T) {
	defaults := jms.Settings{LockDuration: time.Minute, MaxDeliveries: 10, TimeToLive: time.Hour, Expired: jms.DeadLetterExpired}
	own := jms.Settings{LockDuration: time.Second, MaxDeliveries: 1, TimeToLive: time.Minute, Expired: jms.DiscardExpired}
	mixed := defaults
	mixed.MaxDeliveries = 3
	for settings, want := range map[jms.Settings]jms.Settings{{}: defaults, own: own, {MaxDeliveries: 3}: mixed} {
		if got := settings.Or(defaults); got != want {
			t.Errorf("%+v with defaults is %+v, want %+v", settings, got, want)
		}
	}
}
