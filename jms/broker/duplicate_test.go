package broker_test

import (
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func TestADuplicateIsConfirmedAndDroppedWithinItsWindow(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{DuplicateWindow: time.Hour})
		f.declare("off", jms.Settings{DuplicateWindow: jms.Off})
		send := func(address, text string) {
			c := f.connect()
			c.Put(c.Producer(address), text, "_AMQ_DUPL_ID", "7")
		}
		send("q", "first")
		c := f.connect()
		c.Consumer("q", receiveAndDelete, 1)
		f.delivered(c, "first")
		f.restart()
		f.pass(time.Hour - time.Millisecond)
		send("q", "repeat")
		f.pass(time.Millisecond)
		send("q", "late")
		f.wantTexts("q", "late")

		for _, address := range []string{"other", "other", "off", "off"} {
			send(address, "m")
		}
		f.wantTexts("other", "m")
		f.wantTexts("off", "m", "m")
	})
}

func TestADuplicateIsNotConfirmedBeforeItsOriginalIsStored(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		first, second, third := f.connect(), f.connect(), f.connect()
		tx := third.Transaction(third.Coordinator())
		links := map[*brokertest.Client]*broker.Link{first: first.Producer("q"), second: second.Producer("q"), third: third.Producer("q")}
		resume := f.stall()
		for _, c := range []*brokertest.Client{first, second} {
			c.Send(broker.Send{Link: links[c], Message: brokertest.Message("m", "_AMQ_DUPL_ID", "7")}, 0)
			f.equal("it waits", c.Quiet(), true)
		}
		sendIn(third, tx, links[third], "m", "_AMQ_DUPL_ID", "7")
		third.Expect(broker.Sent)
		third.Commit(tx, 0)
		f.equal("a commit waits", third.Quiet(), true)
		resume()
		second.Expect(broker.Sent)
		f.refused(third, broker.Discharged, jms.NotAllowed, "_AMQ_DUPL_ID")
	})
}
