package rule

import (
	"cmp"
	"hash/maphash"
	"slices"
)

// term is an equality of a property and a constant, known by its hash. A clash
// of hashes only has a rule evaluated in vain.
type term struct {
	property property
	hash     uint64
}

// path is terms that all hold for a message.
type path []term

// The bounds on multiplying out an AND. Past them the index goes by only some
// of its operands.
const (
	maxCrossedPaths = 16
	maxCrossedTerms = 1024
)

var seed = maphash.MakeSeed()

// termHash is the same for values that are equal.
func termHash(name uint64, v value) uint64 {
	v = v.canonical()
	if len(v.text) > 0 {
		v.n = int64(maphash.Bytes(seed, v.text))
	}
	return chain(name, uint64(v.n))
}

func chain(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }

func pathOf(p property, constant value) path { return path{{p, termHash(p.key, constant)}} }

// paths returns the rule's paths, each in the order of its hashes.
func (r *Rule) paths() []path {
	paths := pathsOf(&r.filter)
	for i, p := range paths {
		slices.SortFunc(p, func(a, b term) int { return cmp.Compare(a.hash, b.hash) })
		paths[i] = slices.CompactFunc(p, func(a, b term) bool { return a.hash == b.hash })
	}
	return paths
}

// pathsOf returns paths of which one must hold if a condition is to be true or to
// fail. The empty path holds for every message, and is then the only one.
func pathsOf(n *node) (paths []path) {
	always := []path{nil}
	switch n.op {
	case opHas:
		return []path{pathOf(n.property, n.constant)}
	case opIn:
		for _, item := range n.operands[1:] {
			if n.operands[0].op != opProperty || item.op != opConstant {
				return always
			}
			paths = append(paths, pathOf(n.operands[0].property, item.constant))
		}
	case opOr:
		for i := range n.operands {
			more := pathsOf(&n.operands[i])
			if len(more[0]) == 0 {
				return always
			}
			paths = append(paths, more...)
		}
	case opAnd:
		paths = always
		for i := range n.operands {
			paths = cross(paths, pathsOf(&n.operands[i]))
		}
	default:
		return always
	}
	return paths
}

// cross returns the paths of a AND b. If those are too many, it returns the
// longer list, whose constants other rules are less likely to share.
func cross(a, b []path) []path {
	if len(b) > len(a) || len(a[0]) == 0 {
		a, b = b, a
	}
	count := len(a) * len(b)
	if count > min(max(len(a), maxCrossedPaths), maxCrossedTerms) || termsIn(a)*len(b)+termsIn(b)*len(a) > maxCrossedTerms {
		return a
	}
	crossed := make([]path, 0, count)
	for _, first := range a {
		for _, second := range b {
			crossed = append(crossed, slices.Concat(first, second))
		}
	}
	return crossed
}

func termsIn(paths []path) (count int) {
	for _, p := range paths {
		count += len(p)
	}
	return count
}
