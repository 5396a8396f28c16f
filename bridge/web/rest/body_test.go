package rest

import (
	"strings"
	"testing"

	"jetbus/bridge/web/api"
)

func TestAHugeMessageIsCheckedLikeAnyOther(t *testing.T) {
	huge := `{"type":"\\","text":"` + strings.Repeat(`x\"`, maxBody) + `"`
	var out api.Outgoing
	if err := unmarshal([]byte(huge+`,"to":"q"}`), &out); err != nil || len(*out.Text) != 2*maxBody || out.To != "q" {
		t.Fatalf("got %.80v, error %v", out, err)
	}
	for rest, want := range map[string]string{`,"text":""}`: "comes twice", `,"To":"q"}`: "To", `}{`: "not JSON", `,"to":1}`: "must be a string"} {
		if err := unmarshal([]byte(huge+rest), new(api.Outgoing)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", rest, err)
		}
	}
}
