package broker

// StoreExpress stores the express messages that are only in memory, ahead of their time.
type StoreExpress struct{}

func (StoreExpress) prepare() action {
	return func(o *owner, _ *asking) error {
		o.ns.StoreExpress()
		return nil
	}
}
