package schedule

// Pull has c pick which of some tied things comes next, and moves that to the front.
// describe is called late or never, with an index from before the move.
func Pull[E any](c Chooser, tied []E, describe func(i int) string) {
	if len(tied) < 2 {
		return
	}
	i := c.Tie(len(tied), describe)
	chosen := tied[i]
	copy(tied[1:], tied[:i])
	tied[0] = chosen
}
