package stomp_test

import (
	"bufio"
	"io"
	"net"
	"strings"
	"testing"

	"jetbus/bridge/stomp/frame"
)

// BenchmarkRoundTrip sends 1 KiB messages with receipts to a queue on disk, and
// receives and acknowledges each. The client runs in the same process.
func BenchmarkRoundTrip(b *testing.B) {
	address := start(b).STOMPAddr()
	dial := func(frames string) net.Conn {
		conn := must(net.Dial("tcp", address))
		b.Cleanup(func() { conn.Close() })
		must(io.WriteString(conn, wire("CONNECT", "", "accept-version:1.2")+frames))
		return conn
	}
	producer, consumer := dial(""), dial(wire("SUBSCRIBE", "", "id:s", "destination:q", "ack:client-individual"))
	send := wire("SEND", strings.Repeat("x", 1024), "destination:q", "content-length:1024", "receipt:r", "colour:green")
	b.ReportAllocs()
	b.ResetTimer()

	go func() { _, _ = io.Copy(io.Discard, producer) }()
	go func() {
		out := bufio.NewWriterSize(producer, 64<<10)
		for range b.N {
			must(out.WriteString(send))
		}
		check(out.Flush())
	}()
	in := frame.NewReader(consumer, frame.V12, frame.Limits{Line: 1 << 10, Headers: 64, Head: 1 << 12, Body: 1 << 10})
	acks := bufio.NewWriter(consumer)
	must(in.Read()) // CONNECTED
	for range b.N {
		must(acks.WriteString("ACK\nid:" + must(in.Read()).Get("ack") + "\n\n\x00"))
	}
	must(acks.WriteString(wire("DISCONNECT", "", "receipt:bye")))
	check(acks.Flush())
	if f := must(in.Read()); f.Command != frame.Receipt {
		b.Fatalf("got %s %s", f.Command, f.Body)
	}
}
