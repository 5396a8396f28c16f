package frame_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	gostomp "github.com/go-stomp/stomp/v3/frame"
	"pgregory.net/rapid"

	"jetbus/bridge/stomp/frame"
	"jetbus/internal/fuzztest"
)

var (
	tight = frame.Limits{Line: 40, Headers: 4, Head: 100, Body: 10}
	loose = frame.Limits{Line: 1 << 20, Headers: 1000, Head: 1 << 20, Body: 1 << 30}
)

func newFrame(command, body string, headers ...string) frame.Frame {
	f := frame.Frame{Command: command, Body: []byte(body)}
	for pair := range slices.Chunk(headers, 2) {
		f.Headers = append(f.Headers, frame.Header{Name: pair[0], Value: pair[1]})
	}
	return f
}

// readAll returns copies of the frames, and the error that follows them.
func readAll(source io.Reader, limits frame.Limits) (frames []frame.Frame, err error) {
	for r := frame.NewReader(source, frame.V12, limits); ; {
		f, err := r.Read()
		if err != nil {
			return frames, err
		}
		frames = append(frames, frame.Frame{Command: f.Command, Headers: append([]frame.Header(nil), f.Headers...), Body: append([]byte{}, f.Body...)})
	}
}

func encode(frames ...frame.Frame) []byte {
	e := frame.Encoder{Version: frame.V12}
	for _, f := range frames {
		e.Begin(f.Command)
		for _, h := range f.Headers {
			e.Header(h.Name, h.Value)
		}
		e.End(f.Body)
	}
	return e.Buf
}

