package selector

// What the parts of a compiled selector take, in bytes.
const (
	nodeWeight = 200
	itemWeight = 48 // of an IN list
)

// Weight is about the memory that the selector takes, which can be a hundred times its text.
func (s *Selector) Weight() int {
	if s == nil {
		return 0
	}
	return 2*len(s.text) + s.root.weight()
}

func (n *node) weight() int {
	sum := nodeWeight + itemWeight*len(n.set)
	if n.pattern != nil {
		sum += n.pattern.Weight()
	}
	for _, operand := range n.operands {
		sum += operand.weight()
	}
	return sum
}
