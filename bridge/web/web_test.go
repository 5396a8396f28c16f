package web

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestHealthzFollowsTheBroker(t *testing.T) {
	for serving, want := range map[bool]int{true: http.StatusOK, false: http.StatusServiceUnavailable} {
		response := httptest.NewRecorder()
		(&Site{Serving: func() bool { return serving }}).All().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/healthz", nil))
		if response.Code != want {
			t.Errorf("serving=%v: got %d, want %d", serving, response.Code, want)
		}
	}
}