var valid = map[string]frame.Frame{
	"DISCONNECT\n\n\x00":                                newFrame("DISCONNECT", ""),
	"UNSUBSCRIBE\r\nid:1\r\n\r\n\x00":                   newFrame("UNSUBSCRIBE", "", "id", "1"),
	"SEND\na: b:c \nempty:\n\nx\r\n\ny\x00":             newFrame("SEND", "x\r\n\ny", "a", " b:c ", "empty", ""),
	"SEND\na\\cb:\\\\n\\n\\r\\c\n\n\x00":                newFrame("SEND", "", "a:b", "\\n\n\r:"),
	"CONNECT\npasscode:a\\tb\\c\n\n\x00":                newFrame("CONNECT", "", "passcode", `a\tb\c`),
	"STOMP\nlogin:é\\\n\n\x00":                          newFrame("STOMP", "", "login", `é\`),
	"SEND\ncontent-length:3\n\n\x00a\x00\x00":           newFrame("SEND", "\x00a\x00", "content-length", "3"),
	"ACK\ncontent-length:99\n\n\x00":                    newFrame("ACK", "", "content-length", "99"),
	"SEND\n\n0123456789\x00":                            newFrame("SEND", "0123456789"),
	"SEND\ncontent-length:10\n\n0123456789\x00":         newFrame("SEND", "0123456789", "content-length", "10"),
	"SEND\na:1\na:2\na:3\na:4\n\n\x00":                  newFrame("SEND", "", "a", "1", "a", "2", "a", "3", "a", "4"),
	"SEND\na:" + strings.Repeat("x", 38) + "\r\n\n\x00": newFrame("SEND", "", "a", strings.Repeat("x", 38)),
	"SEND\ncontent-length:1\ncontent-length:2\n\nx\x00": newFrame("SEND", "x", "content-length", "1", "content-length", "2"),
}

func TestRead(t *testing.T) {
	for wire, want := range valid {
		for _, split := range []func(io.Reader) io.Reader{iotest.DataErrReader, iotest.OneByteReader} {
			got, err := readAll(split(strings.NewReader("\n\r\n"+wire+"\n\x00"+wire+"\r\n")), tight)
			if !reflect.DeepEqual(got, []frame.Frame{want, want}) || !errors.Is(err, io.EOF) {
				t.Errorf("%q: got %q, %v", wire, got, err)
			}
		}
	}
}

func TestEveryTruncation(t *testing.T) {
	for wire := range valid {
		for n := 1; n < len(wire); n++ {
			if got, err := readAll(strings.NewReader(wire[:n]), tight); got != nil || !strings.Contains(err.Error(), "in the middle") {
				t.Errorf("%q: got %q, %v", wire[:n], got, err)
			}
		}
	}
}

var errWaited = errors.New("the reader waited for more")

func TestRefusalsComeWithoutWaiting(t *testing.T) {
	long := "a:" + strings.Repeat("x", 38) + "\n"
	for wire, says := range map[string]string{
		"send\n":                                           `"send" is not a STOMP command`,
		"GET / HTTP/1.1":                                   `"GET / HTTP/1.1" is not a STOMP command`,
		"AMQP\x00\x01\x00\x00":                             "not a STOMP command",
		"SEND\nbody\n\n":                                   "no colon",
		"SEND\n:v\n\n":                                     "no name",
		"SEND\na:\\t\n\n":                                  "unknown escape",
		"SEND\na:\\\n\n":                                   "unknown escape",
		"SEND\na:\xff\n\n":                                 "not UTF-8",
		"SEND\na:b\n\x00":                                  "a NUL comes before the blank line",
		"SEND\na" + long[:40]:                              `"aa" is longer than the limit of 40 bytes`,
		"SEND\n" + strings.Repeat("a:\n", 5):               "limit of 4 headers",
		"SEND\n" + strings.Repeat(long, 3):                 "limit of 100 bytes",
		"SEND\ncontent-length:-1\n\n":                      "not a count of bytes",
		"SEND\ncontent-length:\n\n":                        "not a count of bytes",
		"SEND\ncontent-length:1\n\né":                      "no NUL follows the 1 bytes",
		"SEND\ncontent-length:11\n\n":                      frame.ErrBodyTooLarge.Error(),
		"SEND\n\n0123456789a":                              frame.ErrBodyTooLarge.Error(),
		"SEND\ncontent-length:99999999999999999999999\n\n": frame.ErrBodyTooLarge.Error(),
	} {
		got, err := readAll(io.MultiReader(strings.NewReader(wire), iotest.ErrReader(errWaited)), tight)
		if got != nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %q, %v; want %q", wire, got, err, says)
		}
	}
}

func TestAFaultyFrameStillShowsItsReceipt(t *testing.T) {
	for _, wire := range []string{"SEND\na:\\t\nreceipt:7\n\n\x00", "SEND\nreceipt:7\n\x00", "SEND\nreceipt:7\ncontent-length:99\n\n"} {
		if f, err := frame.NewReader(strings.NewReader(wire), frame.V12, tight).Read(); err == nil || f.Get("receipt") != "7" {
			t.Errorf("%q: got %q, %v", wire, f, err)
		}
	}
}

func TestContentLengthAllocatesNothing(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := readAll(strings.NewReader("SEND\ncontent-length:1000000000\n\nsome"), loose)
	runtime.ReadMemStats(&after)
	if n := after.TotalAlloc - before.TotalAlloc; n > 1<<20 || !strings.Contains(err.Error(), "in the middle") {
		t.Errorf("allocated %d bytes: %v", n, err)
	}
}

func TestEncoderKeepsTextInItsHeader(t *testing.T) {
	const text = "a:\\\r\n\x00\xffé\uFFFD"
	for command, want := range map[string]string{
		"MESSAGE":   "MESSAGE\na\\c\\\\\\r\\n??é?:a\\c\\\\\\r\\n??é?\n\n\x00\n",
		"CONNECTED": "CONNECTED\na?\\????é?:a:\\????é?\n\n\x00\n",
	} {
		if got := string(encode(newFrame(command, "", text, text))); got != strings.ReplaceAll(want, "?", "\uFFFD") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// chunks reads in pieces of the given sizes, over and over.
type chunks struct {
	io.Reader
	sizes []int
	turn  int
}

func (c *chunks) Read(p []byte) (int, error) {
	c.turn++
	return c.Reader.Read(p[:min(len(p), c.sizes[c.turn%len(c.sizes)])])
}

// The sizes cross those of the reader's buffers, and go-stomp must read the same.
func TestRoundTrip(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab :\\\r\né")), 1, 20, -1)
	frames := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) frame.Frame {
		size := rapid.SampledFrom([]int{0, 100, 2 << 10, 64 << 10, 200 << 10}).Draw(t, "size") + rapid.IntRange(0, 50).Draw(t, "extra")
		body := strings.Repeat(text.Draw(t, "body"), size)[:size]
		return newFrame("MESSAGE", body, text.Draw(t, "name"), text.Draw(t, "value"))
	}), 1, 8)
	rapid.Check(t, func(t *rapid.T) {
		want := frames.Draw(t, "frames")
		wire := encode(want...)
		sizes := rapid.SliceOfN(rapid.SampledFrom([]int{7, 1000, 2 << 10, 1 << 20}), 1, 5).Draw(t, "sizes")
		if got, err := readAll(&chunks{Reader: bytes.NewReader(wire), sizes: sizes}, loose); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %d frames that differ from the %d written: %v", len(got), len(want), err)
		}
		theirs, err := gostomp.NewReader(bytes.NewReader(wire)).Read()
		if h := want[0].Headers[0]; err != nil || theirs.Header.Get(h.Name) != h.Value || !bytes.Equal(theirs.Body, want[0].Body) {
			t.Fatalf("go-stomp read another frame: %v", err)
		}
	})
}

func FuzzRead(f *testing.F) {
	for wire := range valid {
		f.Add([]byte(wire))
	}
	f.Fuzz(func(t *testing.T, wire []byte) {
		fuzztest.LimitAllocation(t, len(wire))
		whole, _ := readAll(bytes.NewReader(wire), tight)
		if byByte, _ := readAll(iotest.OneByteReader(bytes.NewReader(wire)), tight); !reflect.DeepEqual(whole, byByte) {
			t.Fatalf("read whole it is %q, and byte by byte %q", whole, byByte)
		}
		for _, f := range whole {
			if len(f.Headers) > tight.Headers || len(f.Body) > tight.Body {
				t.Fatalf("%q is over a limit", f)
			}
			handshake := f.Command == frame.Connect || f.Command == frame.Stomp || f.Command == frame.Connected
			if again, err := readAll(bytes.NewReader(encode(f)), loose); !handshake && !reflect.DeepEqual(again, []frame.Frame{f}) {
				t.Fatalf("%q came back as %q, %v", f, again, err)
			}
		}
	})
}

func FuzzEncoder(f *testing.F) {
	f.Add("a:b", "c\n\n\x00MESSAGE\n")
	f.Fuzz(func(t *testing.T, name, value string) {
		fuzztest.LimitAllocation(t, len(name)+len(value))
		for _, command := range []string{frame.Message, frame.Connected} {
			got, err := readAll(bytes.NewReader(encode(newFrame(command, "body", "x"+name, value))), loose)
			if len(got) != 1 || len(got[0].Headers) != 1 || string(got[0].Body) != "body" {
				t.Fatalf("came back as %q, %v", got, err)
			}
		}
	})
}
