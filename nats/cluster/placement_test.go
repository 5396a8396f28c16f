package cluster

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func membersOwning(nodes int, namespaces []string, owners map[string]string) (members []member) {
	for i := range nodes {
		m := member{holder: holder{Run: fmt.Sprint(i)}, Roles: map[string]role{}}
		for _, namespace := range namespaces {
			if m.Roles[namespace] = standby; owners[namespace] == m.Run {
				m.Roles[namespace] = serving
			}
		}
		members = append(members, m)
	}
	return members
}

func TestFollowingThePlanEvensTheLoadAndSettles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes, owners := rapid.IntRange(1, 6).Draw(t, "nodes"), map[string]string{}
		var namespaces []string
		// A namespace of the node past the last is vacant.
		for i, owner := range rapid.SliceOfN(rapid.IntRange(0, nodes), 1, 32).Draw(t, "owners") {
			namespaces = append(namespaces, fmt.Sprint("n", i))
			owners[namespaces[i]] = fmt.Sprint(owner)
		}
		for moves := 0; ; moves++ {
			members := membersOwning(nodes, namespaces, owners)
			plan := place(members)
			if slices.Reverse(members); !maps.Equal(plan, place(members)) {
				t.Fatal("the plan depends on the order in which the nodes were heard")
			}
			if maps.Equal(plan, owners) {
				break
			}
			if owners = plan; moves > len(namespaces) {
				t.Fatal("the plan does not settle")
			}
		}
		load := make([]int, nodes)
		for _, run := range owners {
			load[run[0]-'0']++
		}
		if slices.Max(load)-slices.Min(load) > 1 {
			t.Fatalf("the nodes own %v", load)
		}
	})
}

func TestALoneNamespaceStaysAndOnlyACandidateGetsOne(t *testing.T) {
	members := membersOwning(3, []string{"a"}, map[string]string{"a": "2"})
	members[2].Roles["only-here"], members[2].Roles["here-too"] = serving, standby
	members[0].Roles, members[1].Roles = nil, map[string]role{"here-too": absent}
	if plan := place(members); !maps.Equal(plan, map[string]string{"a": "2", "only-here": "2", "here-too": "2"}) {
		t.Errorf("with one candidate the plan is %v", plan)
	}
	if plan := place(membersOwning(3, []string{"a"}, map[string]string{"a": "2"})); plan["a"] != "2" {
		t.Errorf("with one namespace the plan is %v", plan)
	}
}
