package move

import (
	"cmp"
	"context"
	"errors"

	"github.com/Azure/go-amqp"
)

// next returns no message if the source is empty, or ctx has ended.
func (m *Mover) next(ctx context.Context) (*amqp.Message, error) {
	for {
		// The source may be silent for want of credit, or since it holds a group back behind one that is unsettled.
		transfers, busy := m.source.wire.transfers.Load(), m.underWay.Load() > 0
		wait, cancel := context.WithTimeout(ctx, m.options.Wait)
		original, err := m.receiver.Receive(wait, nil)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			if busy {
				continue
			}
			var empty bool
			if empty, err = m.isEmpty(ctx, transfers); empty {
				original = m.receiver.Prefetched()
			} else if err == nil {
				continue
			}
		}
		if ctx.Err() != nil {
			err = nil
		}
		return original, m.source.blame(err)
	}
}

// isEmpty follows a silence, before which the source had sent so many transfer frames.
func (m *Mover) isEmpty(ctx context.Context, transfers uint64) (bool, error) {
	if transfers != m.source.wire.transfers.Load() {
		return false, nil
	}
	if more := m.credit.widen(); more > 0 || m.options.Follow {
		return false, m.issue(more)
	}
	err := m.ping(ctx)
	return err == nil && transfers == m.source.wire.transfers.Load(), err
}

// ping tells a source that is empty from one that is stalled. A drain would, but go-amqp's takes the credit away first.
func (m *Mover) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, m.options.Timeout)
	defer cancel()
	session, err := m.source.conn.NewSession(ctx, nil)
	if err != nil {
		return err
	}
	return session.Close(ctx)
}

// leaveSource closes the link, whose answer says that the source has had every settlement.
func (m *Mover) leaveSource(ctx context.Context) error {
	if m.cutOff {
		m.result.MayRepeat++
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	err := cmp.Or(m.ping(ctx), m.receiver.Close(ctx))
	if err != nil {
		// Credit follows settlements, so the source had those that are a window behind its last message.
		m.result.MayRepeat += max(0, m.credit.settled-max(0, m.received-m.options.Window))
	}
	return m.source.blame(err)
}
