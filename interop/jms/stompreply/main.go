// Command stompreply is the STOMP end of the JMS tests. It takes one message
// from a destination, answers it at its reply-to with the same correlation-id,
// and prints the message as it arrived: headers, a blank line, then the body.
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
	destination = flag.String("destination", "", "where the request waits, as /queue/NAME")
	contentType = flag.String("content-type", "", "the answer's content-type, if any")
	withLength  = flag.Bool("content-length", true, "give the answer a content-length")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	conn, err := stomp.Dial("tcp", strings.TrimPrefix(*url, "stomp://"), stomp.ConnOpt.AcceptVersion(stomp.V12))
	if err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	subscription, err := conn.Subscribe(*destination, stomp.AckClientIndividual)
	if err != nil {
		return fmt.Errorf("subscribe: %w", err)
	}
	request, err := subscription.Read()
	if err != nil {
		return fmt.Errorf("receive: %w", err)
	}
	if err := answer(conn, request); err != nil {
		return fmt.Errorf("answer: %w", err)
	}
	if err := conn.Ack(request); err != nil {
		return fmt.Errorf("acknowledge: %w", err)
	}

	for i := range request.Header.Len() {
		name, value := request.Header.GetAt(i)
		fmt.Printf("%s:%s\n", name, value)
	}
	fmt.Printf("\n%s", request.Body)
	return conn.Disconnect()
}

func answer(conn *stomp.Conn, request *stomp.Message) error {
	options := []func(*frame.Frame) error{
		stomp.SendOpt.Receipt,
		stomp.SendOpt.Header("correlation-id", request.Header.Get("correlation-id")),
		stomp.SendOpt.Header("type", "answer"),
		stomp.SendOpt.Header("answeredBy", "go-stomp"),
	}
	if !*withLength {
		options = append(options, stomp.SendOpt.NoContentLength)
	}
	return conn.Send(request.Header.Get("reply-to"), *contentType, append([]byte("re: "), request.Body...), options...)
}
