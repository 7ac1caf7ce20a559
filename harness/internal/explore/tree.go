package explore

// maxRemembered bounds a long search's memory, at about 200 MB. Past it,
// schedules may repeat and the search cannot know that it has run them all.
const maxRemembered = 16 << 20

// tree is the schedules that have run.
type tree struct {
	root       *branch
	remembered int
}

// branch is what follows some decisions. While only one run has come this way,
// it is just the rest of that run.
type branch struct {
	rest     []decision
	shape    uint32
	children []*branch
	open     int // children that have not been run to their ends
}

func (b *branch) finished() bool { return b != nil && len(b.rest) == 0 && b.open == 0 }

func (b *branch) expand() {
	if len(b.rest) == 0 {
		return
	}
	d, child := b.rest[0], &branch{rest: b.rest[1:]}
	b.rest, b.shape, b.children, b.open = nil, d.shape, make([]*branch, d.width), int(d.width)
	if b.children[d.choice] = child; child.finished() {
		b.open--
	}
}

// unfinished returns the first choice from wanted on that has something new.
func (b *branch) unfinished(wanted int) (int, *branch) {
	b.expand()
	for i := range b.children {
		if choice := (wanted + i) % len(b.children); !b.children[choice].finished() {
			return choice, b.children[choice]
		}
	}
	return wanted, nil
}

func (t *tree) complete() bool { return t.root.finished() }

// add notes a run. It reports false if an earlier one that made the same choices
// was offered different ones.
func (t *tree) add(decisions []decision) (consistent bool) {
	if t.remembered > maxRemembered {
		return true
	}
	var path []*branch
	at := &t.root
	for *at != nil {
		b := *at
		b.expand()
		if len(decisions) == 0 {
			return b.children == nil
		}
		d := decisions[0]
		if d.shape != b.shape || int(d.width) != len(b.children) {
			return false
		}
		path, at, decisions = append(path, b), &b.children[d.choice], decisions[1:]
	}
	*at = &branch{rest: decisions}
	t.remembered += len(path) + len(decisions) + 8
	for child := *at; len(path) > 0 && child.finished(); path = path[:len(path)-1] {
		child = path[len(path)-1]
		child.open--
	}
	return true
}
