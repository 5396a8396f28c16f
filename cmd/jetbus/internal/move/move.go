// Package move drains a queue of one AMQP 1.0 broker into another.
//
// A message is settled at the source only once the target has accepted it. So
// whatever fails, none is lost, and at worst some are at both ends.
package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus/cmd/jetbus/internal/exit"
)

// grace is how long the messages that are under way have after an interruption or a failure.
const grace = 10 * time.Second

var errFull = errors.New("the target has not taken a message within --timeout: it may be full")

// Options say how much to move, and how patiently.
type Options struct {
	// Count is zero for no limit.
	Count int
	// Follow goes on until the context ends. Otherwise a silence of Wait is the end.
	Follow bool
	Wait   time.Duration
	// Timeout is for one message to be sent, to be confirmed, or to be settled.
	Timeout time.Duration
	// Window is the most messages that are taken from the source and not yet settled.
	Window int
	// Progress is called for each message that has moved, on the goroutine of [Mover.Run].
	Progress func(Result)
}

// Result is how far a move got.
type Result struct {
	// Moved counts the messages that the target has accepted, and Bytes is their size.
	Moved int   `json:"moved"`
	Bytes int64 `json:"bytes"`
	// MayRepeat is how many may be at both ends.
	MayRepeat int `json:"mayRepeat"`
	// Overtook counts those of Moved that came behind one that the target refused.
	Overtook int `json:"overtook"`
}

// Mover is a link from a source, and one to a target.
type Mover struct {
	source, target peer
	receiver       *amqp.Receiver
	sender         *amqp.Sender

	options Options
	result  Result
	credit  credit
	refused bool
	// underWay counts those that have been received, and await the target's outcome.
	underWay atomic.Int64

	// The rest is for the goroutine that sends, until that ends.
	received int
	// cutOff says that the connection broke while one was being sent.
	cutOff bool
}

// Open connects to both brokers. It takes no message yet.
func Open(ctx context.Context, from, to End) (*Mover, error) {
	m := &Mover{source: peer{End: from, role: "source", flag: "--from"}, target: peer{End: to, role: "target", flag: "--to"}}
	if err := cmp.Or(m.source.parse(), m.target.parse()); err != nil {
		return nil, err
	}
	if err := m.attach(ctx); err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func (m *Mover) attach(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	for _, p := range []*peer{&m.source, &m.target} {
		if err := p.connect(ctx); err != nil {
			return err
		}
	}
	if sameBroker(&m.source, &m.target) && feeds(m.target.address, m.source.address) {
		return exit.Errorf(exit.Usage, "this would move %q into itself, or into what fills it: the source and the target are the same broker and namespace. "+
			`To return dead letters, use "jetbus dlq resubmit"`, m.source.address)
	}
	// Without the capability Artemis would make a new address a topic, and drop what is sent there.
	queue, unsettled := []string{"queue"}, amqp.SenderSettleModeUnsettled.Ptr()
	m.receiver, err = m.source.session.NewReceiver(ctx, m.source.address,
		&amqp.ReceiverOptions{Credit: -1, SourceCapabilities: queue, RequestedSenderSettleMode: unsettled})
	if err != nil {
		return m.source.blame(err)
	}
	m.sender, err = m.target.session.NewSender(ctx, m.target.address, &amqp.SenderOptions{TargetCapabilities: queue, SettlementMode: unsettled})
	return m.target.blame(err)
}

func (m *Mover) close() {
	m.source.close()
	m.target.close()
}

// transit is a message that the target has yet to confirm.
type transit struct {
	original *amqp.Message
	size     int
	receipt  amqp.SendReceipt
}

// Run moves messages, and closes the connections. When ctx ends it first finishes those that are under way.
func (m *Mover) Run(ctx context.Context, options Options) (Result, error) {
	defer m.close()
	m.options, m.credit.window, m.credit.count = options, options.Window, options.Count
	taking, stop := context.WithCancel(ctx)
	defer stop()
	finishing, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	context.AfterFunc(taking, func() { time.AfterFunc(grace, giveUp) })

	var sendErr error
	sent := make(chan transit, options.Window)
	err := m.source.blame(m.issue(m.credit.extend()))
	go func() {
		defer close(sent)
		sendErr = m.sendAll(taking, finishing, sent)
	}()
	for t := range sent {
		if err = cmp.Or(err, m.confirm(finishing, t)); err == nil && taking.Err() == nil {
			err = m.source.blame(m.issue(m.credit.extend()))
		}
		if err != nil {
			stop()
		}
	}
	err = cmp.Or(err, sendErr, m.leaveSource(ctx))
	if err == nil && ctx.Err() != nil && !options.Follow {
		err = errors.New("interrupted")
	}
	return m.result, err
}

func (m *Mover) issue(credit int) error {
	if credit == 0 {
		return nil
	}
	return m.receiver.IssueCredit(uint32(credit))
}

// sendAll returns nil when the source is empty, the count is reached, or taking ends.
func (m *Mover) sendAll(taking, finishing context.Context, sent chan<- transit) error {
	for taking.Err() == nil && (m.options.Count == 0 || m.received < m.options.Count) {
		original, err := m.next(taking)
		if original == nil {
			return err
		}
		m.received++
		m.underWay.Add(1)
		encoded := passOn(slices.Concat(original.Data...), time.Now())
		original.Data = nil
		ctx, cancel := context.WithTimeout(finishing, m.options.Timeout)
		receipt, err := m.sender.SendWithReceipt(ctx, &amqp.Message{Format: original.Format, Data: [][]byte{encoded}}, nil)
		cancel()
		if err != nil {
			return m.whyUnsent(err, len(encoded))
		}
		sent <- transit{original, len(encoded), receipt}
	}
	return nil
}

func (m *Mover) whyUnsent(err error, size int) error {
	e, _ := errors.AsType[*amqp.Error](err)
	switch {
	case e != nil && e.Condition == amqp.ErrCondMessageSizeExceeded:
		return fmt.Errorf("a message of %d bytes is over the target's limit of %d", size, m.sender.MaxMessageSize())
	case e != nil && e.Condition == amqp.ErrCondTransferLimitExceeded:
		return errFull
	}
	m.cutOff = true
	return m.target.blame(err)
}

// confirm waits for the target's outcome, and settles the message at the source if that is good.
func (m *Mover) confirm(ctx context.Context, t transit) error {
	defer m.underWay.Add(-1)
	ctx, cancel := context.WithTimeout(ctx, m.options.Timeout)
	defer cancel()
	state, err := t.receipt.Wait(ctx)
	if err != nil {
		if m.result.MayRepeat++; errors.Is(err, context.DeadlineExceeded) {
			return errFull
		}
		return m.target.blame(err)
	}
	if _, accepted := state.(*amqp.StateAccepted); !accepted {
		m.refused = true
		if rejected, ok := state.(*amqp.StateRejected); ok && rejected.Error != nil {
			return m.target.blame(rejected.Error)
		}
		return fmt.Errorf("the target did not accept a message: its outcome is %v", state)
	}
	m.result.Moved, m.result.Bytes = m.result.Moved+1, m.result.Bytes+int64(t.size)
	if m.refused {
		m.result.Overtook++
	}
	m.options.Progress(m.result)
	if err := m.receiver.AcceptMessage(ctx, t.original); err != nil {
		m.result.MayRepeat++
		return m.source.blame(err)
	}
	m.credit.settle(t.size)
	return nil
}
