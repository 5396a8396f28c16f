//go:build interop

package faults

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"testing"
	"time"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms/message/codec"
)

// The handles of a transactor's links, and the descriptors of the bodies that it sends.
const (
	coordinatorLink, senderLink = 0, 1
	dataSection, valueSection   = 0x75, 0x77
)

// transactor is just enough of an AMQP client to send in a transaction, which go-amqp cannot.
type transactor struct {
	t    *testing.T
	conn net.Conn
	sent uint32
}

func newTransactor(t *testing.T, host, address string) *transactor {
	t.Helper()
	conn, err := net.Dial("tcp", host)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(stallLimit)))
	x := &transactor{t: t, conn: conn}
	_, err = io.WriteString(conn, wire.HeaderAMQP)
	must(t, err)
	x.write(&wire.Open{ContainerID: "transactor", MaxFrameSize: mib}, nil)
	x.write(&wire.Begin{IncomingWindow: 100, OutgoingWindow: 100, HandleMax: senderLink}, nil)
	x.read(len(wire.HeaderAMQP))
	x.attach("coordinator", coordinatorLink, wire.Target{Coordinator: true})
	x.attach("sender", senderLink, wire.Target{Terminus: wire.Terminus{Address: address}})
	return x
}

func (x *transactor) attach(name string, handle uint32, target wire.Target) {
	x.write(&wire.Attach{Name: name, Handle: handle, Role: wire.Sender, Source: &wire.Source{}, Target: &target, InitialDeliveryCount: wire.Some(0)}, nil)
	for credit := (wire.Flow{}); credit.Handle != wire.Some(handle) || credit.LinkCredit.Value == 0; {
		x.await(wire.CodeFlow, &credit)
	}
}

// begin sends the body in a new transaction.
func (x *transactor) begin(body []byte) (commit answer) {
	id := bytes.Clone(x.control(wire.Control{Code: wire.CodeDeclare}, wire.CodeDeclared).TxnID)
	x.transfer(senderLink, wire.State{Transactional: true, TxnID: id}, codec.AppendBinary(codec.AppendDescriptor(nil, dataSection), body), wire.CodeAccepted)
	return func() error {
		x.control(wire.Control{Code: wire.CodeDischarge, TxnID: id}, wire.CodeAccepted)
		return nil
	}
}

func (x *transactor) control(c wire.Control, want wire.Code) wire.State {
	return x.transfer(coordinatorLink, wire.State{}, c.Append(codec.AppendDescriptor(nil, valueSection)), want)
}

func (x *transactor) transfer(handle uint32, state wire.State, payload []byte, want wire.Code) wire.State {
	x.write(&wire.Transfer{Handle: handle, DeliveryID: wire.Some(x.sent), DeliveryTag: []byte{byte(x.sent)}, MessageFormat: wire.Some(0), State: state}, payload)
	x.sent++
	var d wire.Disposition
	if x.await(wire.CodeDisposition, &d); d.State.Code != want {
		x.t.Fatalf("the outcome is %+v, want %v", d.State, want)
	}
	return d.State
}

func (x *transactor) write(p wire.Performative, payload []byte) {
	b := append(wire.AppendFrame(nil, wire.FrameAMQP, 0, p), payload...)
	wire.SetFrameSize(b, len(b))
	_, err := x.conn.Write(b)
	must(x.t, err)
}

// await passes over frames of other kinds.
func (x *transactor) await(code wire.Code, p wire.Performative) {
	for {
		size := binary.BigEndian.Uint32(x.read(wire.FrameHeaderSize))
		if size == wire.FrameHeaderSize {
			continue
		}
		body, err := wire.ParseBody(x.read(int(size) - wire.FrameHeaderSize))
		must(x.t, err)
		if body.Code == code {
			must(x.t, p.Parse(&body.Fields))
			return
		}
	}
}

func (x *transactor) read(n int) []byte {
	b := make([]byte, n)
	_, err := io.ReadFull(x.conn, b)
	must(x.t, err)
	return b
}
