package cluster

import (
	"cmp"
	"maps"
	"slices"
)

// place returns the run that should own each namespace. Nodes that have heard
// the same come to the same answer.
//
// A vacant namespace goes to the candidate that has fewest. An owned one moves
// only to a node that has at least two fewer, and one at a time, since a move
// costs its clients their connections.
func place(members []member) map[string]string {
	plan, load, candidates := map[string]string{}, map[string]int{}, map[string][]string{}
	for _, m := range members {
		for namespace, r := range m.Roles {
			if r == absent {
				continue
			}
			candidates[namespace] = append(candidates[namespace], m.Run)
			if r != standby {
				plan[namespace] = max(plan[namespace], m.Run)
				load[m.Run]++
			}
		}
	}
	lightest := func(namespace string) string {
		return slices.MinFunc(candidates[namespace], func(a, b string) int { return cmp.Or(load[a]-load[b], cmp.Compare(a, b)) })
	}
	namespaces, settled := slices.Sorted(maps.Keys(candidates)), len(plan) == len(candidates)
	for _, namespace := range namespaces {
		switch run := lightest(namespace); {
		case plan[namespace] == "":
			plan[namespace] = run
			load[run]++
		case settled && load[plan[namespace]]-load[run] >= 2:
			plan[namespace] = run
			return plan
		}
	}
	return plan
}
