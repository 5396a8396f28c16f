package login

import (
	"errors"
	"testing"
)

func TestAFullLobbyStillAdmitsSmallLogins(t *testing.T) {
	lobby := new(Lobby)
	visits := make([]Visit, MaxLarge)
	for i := range visits {
		visits[i].Lobby = lobby
		if err := errors.Join(visits[i].Admit(smallLogin+1), visits[i].Admit(2*smallLogin)); err != nil {
			t.Fatal(err)
		}
	}
	late := Visit{Lobby: lobby}
	if small, large := late.Admit(smallLogin), late.Admit(smallLogin+1); small != nil || !errors.Is(large, errCrowded) {
		t.Fatalf("a small login got %v, and a large one %v", small, large)
	}
	visits[0].End()
	if err := late.Admit(smallLogin + 1); err != nil {
		t.Fatalf("after one has left: %v", err)
	}
}
