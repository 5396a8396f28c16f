package atom

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAnswersEscapeByNameAndNotByNumber(t *testing.T) {
	answer := httptest.NewRecorder()
	write(answer, http.StatusOK, "application/xml", leaf("SqlExpression", "\"a\" < 'b'\n\tOR c = '&#39;'"))

	const want = "<SqlExpression>&quot;a&quot; &lt; &apos;b&apos;\n\tOR c = &apos;&amp;#39;&apos;</SqlExpression>"
	if got := answer.Body.String(); got != want {
		t.Errorf("wrote %q, want %q", got, want)
	}
}
