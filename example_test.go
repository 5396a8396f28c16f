package jetbus_test

import (
	"context"
	"fmt"
	"os"

	"github.com/Azure/go-amqp"

	"jetbus"
)

func Example() {
	ctx := context.Background()
	cfg := jetbus.DefaultConfig()
	cfg.Data = must(os.MkdirTemp("", "jetbus"))
	defer os.RemoveAll(cfg.Data)
	cfg.AMQP, cfg.STOMP, cfg.HTTP = "127.0.0.1:0", "", ""
	broker := must(jetbus.Start(ctx, cfg))
	defer broker.Close()

	conn := must(amqp.Dial(ctx, "amqp://"+broker.AMQPAddr(), nil))
	defer conn.Close()
	session := must(conn.NewSession(ctx, nil))
	sender := must(session.NewSender(ctx, "orders", nil))
	if err := sender.Send(ctx, amqp.NewMessage([]byte("hello")), nil); err != nil {
		panic(err)
	}
	receiver := must(session.NewReceiver(ctx, "orders", nil))
	fmt.Printf("%s\n", must(receiver.Receive(ctx, nil)).GetData())
	// Output: hello
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
