// Command stompsend is the STOMP publisher of the Service Bus tests. It sends
// one message, with the headers that its arguments give as NAME:VALUE, and
// waits for the receipt.
package main

import (
	"flag"
	"fmt"
	"log"
	"strings"

	"github.com/go-stomp/stomp/v3"
	"github.com/go-stomp/stomp/v3/frame"
)

var (
	url         = flag.String("url", "", "the broker, as stomp://HOST:PORT")
	destination = flag.String("destination", "", "where the message goes, as /topic/NAME")
	text        = flag.String("text", "", "the body")
)

func main() {
	flag.Parse()
	if err := send(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func send(headers []string) error {
	options := []func(*frame.Frame) error{stomp.SendOpt.Receipt}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		options = append(options, stomp.SendOpt.Header(name, value))
	}
	conn, err := stomp.Dial("tcp", strings.TrimPrefix(*url, "stomp://"), stomp.ConnOpt.AcceptVersion(stomp.V12))
	if err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	if err := conn.Send(*destination, "text/plain", []byte(*text), options...); err != nil {
		return fmt.Errorf("send: %w", err)
	}
	return conn.Disconnect()
}
