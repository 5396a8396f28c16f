package rest

import (
	"io"
	"net/http"
	"time"

	"github.com/rs/zerolog"

	"jetbus/jms/access"
	"jetbus/jms/broker"
)

// stallTimeout is how long a backup or a restore may stand still. It has no limit as a whole.
const stallTimeout = time.Minute

func takeBackup(x *exchange) (any, error) {
	if _, err := x.call(broker.Permit{Right: access.Manage}); err != nil {
		return nil, err
	}
	x.w.Header().Set("Content-Type", "application/octet-stream")
	out := &countingWriter{Writer: x.w}
	err := x.Backup(x.r.Context(), x.namespace, out)
	if err != nil && out.bytes == 0 {
		return nil, err
	}
	// Even one that was broken off has handed out messages.
	x.event(zerolog.InfoLevel).Int64("bytes", out.bytes).Err(err).Msg("took a backup")
	if err != nil {
		_ = http.NewResponseController(x.w).Flush() // the file's end says why, if the client is still there
		panic(http.ErrAbortHandler)
	}
	return written{}, nil
}

type countingWriter struct {
	io.Writer
	bytes int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.bytes += int64(len(p))
	return w.Writer.Write(p)
}

func restore(x *exchange) (any, error) {
	dryRun, replace := x.query.flag("dry-run"), x.query.flag("replace")
	if x.query.err != nil {
		return nil, x.query.err
	}
	if _, err := x.call(broker.Permit{Right: access.Manage}); err != nil {
		return nil, err
	}
	restored, err := x.Restore(x.r.Context(), x.namespace, x.r.Body, replace, dryRun)
	if !dryRun {
		err = x.audit(err, "restored a backup", "replace", replace)
	}
	return restored, err
}

// stream replaces the port's deadlines for the whole exchange by one for each read and write.
func (x *exchange) stream() {
	control := http.NewResponseController(x.w)
	x.w, x.r = streamWriter{x.w, control}, x.r.WithContext(x.r.Context())
	if x.r.ContentLength != 0 {
		x.r.Body = &streamReader{ReadCloser: x.r.Body, control: control}
	}
}

type streamWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (w streamWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w streamWriter) WriteHeader(status int) {
	_ = w.control.SetWriteDeadline(time.Now().Add(stallTimeout)) // if the connection is dead, the write says so
	w.ResponseWriter.WriteHeader(status)
}

func (w streamWriter) Write(p []byte) (int, error) {
	_ = w.control.SetWriteDeadline(time.Now().Add(stallTimeout)) // as above
	return w.ResponseWriter.Write(p)
}

type streamReader struct {
	io.ReadCloser
	control *http.ResponseController
	ended   bool
}

// Read sets no deadline after the body's end. The server then reads on to notice a hang-up, and would take a timeout for one.
func (r *streamReader) Read(p []byte) (int, error) {
	if !r.ended {
		_ = r.control.SetReadDeadline(time.Now().Add(stallTimeout)) // as above
	}
	n, err := r.ReadCloser.Read(p)
	r.ended = err != nil
	return n, err
}
